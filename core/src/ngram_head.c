#include "ngram_head.h"

#include <math.h>

Tally tally_start(const NgramHead *head, int64_t tokens, int32_t fields, Arena *arena) {
    const int64_t most = MIN(MOST_NGRAMS(tokens + fields), (int64_t)head->count);
    Tally tally = {0, TAKE(arena, uint32_t, most), NULL, NULL, 255};
    while (tally.mask < 2 * most) tally.mask = 2 * tally.mask + 1;
    tally.times = TAKE(arena, int32_t, most);
    tally.slots = ZEROS(arena, uint32_t, (uint64_t)tally.mask + 1);
    return tally;
}

/* Where `place` is in the set, or the empty slot where it would go. */
ALWAYS_INLINE uint32_t *slot_of(const Tally *tally, uint32_t place) {
    uint32_t at = (uint32_t)(place * UINT64_C(0x9E3779B97F4A7C15) >> 32) & tally->mask;
    while (tally->slots[at] && tally->places[tally->slots[at] - 1] != place)
        at = (at + 1) & tally->mask;
    return &tally->slots[at];
}

void tally_add(Tally *shared, const NgramHead *head, uint32_t *places, int32_t count) {
    Tally tally = *shared;
    int32_t known = 0;
    for (int32_t at = 0; at < count; at++) { /* A loop with no branch lets cache misses overlap. */
        const uint32_t place = places[known] = places[at];
        __builtin_prefetch(head->records + place);
        __builtin_prefetch((const char *)(head->records + place) + head->row_end);
        known += place != 0;
    }
    for (int32_t at = 0; at < known; at++) {
        uint32_t *slot = slot_of(&tally, places[at]);
        if (*slot) {
            tally.times[*slot - 1]++;
            continue;
        }
        tally.places[tally.count] = places[at];
        tally.times[tally.count] = 1;
        *slot = (uint32_t)++tally.count;
    }
    shared->count = tally.count;
}

ALWAYS_INLINE float count_weight(const NgramHead *head, int32_t times) {
    return head->count_weights[MIN(times, MOST_COUNTED)];
}

void add_ngram_logits(const Model *model, const Tally *tally, Arena *arena, double *logits) {
    const NgramHead *head = &model->ngrams;
    const int32_t count = tally->count;
    const int8_t **rows = TAKE(arena, const int8_t *, count);
    float *factors = TAKE(arena, float, count), squares = 0, shared = 0;
    float *sums = TAKE(arena, float, ROUND_UP(model->classes, CLASS_BLOCK));
    if (arena->failed) return;
    int32_t whole = 0; /* Whole rows come first, and listings fill from the end. */
    for (int32_t at = 0; at < count; at++) {
        const Ngram *record = head->records + tally->places[at];
        const float times = count_weight(head, tally->times[at]);
        const int32_t is_whole = tally->places[at] < head->first_listing;
        const int32_t place = whole + ((is_whole - 1) & (count - 1 - at));
        rows[place] = (const int8_t *)(record + 1);
        factors[place] = times * record->scale;
        squares += times * times * record->idf_squared;
        whole += is_whole;
    }
    model->kernels->sum_rows(rows, factors, whole, model->classes, sums);
    for (int32_t at = whole; at < count; at++) {
        const Listing *listing = (const Listing *)rows[at];
        shared += factors[at] * listing->rest;
        for (int i = 0; i < listing->size; i++)
            sums[listing->listed[i] / 64] +=
                factors[at] * (float)(listed_weight(listing->listed[i]) - listing->rest);
    }
    const double scale = squares > 0 ? 1 / sqrt(squares) : 0;
    for (int32_t at = 0; at < model->classes; at++) logits[at] += (sums[at] + shared) * scale;
}

double tally_length(const NgramHead *head, const Tally *tally) {
    double squares = 0;
    for (int32_t at = 0; at < tally->count; at++) {
        const double times = count_weight(head, tally->times[at]);
        squares += times * times * head->records[tally->places[at]].idf_squared;
    }
    return sqrt(squares);
}

double occurrence_weight(const NgramHead *head, const Tally *tally, uint32_t place, int32_t label) {
    const Ngram *record = head->records + place;
    const Listing *listing = (const Listing *)(record + 1);
    const bool is_whole = place < head->first_listing;
    int weight = is_whole ? ((const int8_t *)(record + 1))[label] : listing->rest;
    for (int i = 0; !is_whole && i < listing->size; i++)
        if (listing->listed[i] / 64 == label)
            weight += listed_weight(listing->listed[i]) - listing->rest;
    const int32_t times = tally->times[*slot_of(tally, place) - 1];
    return (double)weight * record->scale * count_weight(head, times) / times;
}
