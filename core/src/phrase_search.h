/* Finding the first of many phrases that a text has, as whole tokens, in one pass over it. */
#pragma once

#include "scanner.h"

typedef struct {
    uint64_t hash;             /* of the first few tokens of a phrase */
    uint32_t contains, equals; /* the first phrase of each kind that ends here, or UINT32_MAX */
} Beginning;

typedef struct {
    uint64_t *filter; /* a bit for each phrase's first one or two tokens; NULL without phrases */
    Beginning *slots;
    uint32_t mask;
} PhraseTable;

/* `tokens` is at least the number of tokens in all phrases together. */
bool phrases_make(PhraseTable *table, int64_t tokens, Arena *arena);
void phrases_add(PhraseTable *table, const Scan *phrase, bool must_be_equal, int32_t number);
/* The lowest number of a phrase that the text has, or UINT32_MAX. */
uint32_t first_phrase(const PhraseTable *table, const Scan *scan);
