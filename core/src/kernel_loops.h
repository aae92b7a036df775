/* The bodies of kernels.h. The file that includes this defines VECTOR_BYTES, TARGET and KERNELS. */
#include "kernels.h"
#include "vectors.h"

#define UNROLLED _Pragma("GCC unroll 8")

enum { BLOCK_VECTORS = FILTER_BLOCK / SHORTS };
enum { STRIP = MIN(8, FILTER_BLOCK / INTS) }; /* vectors of sums that fit in the registers */

INLINE_KERNEL uint32_t value_in(const Bucket *bucket, uint32_t key) {
#if VECTOR_BYTES == 64 /* One vector holds the keys and the values. */
    const __m512i both = _mm512_loadu_si512(bucket);
    const unsigned matches = _mm512_mask_cmpeq_epi32_mask(0xFF, both, _mm512_set1_epi32((int)key));
    const __m512i found = _mm512_maskz_compress_epi32((__mmask16)(matches << BUCKET_SIZE), both);
    return (uint32_t)_mm_cvtsi128_si32(_mm512_castsi512_si128(found));
#else
    Keys matches = {0}, stored, found;
    UNROLLED
    for (int lane = 0; lane < BUCKET_SIZE; lane += INTS) {
        LOAD(stored, bucket->keys + lane);
        LOAD(found, bucket->values + lane);
        matches |= found & (Keys)(stored == key);
    }
    return (uint32_t)sum_lanes((Ints)matches);
#endif
}

TARGET static void find(const Table *shared, const uint32_t *keys, int32_t count, uint32_t salt,
                        uint32_t *values) {
    const Table table = *shared;
    for (int32_t at = 0; at < count; at++) {
        const uint32_t key = keys[at] ^ salt;
        for (const Bucket *bucket = table_bucket(&table, key);; bucket++) {
            values[at] = value_in(bucket, key);
            if (__builtin_expect(!bucket->values[BUCKET_SIZE - 1], 1) || values[at]) break;
        }
    }
}

/* A window's response is the sum of its tokens' rows. Windows hang over both ends of the text. */
INLINE_KERNEL void pool_block(const Network *network, const int8_t *column, const int32_t *ids,
                              int32_t length, int32_t width, const int16_t *bias, int16_t *pooled) {
    const size_t filters = (size_t)network->filters, stride = (size_t)network->slabs * filters;
    Shorts best[BLOCK_VECTORS], total[BLOCK_VECTORS];
    UNROLLED
    for (int v = 0; v < BLOCK_VECTORS; v++) best[v] = (Shorts){0} + NO_WINDOW;
    for (int32_t start = 1 - width; start < length; start++) {
        UNROLLED
        for (int v = 0; v < BLOCK_VECTORS; v++) total[v] = (Shorts){0};
        for (int32_t part = 0; part < width; part++) {
            const int8_t *row = column + (size_t)ids[start + part] * stride + part * filters;
            UNROLLED
            for (int v = 0; v < BLOCK_VECTORS; v++) total[v] += bytes_as_shorts(row + v * SHORTS);
        }
        UNROLLED
        for (int v = 0; v < BLOCK_VECTORS; v++) best[v] = larger(best[v], total[v]);
    }
    UNROLLED
    for (int v = 0; v < BLOCK_VECTORS; v++) {
        LOAD(total[v], bias + v * SHORTS);
        total[v] = larger(best[v] + total[v], (Shorts){0});
        STORE(pooled + v * SHORTS, total[v]);
    }
}

TARGET static void pool(const Network *network, const int32_t *ids, int32_t length,
                        int16_t *pooled) {
    const int32_t filters = network->filters;
    if (!length) memset(pooled, 0, sizeof *pooled * (size_t)(network->branches * filters));
    for (int32_t branch = 0, slab = 0; length && branch < network->branches; branch++) {
        const int32_t width = network->widths[branch];
        for (int32_t block = 0; block < filters; block += FILTER_BLOCK) {
            const int8_t *column = network->responses + slab * filters + block;
            const int16_t *bias = network->filter_bias + branch * filters + block;
            int16_t *out = pooled + branch * filters + block;
            /* The usual widths get loops of their own. */
            if (width == 1) pool_block(network, column, ids, length, 1, bias, out);
            else if (width == 2) pool_block(network, column, ids, length, 2, bias, out);
            else if (width == 3) pool_block(network, column, ids, length, 3, bias, out);
            else pool_block(network, column, ids, length, width, bias, out);
        }
        slab += width;
    }
}

