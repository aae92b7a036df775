#include "table.h"

enum { LONGEST_OVERFLOW = 64 };

bool table_make(Table *table, Arena *arena, int64_t keys) {
    table->size = (uint32_t)(keys / (BUCKET_SIZE / 2) + 1);
    /* The last bucket stays empty, and so ends every search. */
    table->buckets = ZEROS(arena, Bucket, table->size + LONGEST_OVERFLOW);
    return table->buckets;
}

bool table_add(Table *table, uint32_t key, uint32_t value) {
    Bucket *bucket = table_bucket(table, key);
    for (int tries = 0; tries < LONGEST_OVERFLOW; tries++, bucket++) {
        int used = 0, is_stored = 0;
        for (int at = 0; at < BUCKET_SIZE; at++) {
            used += bucket->values[at] != 0;
            is_stored |= (bucket->values[at] != 0) & (bucket->keys[at] == key);
        }
        if (is_stored) return true;
        if (used < BUCKET_SIZE) {
            bucket->keys[used] = key;
            bucket->values[used] = value;
            return true;
        }
    }
    return false;
}
