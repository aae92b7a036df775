#include "phrase_search.h"

#include "hashing.h"

enum { FILTER_WORDS = 1 << 11, MOST_TOKENS = 1 << 24 };

/* A rule about one long number is about that number, and not about all that get its mask. */
ALWAYS_INLINE uint64_t exact_hash(const Scan *scan, int32_t at) {
    if (scan->kinds[at] < PHONE) return scan->hashes[at];
    return hash_chars(scan->folded.chars + scan->first[at], scan->last[at] - scan->first[at]);
}

ALWAYS_INLINE uint64_t longer(uint64_t state, uint64_t token) { return extend(3 * state, token); }

ALWAYS_INLINE uint64_t in_filter(const PhraseTable *table, uint64_t state) {
    return table->filter[(state >> 6) % FILTER_WORDS] >> (state & 63) & 1;
}

/* Where `state` is, or the empty slot where it would go. */
static Beginning *slot_of(const PhraseTable *table, uint64_t state) {
    uint32_t at = (uint32_t)(state >> 32) & table->mask;
    while (table->slots[at].hash && table->slots[at].hash != state) at = (at + 1) & table->mask;
    return &table->slots[at];
}

bool phrases_make(PhraseTable *table, int64_t tokens, Arena *arena) {
    *table = (PhraseTable){NULL, NULL, 1};
    if (!tokens || tokens > MOST_TOKENS) return !tokens;
    while (table->mask < 2 * tokens) table->mask = 2 * table->mask + 1;
    table->filter = ZEROS(arena, uint64_t, FILTER_WORDS);
    table->slots = ZEROS(arena, Beginning, table->mask + 1);
    return !arena->failed;
}

void phrases_add(PhraseTable *table, const Scan *phrase, bool must_be_equal, int32_t number) {
    uint64_t state = 0;
    for (int32_t at = 0; at < phrase->count; at++) {
        state = at ? longer(state, exact_hash(phrase, at)) : exact_hash(phrase, at);
        Beginning *slot = slot_of(table, state);
        if (!slot->hash) *slot = (Beginning){state, UINT32_MAX, UINT32_MAX};
        if (at == MIN(1, phrase->count - 1))
            table->filter[(state >> 6) % FILTER_WORDS] |= UINT64_C(1) << (state & 63);
        uint32_t *first = must_be_equal ? &slot->equals : &slot->contains;
        if (at == phrase->count - 1) *first = MIN(*first, (uint32_t)number);
    }
}

uint32_t first_phrase(const PhraseTable *table, const Scan *scan) {
    uint32_t best = UINT32_MAX;
    for (int32_t start = 0; table->filter && start < scan->count; start++) {
        uint64_t state = exact_hash(scan, start);
        uint64_t pair = longer(state, exact_hash(scan, MIN(start + 1, scan->count - 1)));
        if (!(in_filter(table, state) | in_filter(table, pair))) continue;
        for (int32_t at = start; at < scan->count; at++) {
            if (at > start) state = longer(state, exact_hash(scan, at));
            const Beginning *slot = slot_of(table, state);
            if (!slot->hash) break;
            best = MIN(best, slot->contains);
            if (start == 0 && at == scan->count - 1) best = MIN(best, slot->equals);
        }
    }
    return best;
}
