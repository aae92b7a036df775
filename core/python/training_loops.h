/* The bodies of training_kernels.h. As for src/kernel_loops.h, the file that includes this defines
 * VECTOR_BYTES, TARGET and KERNELS. */
#include <math.h>

#include "../src/vectors.h"
#include "training_kernels.h"

#define UNROLLED _Pragma("GCC unroll 8")

enum { POOLED_VECTORS = RESPONSE_BLOCK / INTS < 4 ? RESPONSE_BLOCK / INTS : 4, SPREAD_VECTORS = 4 };

/* The best window of one text for a block of filters. A window may hang over either end. */
INLINE_KERNEL void best_windows(const Windows *windows, const float *column, size_t stride,
                                int32_t text, int32_t width, float *responses, int32_t *starts) {
    const int32_t low = windows->offsets[text], high = windows->offsets[text + 1];
    Floats best[POOLED_VECTORS], total[POOLED_VECTORS], part;
    Ints winner[POOLED_VECTORS] = {{0}};
    UNROLLED
    for (int v = 0; v < POOLED_VECTORS; v++) best[v] = (Floats){0} - INFINITY;
    for (int32_t start = low - width + 1; start < high && low < high; start++) {
        UNROLLED
        for (int v = 0; v < POOLED_VECTORS; v++) total[v] = (Floats){0};
        for (int32_t at = MAX(start, low); at < MIN(start + width, high); at++) {
            const float *row =
                column + windows->rows[at] * stride + (at - start) * windows->filters;
            UNROLLED
            for (int v = 0; v < POOLED_VECTORS; v++) {
                LOAD(part, row + v * INTS);
                total[v] += part;
            }
        }
        UNROLLED
        for (int v = 0; v < POOLED_VECTORS; v++) {
            const Ints wins = total[v] > best[v];
            winner[v] = (wins & start) | (~wins & winner[v]);
            best[v] = (Floats)((wins & (Ints)total[v]) | (~wins & (Ints)best[v]));
        }
    }
    STORE(responses, best);
    STORE(starts, winner);
}

TARGET static void pool(const Windows *windows, const float *responses, const float *bias,
                        float *pooled, int32_t *starts) {
    const int32_t filters = windows->filters;
    size_t stride = 0;
    for (int32_t branch = 0; branch < windows->branches; branch++)
        stride += (size_t)windows->widths[branch] * filters;
    float best[POOLED_VECTORS * INTS];
    int32_t winners[POOLED_VECTORS * INTS];
    for (int32_t text = 0; text < windows->texts; text++) {
        const float *slab = responses;
        for (int32_t branch = 0; branch < windows->branches; branch++) {
            const int32_t width = windows->widths[branch];
            for (int32_t block = 0; block < filters; block += LENGTH(best)) {
                best_windows(windows, slab + block, stride, text, width, best, winners);
                const int32_t count = MIN(LENGTH(best), filters - block);
                for (int32_t at = 0; at < count; at++) {
                    pooled[at] = MAX(best[at] + bias[branch * filters + block + at], 0.f);
                    starts[at] = winners[at];
                }
                pooled += count;
                starts += count;
            }
            slab += width * filters;
        }
    }
}

/* For one row of weights: each of `count` tokens has met it, and passes `amounts` back. */
INLINE_KERNEL void spread_row(int32_t dim, const int32_t *tokens, const float *amounts,
                              int32_t count, const float *vectors, const float *weights,
                              float *to_vectors, float *to_weights) {
    int32_t done = 0;
    for (; done + SPREAD_VECTORS * INTS <= dim; done += SPREAD_VECTORS * INTS) {
        Floats row[SPREAD_VECTORS], to_row[SPREAD_VECTORS], vector, to_vector;
        UNROLLED
        for (int v = 0; v < SPREAD_VECTORS; v++) {
            LOAD(row[v], weights + done + v * INTS);
            to_row[v] = (Floats){0};
        }
        for (int32_t at = 0; at < count; at++) {
            const size_t place = (size_t)tokens[at] * dim + done;
            const float amount = amounts[at];
            UNROLLED
            for (int v = 0; v < SPREAD_VECTORS; v++) {
                LOAD(vector, vectors + place + v * INTS);
                LOAD(to_vector, to_vectors + place + v * INTS);
                to_row[v] += vector * amount;
                to_vector += row[v] * amount;
                STORE(to_vectors + place + v * INTS, to_vector);
            }
        }
        UNROLLED
        for (int v = 0; v < SPREAD_VECTORS; v++) STORE(to_weights + done + v * INTS, to_row[v]);
    }
    for (int32_t at = 0; at < count && done < dim; at++) {
        const size_t place = (size_t)tokens[at] * dim;
        for (int32_t d = done; d < dim; d++) {
            to_weights[d] += vectors[place + d] * amounts[at];
            to_vectors[place + d] += weights[d] * amounts[at];
        }
    }
}

TARGET static void spread(const Windows *windows, const float *gradient, const int32_t *starts,
                          const float *vectors, const float *weights, float *to_vectors,
                          float *to_weights, int32_t *tokens, float *amounts) {
    const int32_t filters = windows->filters;
    for (int32_t branch = 0, slab = 0; branch < windows->branches; branch++) {
        for (int32_t filter = 0; filter < filters; filter++) {
            const int32_t feature = branch * filters + filter;
            for (int32_t part = 0; part < windows->widths[branch]; part++) {
                int32_t count = 0;
                for (int32_t text = 0; text < windows->texts; text++) {
                    /* Half of the gradients are zero, at random, so this has no branch. */
                    const int32_t at = starts[(size_t)feature * windows->texts + text] + part;
                    const bool is_inside =
                        (at >= windows->offsets[text]) & (at < windows->offsets[text + 1]);
                    amounts[count] = gradient[(size_t)feature * windows->texts + text];
                    tokens[count] = windows->rows[at * is_inside];
                    count += is_inside & (amounts[count] != 0);
                }
                const size_t row = ((size_t)(slab + part) * filters + filter) * windows->dim;
                spread_row(windows->dim, tokens, amounts, count, vectors, weights + row, to_vectors,
                           to_weights + row);
            }
        }
        slab += windows->widths[branch];
    }
}

const TrainingKernels KERNELS = {pool, spread};
