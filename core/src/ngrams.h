/* The features of the n-gram head, as 32-bit keys. Training and inference both list them here. */
#pragma once

#include "scanner.h"

/* The number of PAIR and of SKIP is also the distance between its two tokens. */
enum { TOKEN, PAIR, SKIP, AFFIX };

typedef struct {
    uint32_t *keys;
    uint8_t *kinds;
    int32_t *tokens; /* the position of each one's first token, or -1 for the edge of the text */
} Ngrams;

/* How many features can begin at so many tokens. */
#define MOST_NGRAMS(tokens) (7 * (tokens) + 2)

/* Lists the features that begin at the tokens from `begin` to `stop`, and gives their number. The
 * first are those tokens themselves. */
int32_t list_ngrams(const Scan *scan, int32_t begin, int32_t stop, Ngrams out);
/* Only the keys of PAIR, of which there is one more than there are tokens, or none. */
int32_t list_pairs(const Scan *scan, uint32_t *keys);
