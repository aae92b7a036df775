/* A model file as a container: safetensors, with a JSON header under one metadata key. */
#pragma once

#include "json.h"

typedef struct {
    Bytes file, data;
    Document outer, inner;
    Json arrays, header;
    int32_t format;
    Arena scratch;     /* for what is needed only while loading */
    const Arena *kept; /* the memory of the model that is being loaded, if there is one */
    const char *error; /* the first thing that was found wrong */
} Container;

typedef struct {
    const uint8_t *bytes; /* not aligned */
    int32_t shape[3];
    int32_t size; /* of all dimensions together */
} Array;

enum { ANY = -1, MOST_ARRAYS = 256 };

/* Notes `error` unless `holds`. Gives whether everything has been fine so far. */
bool require(Container *file, bool holds, const char *error);
ALWAYS_INLINE bool is_sound(Container *file) { return require(file, true, NULL); }
bool container_open(Container *file, const uint8_t *bytes, size_t size);
bool checksum_matches(const Container *file);
/* Of an entry among `arrays`: */
const char *numpy_type(Json entry);
Bytes stored_bytes(Container *file, Json entry);
/* The array that is named `prefix` + `name`, if it has this type and shape. ANY matches any size.
 * Otherwise it is empty, and the error is noted. Scales must be finite and not negative. */
Array read_array(Container *file, const char *prefix, const char *name, const char *type, int rank,
                 const int32_t *shape);
#define READ_ARRAY(file, prefix, name, type, ...)                                                  \
    read_array(file, prefix, name, type, LENGTH(((int32_t[]){__VA_ARGS__})),                       \
               (int32_t[]){__VA_ARGS__})

ALWAYS_INLINE uint16_t uint16_at(Array array, int32_t at) {
    uint16_t value;
    memcpy(&value, array.bytes + 2 * (size_t)at, 2);
    return value;
}

ALWAYS_INLINE uint32_t uint32_at(Array array, int32_t at) {
    uint32_t value;
    memcpy(&value, array.bytes + 4 * (size_t)at, 4);
    return value;
}

ALWAYS_INLINE float float32_at(Array array, int32_t at) {
    float value;
    memcpy(&value, array.bytes + 4 * (size_t)at, 4);
    return value;
}

/* `read_array` has refused negative and infinite ones. */
ALWAYS_INLINE float float16_at(Array array, int32_t at) {
    uint32_t half = uint16_at(array, at) & 0x7FFF, bits = (half << 13) + (112u << 23);
    float value;
    memcpy(&value, &bits, 4);
    return half < 0x400 ? (float)half * 0x1p-24f : value;
}
