/* The hash of tokens and n-grams. Model files depend on it. */
#pragma once

#include "arena.h"

#define SEED UINT64_C(0xCBF29CE484222325)

/* Adds a code point or another hash to a running hash. */
ALWAYS_INLINE uint64_t extend(uint64_t state, uint64_t value) {
    const uint64_t multiplier = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t mixed = (state ^ value) * multiplier;
    mixed = (mixed ^ mixed >> 32) * multiplier;
    return mixed ^ mixed >> 32;
}

/* An n-gram's key XOR this is its key as a feature of that one field. */
ALWAYS_INLINE uint32_t field_salt(int32_t field) { return (uint32_t)(field + 1) * 0x9E3779B1u; }
