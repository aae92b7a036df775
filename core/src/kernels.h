/* The inner loops. kernel_loops.h is compiled once for every machine, and on x86 again for AVX2
 * and for AVX-512. All three give the same bits. */
#pragma once

#include "table.h"

enum { FILTER_BLOCK = 64, CLASS_BLOCK = 16, WIDEST = 125, NO_WINDOW = -16000 };
enum { PAD, UNK }; /* the first token ids */

/* A CNN, turned into tables. */
typedef struct {
    int32_t tokens, classes, branches, slabs; /* `slabs` is the sum of the widths */
    int32_t filters;                          /* for each width; a multiple of FILTER_BLOCK */
    int32_t features;                         /* fields * branches * filters */
    int32_t margin;                           /* the largest width, less one */
    int32_t *widths;
    int8_t *responses;    /* (tokens, slabs, filters): what a token adds from each position */
    int16_t *filter_bias; /* (branches, filters), in the units of `responses` */
    int16_t *output;      /* (classes rounded up to 4, features) */
    double *unit, *bias;  /* for each class: the value of one unit of `output`, and the bias */
} Network;

typedef struct {
    /* The value of each key XOR `salt`, or 0. `values` may be `keys`. */
    void (*find)(const Table *table, const uint32_t *keys, int32_t count, uint32_t salt,
                 uint32_t *values);
    /* relu(bias + best window) of each filter. `ids` has `margin` PADs before and after it. */
    void (*pool)(const Network *network, const int32_t *ids, int32_t length, int16_t *pooled);
    void (*add_output)(const Network *network, const int16_t *pooled, double *logits);
    /* `sums` = the rows times their factors. `classes` is rounded up to CLASS_BLOCK in both. */
    void (*sum_rows)(const int8_t *const *rows, const float *factors, int32_t count,
                     int32_t classes, float *sums);
    /* `scale` * (a row of 2 * `pairs` values @ a matrix that is laid out (pairs, columns, 2)) */
    void (*multiply)(const int16_t *row, const int16_t *matrix, int32_t pairs, int32_t columns,
                     float scale, float *products);
    /* Turns logits into probabilities, and gives the largest logit and the softmax's divisor. */
    void (*softmax)(double *values, int32_t count, double *top, double *total);
} Kernels;

extern const Kernels plain_kernels;
const Kernels *kernels_for_this_machine(void);
