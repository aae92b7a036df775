/* A table from 32-bit keys to values above zero. A look-up reads one cache line, as a rule. */
#pragma once

#include "arena.h"

enum { BUCKET_SIZE = 8 };

typedef struct {
    uint32_t keys[BUCKET_SIZE], values[BUCKET_SIZE];
} Bucket;

typedef struct {
    Bucket *buckets;
    uint32_t size; /* Keys start in the first `size` buckets, and overflow into later ones. */
} Table;

ALWAYS_INLINE Bucket *table_bucket(const Table *table, uint32_t key) {
    return table->buckets + ((uint64_t)(key * 0x9E3779B1u) * table->size >> 32);
}

bool table_make(Table *table, Arena *arena, int64_t keys);
/* A key keeps its first value. False if too many keys collide, as no hashes of real texts do. */
bool table_add(Table *table, uint32_t key, uint32_t value);
