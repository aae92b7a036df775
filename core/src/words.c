#include "words.h"

#include "hashing.h"

enum { TOKENS_AT_ONCE = 128 };

bool lexicon_make(Lexicon *lexicon, const void *keys, const uint8_t *costs, int32_t count,
                  Arena *arena) {
    lexicon->count = count;
    lexicon->costs = TAKE(arena, uint8_t, count + 1);
    if (!table_make(&lexicon->entries, arena, count) || !lexicon->costs) return false;
    lexicon->costs[0] = UNKNOWN_COST;
    for (int32_t at = 0; at < count; at++) {
        uint32_t key;
        memcpy(&key, (const uint8_t *)keys + 4 * (size_t)at, 4);
        lexicon->costs[at + 1] = costs[at];
        if (!table_add(&lexicon->entries, key, (uint32_t)at + 1)) return false;
    }
    return true;
}

/* The keys of the words that may start at each token. `firsts` says where each token's begin. */
static int32_t list_candidates(const Scan *scan, int32_t begin, int32_t stop, uint32_t *keys,
                               int32_t *firsts) {
    int32_t used = 0;
    for (int32_t start = begin; start < stop; start++) {
        uint64_t state = scan->hashes[start];
        firsts[start - begin] = used;
        keys[used++] = (uint32_t)state;
        if (scan->kinds[start] != UNSPACED) continue;
        int32_t end = MIN(start + LONGEST_WORD, scan->count);
        for (int32_t at = start + 1; at < end && scan->kinds[at] == UNSPACED; at++)
            keys[used++] = (uint32_t)(state = extend(state, scan->hashes[at]));
    }
    return firsts[stop - begin] = used;
}

Words segment(const Lexicon *lexicon, const Kernels *kernels, const Scan *scan, Arena *arena) {
    /* At first these hold, for each token, the end and the entry of the best word from there. */
    int32_t *ends = TAKE(arena, int32_t, scan->count + 1);
    int32_t *entries = TAKE(arena, int32_t, scan->count);
    if (arena->failed) return (Words){0};
    uint32_t matches[LONGEST_WORD * TOKENS_AT_ONCE];
    int32_t firsts[TOKENS_AT_ONCE + 1];
    int64_t cheapest[LONGEST_WORD] = {0}; /* from each of the next tokens to the end */
    for (int32_t stop = scan->count; stop > 0; stop -= TOKENS_AT_ONCE) {
        int32_t begin = MAX(stop - TOKENS_AT_ONCE, 0);
        kernels->find(&lexicon->entries, matches,
                      list_candidates(scan, begin, stop, matches, firsts), 0, matches);
        for (int32_t start = stop - 1; start >= begin; start--) {
            const int32_t *first = &firsts[start - begin];
            const uint32_t *candidates = matches + *first;
            int64_t best = INT64_MAX;
            int32_t longest = 0;
            for (int32_t extra = 0; extra < first[1] - first[0]; extra++) {
                int64_t cost = cheapest[(start + 1 + extra) % LONGEST_WORD] +
                               lexicon->costs[candidates[extra]];
                bool is_better = ((extra == 0) | (candidates[extra] != 0)) & (cost <= best);
                best = is_better ? cost : best;
                longest = is_better ? extra : longest;
            }
            cheapest[start % LONGEST_WORD] = best;
            ends[start] = start + 1 + longest;
            entries[start] = (int32_t)candidates[longest];
        }
    }
    Words words = {0, ends, entries};
    for (int32_t at = 0, next; at < scan->count; at = next) {
        next = ends[at];
        words.entries[words.count] = entries[at];
        words.starts[words.count++] = at;
    }
    words.starts[words.count] = scan->count;
    return words;
}
