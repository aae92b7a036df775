/* Memory that is taken piece by piece, and freed all at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Model files are little-endian, and so must the machine be."
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ROUND_UP(count, block) (((count) + (block) - 1) / (block) * (block))
#define LENGTH(array) ((int32_t)(sizeof(array) / sizeof *(array)))

/* Once `failed` is set it stays set, so a function takes all it needs and then checks once. */
typedef struct {
    uint8_t *room; /* used first; it is on the caller's stack */
    size_t size, used;
    void *blocks; /* a linked list of what came from malloc */
    bool failed;
} Arena;

#ifdef TEXTCNN_SANITIZE /* Every piece comes from malloc, so that the sanitiser knows its ends. */
#define STACK_ARENA(name) Arena name = {0}
#else
#define STACK_ARENA(name)                                                                          \
    _Alignas(32) uint8_t name##_room[24576];                                                       \
    Arena name = {name##_room, sizeof name##_room, 0, NULL, false}
#endif

void *arena_take_block(Arena *arena, uint64_t bytes);
void arena_clear(Arena *arena);

ALWAYS_INLINE void *arena_take(Arena *arena, uint64_t bytes) {
    if (bytes >= arena->size - arena->used) return arena_take_block(arena, bytes);
    void *piece = arena->room + arena->used;
    arena->used += ROUND_UP((size_t)bytes, 32);
    return piece;
}

ALWAYS_INLINE void *arena_take_zeros(Arena *arena, uint64_t bytes) {
    void *piece = arena_take(arena, bytes);
    return piece ? memset(piece, 0, (size_t)bytes) : NULL;
}

#define TAKE(arena, type, count) ((type *)arena_take(arena, (uint64_t)(count) * sizeof(type)))
#define ZEROS(arena, type, count)                                                                  \
    ((type *)arena_take_zeros(arena, (uint64_t)(count) * sizeof(type)))
