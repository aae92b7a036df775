/* SHA-256, as FIPS 180-4 defines it. */
#pragma once

#include "arena.h"

typedef struct {
    uint32_t state[8];
    uint64_t size;
    bool has_instructions; /* whether the processor does SHA-256 itself */
    uint8_t pending[64];
} Sha256;

Sha256 sha256_start(void);
void sha256_add(Sha256 *hash, const void *bytes, size_t size);
void sha256_finish(Sha256 *hash, char hex[64]);