TARGET static void add_output(const Network *network, const int16_t *pooled, double *logits) {
    const size_t features = (size_t)network->features;
    for (int32_t first = 0; first < network->classes; first += 4) {
        const int16_t *rows = network->output + (size_t)first * features;
        Ints totals[4] = {{0}};
        Shorts inputs, weights;
        for (size_t at = 0; at < features; at += SHORTS) {
            LOAD(inputs, pooled + at);
            UNROLLED
            for (size_t row = 0; row < 4; row++) {
                LOAD(weights, rows + row * features + at);
                totals[row] = add_pair_products(totals[row], inputs, weights);
            }
        }
        UNROLLED
        for (int32_t row = 0; row < 4; row++) {
            const int32_t label = first + row;
            if (label < network->classes)
                logits[label] +=
                    sum_lanes(totals[row]) * network->unit[label] + network->bias[label];
        }
    }
}

INLINE_KERNEL void sum_strip(const int8_t *const *rows, const float *factors, int32_t count,
                             int32_t start, int vectors, float *sums) {
    Floats totals[8] = {{0}};
    for (int32_t at = 0; at < count; at++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            totals[v] += bytes_as_floats(rows[at] + start + v * INTS) * factors[at];
    }
    UNROLLED
    for (int v = 0; v < vectors; v++) STORE(sums + start + v * INTS, totals[v]);
}

/* Each sum waits for its last addition, so as many as fit go side by side. */
TARGET static void sum_rows(const int8_t *const *rows, const float *factors, int32_t count,
                            int32_t classes, float *sums) {
    for (int32_t done = 0, left = ROUND_UP(classes, CLASS_BLOCK) / INTS, vectors; left;
         left -= vectors, done += vectors * INTS) {
        if (left >= 8) sum_strip(rows, factors, count, done, vectors = 8, sums);
        else if (left >= 4) sum_strip(rows, factors, count, done, vectors = 4, sums);
        else if (left >= 2) sum_strip(rows, factors, count, done, vectors = 2, sums);
        else sum_strip(rows, factors, count, done, vectors = 1, sums);
    }
}

TARGET static void multiply(const int16_t *row, const int16_t *matrix, int32_t pairs,
                            int32_t columns, float scale, float *products) {
    for (int32_t block = 0; block < columns; block += STRIP * INTS) {
        Ints totals[STRIP] = {{0}};
        Shorts weights;
        for (int32_t pair = 0; pair < pairs; pair++) {
            int32_t both;
            LOAD(both, row + 2 * pair);
            UNROLLED
            for (int v = 0; v < STRIP; v++) {
                LOAD(weights, matrix + 2 * ((size_t)pair * columns + block + v * INTS));
                totals[v] = add_pair_products(totals[v], (Shorts)((Ints){0} + both), weights);
            }
        }
        UNROLLED
        for (int v = 0; v < STRIP; v++) {
            Floats scaled = __builtin_convertvector(totals[v], Floats) * scale;
            STORE(products + block + v * INTS, scaled);
        }
    }
}

TARGET static void softmax(double *values, int32_t count, double *top, double *total) {
    static const double terms[] = {1. / 40320, 1. / 5040, 1. / 720, 1. / 120, 1. / 24,
                                   1. / 6,     1. / 2,    1,        1};
    double tops[4] = {values[0], values[0], values[0], values[0]}, sums[4] = {0};
    const int32_t whole = count / 4 * 4; /* Four chains of work run side by side. */
    for (int32_t at = 0; at < whole; at += 4)
        for (int lane = 0; lane < 4; lane++) tops[lane] = MAX(values[at + lane], tops[lane]);
    double largest = MAX(MAX(tops[0], tops[1]), MAX(tops[2], tops[3]));
    for (int32_t at = whole; at < count; at++) largest = MAX(values[at], largest);
    for (int32_t at = 0; at < count; at++) values[at] = MAX(values[at] - largest, -60.);
    /* exp(x) to 1e-11, as exp(x / 256) ** 256. Unlike libm's, it vectorises. */
    for (int32_t at = 0; at < count; at++) {
        double x = values[at] * (1. / 256), y = 1. / 362880;
        _Pragma("GCC unroll 9") for (int term = 0; term < LENGTH(terms); term++) y =
            y * x + terms[term];
        UNROLLED
        for (int squarings = 0; squarings < 8; squarings++) y *= y;
        values[at] = y;
    }
    for (int32_t at = 0; at < whole; at += 4)
        for (int lane = 0; lane < 4; lane++) sums[lane] += values[at + lane];
    double sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (int32_t at = whole; at < count; at++) sum += values[at];
    for (int32_t at = 0; at < count; at++) values[at] *= 1 / sum;
    *top = largest;
    *total = sum;
}

const Kernels KERNELS = {find, pool, add_output, sum_rows, multiply, softmax};
