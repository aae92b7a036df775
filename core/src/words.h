/* Finding words among tokens. In a script without spaces, a word is up to four characters. */
#pragma once

#include "kernels.h"
#include "scanner.h"

/* A word's cost is -ln(its share of running text), times 8. */
enum { LONGEST_WORD = 4, UNKNOWN_COST = 18 * 8 };

/* Entries count from 1. Entry 0 is for a token that is no word. */
typedef struct {
    int32_t count;
    Table entries;
    uint8_t *costs;
    int32_t *ids; /* each entry's row in the word network */
} Lexicon;

/* Every token is in exactly one word. */
typedef struct {
    int32_t count;
    int32_t *starts; /* each word's first token, and at the end the number of tokens */
    int32_t *entries;
} Words;

bool lexicon_make(Lexicon *lexicon, const void *keys, const uint8_t *costs, int32_t count,
                  Arena *arena);
/* The likeliest words: those whose costs have the lowest sum. Of equals, the longer. */
Words segment(const Lexicon *lexicon, const Kernels *kernels, const Scan *scan, Arena *arena);
