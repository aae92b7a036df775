/* Vectors of VECTOR_BYTES. Only the operations that have no operator in C are spelled out. */
#pragma once

#include "arena.h"

enum { SHORTS = VECTOR_BYTES / 2, INTS = VECTOR_BYTES / 4 };

typedef int16_t Shorts __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t Ints __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t Keys __attribute__((vector_size(VECTOR_BYTES)));
typedef float Floats __attribute__((vector_size(VECTOR_BYTES)));

#define INLINE_KERNEL TARGET ALWAYS_INLINE
#define LOAD(vector, address) memcpy(&(vector), address, sizeof(vector))
#define STORE(address, vector) memcpy(address, &(vector), sizeof(vector))

#if VECTOR_BYTES == 64
#include <immintrin.h>

INLINE_KERNEL Shorts bytes_as_shorts(const int8_t *bytes) {
    return (Shorts)_mm512_cvtepi8_epi16(_mm256_loadu_si256((const __m256i *)bytes));
}

INLINE_KERNEL Floats bytes_as_floats(const int8_t *bytes) {
    return (Floats)_mm512_cvtepi32_ps(
        _mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)bytes)));
}

INLINE_KERNEL Shorts larger(Shorts a, Shorts b) {
    return (Shorts)_mm512_max_epi16((__m512i)a, (__m512i)b);
}

INLINE_KERNEL Ints add_pair_products(Ints sums, Shorts a, Shorts b) {
    return (Ints)_mm512_dpwssd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
}

INLINE_KERNEL int32_t sum_lanes(Ints lanes) { return _mm512_reduce_add_epi32((__m512i)lanes); }

#elif VECTOR_BYTES == 32
#include <immintrin.h>

INLINE_KERNEL Shorts bytes_as_shorts(const int8_t *bytes) {
    return (Shorts)_mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i *)bytes));
}

INLINE_KERNEL Floats bytes_as_floats(const int8_t *bytes) {
    int64_t eight;
    LOAD(eight, bytes);
    return (Floats)_mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_cvtsi64_si128(eight)));
}

INLINE_KERNEL Shorts larger(Shorts a, Shorts b) {
    return (Shorts)_mm256_max_epi16((__m256i)a, (__m256i)b);
}

INLINE_KERNEL Ints add_pair_products(Ints sums, Shorts a, Shorts b) {
    return sums + (Ints)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

INLINE_KERNEL int32_t sum_lanes(Ints lanes) {
    __m128i half = _mm_add_epi32(_mm256_castsi256_si128((__m256i)lanes),
                                 _mm256_extracti128_si256((__m256i)lanes, 1));
    half = _mm_add_epi32(half, _mm_shuffle_epi32(half, 0x4E));
    return _mm_cvtsi128_si32(_mm_add_epi32(half, _mm_shuffle_epi32(half, 0xB1)));
}

#else

INLINE_KERNEL Shorts bytes_as_shorts(const int8_t *bytes) {
    int8_t narrow __attribute__((vector_size(SHORTS)));
    LOAD(narrow, bytes);
    return __builtin_convertvector(narrow, Shorts);
}

INLINE_KERNEL Floats bytes_as_floats(const int8_t *bytes) {
    int8_t narrow __attribute__((vector_size(INTS)));
    LOAD(narrow, bytes);
    return __builtin_convertvector(__builtin_convertvector(narrow, Ints), Floats);
}

INLINE_KERNEL Shorts larger(Shorts a, Shorts b) {
    Shorts is_a = a > b;
    return (a & is_a) | (b & ~is_a);
}

/* sums[0] + a[0] * b[0] + a[1] * b[1], and so on */
INLINE_KERNEL Ints add_pair_products(Ints sums, Shorts a, Shorts b) {
#ifdef __wasm_simd128__
    return sums + __builtin_wasm_dot_s_i32x4_i16x8(a, b);
#else
    Ints even_a = (Ints)((Keys)a << 16) >> 16, even_b = (Ints)((Keys)b << 16) >> 16;
    return sums + even_a * even_b + ((Ints)a >> 16) * ((Ints)b >> 16);
#endif
}

INLINE_KERNEL int32_t sum_lanes(Ints lanes) { return lanes[0] + lanes[1] + lanes[2] + lanes[3]; }

#endif
