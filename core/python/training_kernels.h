/* Convolution, ReLU and max-pooling in float32, and their gradient, for training on a CPU. They
 * give what TextCNN.pool gives, without padding. `pool` in src/kernel_loops.h is their int8 twin.
 */
#pragma once

#include "../src/kernels.h"

/* A batch's texts, end to end, and the shape of the network. */
typedef struct {
    int32_t texts, branches, filters, dim; /* `filters` is for each branch */
    const int32_t *widths;                 /* (branches) */
    const int32_t *rows;                   /* for each token, its row among the distinct ones */
    const int32_t *offsets;                /* (texts + 1), into `rows` */
} Windows;

/* `responses` is (distinct tokens, slabs, filters), with room for RESPONSE_BLOCK more at its end.
 * `pooled` and `starts`, which says where each best window starts, are (texts, branches, filters).
 */
typedef void PoolFloats(const Windows *windows, const float *responses, const float *bias,
                        float *pooled, int32_t *starts);

/* From the gradient of `pooled` to those of the token `vectors` and of the (slabs, filters, dim)
 * `weights`, which start as zeros. It reaches the best windows alone. `gradient` and `starts` are
 * (branches, filters, texts). `tokens` and `amounts` are scratch, with an entry for each text. */
typedef void SpreadFloats(const Windows *windows, const float *gradient, const int32_t *starts,
                          const float *vectors, const float *weights, float *to_vectors,
                          float *to_weights, int32_t *tokens, float *amounts);

enum { RESPONSE_BLOCK = 32 };

typedef struct {
    PoolFloats *pool;
    SpreadFloats *spread;
} TrainingKernels;
