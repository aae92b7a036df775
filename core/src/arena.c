#include "arena.h"

#include <stdlib.h>

#ifdef TEXTCNN_SANITIZE
enum { ALIGNMENT = 16 };
#else
enum { ALIGNMENT = 64 }; /* a cache line */
#endif

void *arena_take_block(Arena *arena, uint64_t bytes) {
    void **block = bytes < PTRDIFF_MAX - ALIGNMENT ? malloc((size_t)bytes + ALIGNMENT) : NULL;
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    *block = arena->blocks;
    arena->blocks = block;
    return (uint8_t *)block + ALIGNMENT - (uintptr_t)block % ALIGNMENT;
}

void arena_clear(Arena *arena) {
    while (arena->blocks) {
        void **block = arena->blocks;
        arena->blocks = *block;
        free(block);
    }
    arena->used = 0;
}
