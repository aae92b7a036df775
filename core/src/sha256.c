#include "sha256.h"

/* The fractions of the cube roots of the first primes. */
static const uint32_t cube_roots[64] = {
    0x428A2F98, 0x71374491, 0xB5C0FBCF, 0xE9B5DBA5, 0x3956C25B, 0x59F111F1, 0x923F82A4, 0xAB1C5ED5,
    0xD807AA98, 0x12835B01, 0x243185BE, 0x550C7DC3, 0x72BE5D74, 0x80DEB1FE, 0x9BDC06A7, 0xC19BF174,
    0xE49B69C1, 0xEFBE4786, 0x0FC19DC6, 0x240CA1CC, 0x2DE92C6F, 0x4A7484AA, 0x5CB0A9DC, 0x76F988DA,
    0x983E5152, 0xA831C66D, 0xB00327C8, 0xBF597FC7, 0xC6E00BF3, 0xD5A79147, 0x06CA6351, 0x14292967,
    0x27B70A85, 0x2E1B2138, 0x4D2C6DFC, 0x53380D13, 0x650A7354, 0x766A0ABB, 0x81C2C92E, 0x92722C85,
    0xA2BFE8A1, 0xA81A664B, 0xC24B8B70, 0xC76C51A3, 0xD192E819, 0xD6990624, 0xF40E3585, 0x106AA070,
    0x19A4C116, 0x1E376C08, 0x2748774C, 0x34B0BCB5, 0x391C0CB3, 0x4ED8AA4A, 0x5B9CCA4F, 0x682E6FF3,
    0x748F82EE, 0x78A5636F, 0x84C87814, 0x8CC70208, 0x90BEFFFA, 0xA4506CEB, 0xBEF9A3F7, 0xC67178F2,
};

#if defined __x86_64__ && !defined TEXTCNN_NO_AVX2
#include <cpuid.h>
#include <immintrin.h>

static bool has_instructions(void) {
    unsigned a, b, c, d;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && b & bit_SHA;
}

/* The instructions want the state as two vectors, of the words 5, 4, 1, 0 and of 7, 6, 3, 2. */
__attribute__((target("sha,ssse3"))) static void add_block_quickly(uint32_t state[8],
                                                                   const uint8_t *block) {
    const uint32_t *s = state;
    uint32_t halves[2][4] = {{s[5], s[4], s[1], s[0]}, {s[7], s[6], s[3], s[2]}};
    const __m128i big_endian = _mm_set_epi32(0x0C0D0E0F, 0x08090A0B, 0x04050607, 0x00010203);
    __m128i v[2], words[4], added;
    memcpy(v, halves, 32);
    memcpy(words, block, 64);
#pragma GCC unroll 16
    for (int step = 0; step < 16; step++) {
        __m128i *next = &words[step & 3], last = words[(step + 3) & 3];
        if (step < 4) {
            *next = _mm_shuffle_epi8(*next, big_endian);
        } else {
            added = _mm_add_epi32(_mm_sha256msg1_epu32(*next, words[(step + 1) & 3]),
                                  _mm_alignr_epi8(last, words[(step + 2) & 3], 4));
            *next = _mm_sha256msg2_epu32(added, last);
        }
        memcpy(&added, cube_roots + 4 * step, 16);
        added = _mm_add_epi32(added, *next);
        v[1] = _mm_sha256rnds2_epu32(v[1], v[0], added);
        v[0] = _mm_sha256rnds2_epu32(v[0], v[1], _mm_srli_si128(added, 8));
    }
    memcpy(halves, v, 32);
    for (int at = 0; at < 8; at++) state[at] += halves[at >> 1 & 1][3 - (at & 1) - (at >> 2) * 2];
}
#else
#define has_instructions() false
#define add_block_quickly add_block
#endif

Sha256 sha256_start(void) {
    return (Sha256){.has_instructions = has_instructions(),
                    .state = {0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F,
                              0x9B05688C, 0x1F83D9AB, 0x5BE0CD19}};
}

ALWAYS_INLINE uint32_t turn(uint32_t word, int bits) { return word >> bits | word << (32 - bits); }

static void add_block(uint32_t state[8], const uint8_t *block) {
    uint32_t words[16], v[8];
    memcpy(words, block, 64);
    memcpy(v, state, 32);
#pragma GCC unroll 64
    for (int round = 0; round < 64; round++) {
        uint32_t *word = &words[round & 15], old = words[(round + 1) & 15];
        uint32_t recent = words[(round + 14) & 15];
        if (round < 16) *word = __builtin_bswap32(*word);
        else
            *word += (turn(old, 7) ^ turn(old, 18) ^ old >> 3) + words[(round + 9) & 15] +
                     (turn(recent, 17) ^ turn(recent, 19) ^ recent >> 10);
/* The eight variables stay in place, and their roles move on each round. */
#define V(role) v[((role) - round) & 7]
        V(7) += (turn(V(4), 6) ^ turn(V(4), 11) ^ turn(V(4), 25)) +
                (V(6) ^ (V(4) & (V(5) ^ V(6)))) + cube_roots[round] + *word;
        V(3) += V(7);
        V(7) += (turn(V(0), 2) ^ turn(V(0), 13) ^ turn(V(0), 22)) +
                ((V(0) & V(1)) | (V(2) & (V(0) | V(1))));
    }
    for (int at = 0; at < 8; at++) state[at] += v[at];
}

void sha256_add(Sha256 *hash, const void *bytes, size_t size) {
    for (size_t done = 0, step; done < size; done += step) {
        size_t waiting = hash->size % 64;
        step = MIN(64 - waiting, size - done);
        hash->size += step;
        if (step == 64) {
            (hash->has_instructions ? add_block_quickly : add_block)(hash->state,
                                                                     (const uint8_t *)bytes + done);
            continue;
        }
        memcpy(hash->pending + waiting, (const uint8_t *)bytes + done, step);
        if (waiting + step == 64) add_block(hash->state, hash->pending);
    }
}

void sha256_finish(Sha256 *hash, char hex[64]) {
    uint64_t bits = __builtin_bswap64(8 * hash->size);
    sha256_add(hash, "\x80", 1);
    while (hash->size % 64 != 56) sha256_add(hash, "", 1);
    sha256_add(hash, &bits, 8);
    for (int at = 0; at < 64; at++)
        hex[at] = "0123456789abcdef"[hash->state[at / 8] >> (28 - at % 8 * 4) & 15];
}
