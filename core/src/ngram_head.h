/* The linear head: sum(times * weights) / sqrt(sum((times * idf) ** 2)), over known n-grams. */
#pragma once

#include "model.h"
#include "ngrams.h"

enum { TOKENS_AT_ONCE = 128 }; /* A long text goes in parts. */

/* The different known n-grams of a text, and how often it has each. */
typedef struct {
    int32_t count;
    uint32_t *places; /* of their records */
    int32_t *times;
    uint32_t *slots, mask; /* an open-address set of positions in `places`, each plus one */
} Tally;

/* With room for the n-grams of so many tokens, in so many fields. */
Tally tally_start(const NgramHead *head, int64_t tokens, int32_t fields, Arena *arena);
/* A place of 0 is an unknown n-gram. `places` is overwritten. */
void tally_add(Tally *tally, const NgramHead *head, uint32_t *places, int32_t count);
void add_ngram_logits(const Model *model, const Tally *tally, Arena *arena, double *logits);

/* For explaining: what the sum is divided by, and what one occurrence of an n-gram adds to it. */
double tally_length(const NgramHead *head, const Tally *tally);
double occurrence_weight(const NgramHead *head, const Tally *tally, uint32_t place, int32_t label);
