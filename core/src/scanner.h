/* The tokeniser: it splits a text into words, single characters and shapes. */
#pragma once

#include "shapes.h"

typedef struct {
    int32_t count;
    uint64_t *hashes;
    uint8_t *kinds;
    int32_t *first, *last; /* where each token begins and ends in `folded.chars` */
    Folded folded;
} Scan;

/* It is empty if the arena has failed. */
Scan scan_text(const Characters *table, const ShapeRules *rules, Text text, Arena *arena);
uint64_t hash_chars(const uint32_t *chars, int32_t count);
/* The hash of a token that is spelled so. `plain` must fold no script. */
uint64_t hash_spelling(const Characters *plain, Text spelling, Arena *arena);

ALWAYS_INLINE int32_t token_start(const Scan *scan, int32_t token) {
    return scan->folded.origins[scan->first[token]];
}

ALWAYS_INLINE int32_t token_end(const Scan *scan, Text text, int32_t token) {
    return character_end(text, scan->folded.origins[scan->last[token] - 1]);
}
