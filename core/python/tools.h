#pragma once

#include "../src/model.h"

/* The tokens of several texts, end to end: the arrays of Python's `Scan`. */
typedef struct {
    int64_t *offsets;
    uint64_t *hashes;
    uint8_t *kinds;
    int32_t *first, *last;
    uint32_t *chars;
    int32_t *origins;
} Scans;

ALWAYS_INLINE Scan scan_of(const Scans *all, int32_t text) {
    const int64_t low = all->offsets[text];
    return (Scan){(int32_t)(all->offsets[text + 1] - low),
                  all->hashes + low,
                  all->kinds + low,
                  all->first + low,
                  all->last + low,
                  {all->chars, all->origins, 0, false}};
}

/* Writes a row of inference/answers.py, and gives where the next one begins. */
double *put_answer(const Model *model, const double *probabilities, const Signals *signals,
                   double *row);
