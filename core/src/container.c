#include "container.h"

#include "sha256.h"

enum { LARGEST_FILE = 2000000000, LARGEST_HEADER = 100000000 };
enum { LATEST_FORMAT = 4 };

typedef struct {
    const char *name, *numpy_name;
    int size;
} ElementType;

static const ElementType element_types[] = {
    {"I8", "int8", 1},     {"U8", "uint8", 1},    {"I16", "int16", 2},   {"U16", "uint16", 2},
    {"I32", "int32", 4},   {"U32", "uint32", 4},  {"I64", "int64", 8},   {"U64", "uint64", 8},
    {"F16", "float16", 2}, {"F32", "float32", 4}, {"F64", "float64", 8},
};

bool require(Container *file, bool holds, const char *error) {
    if (!file->error && (file->scratch.failed || (file->kept && file->kept->failed)))
        file->error = "there is not enough memory";
    if (!file->error && (file->outer.failed || file->inner.failed))
        file->error = "a part of its header is missing, or of the wrong type";
    if (!file->error && !holds) file->error = error;
    return !file->error;
}

bool container_open(Container *file, const uint8_t *bytes, size_t size) {
    uint64_t header_size = 0;
    if (size >= 8) memcpy(&header_size, bytes, 8);
    require(file, size <= LARGEST_FILE, "it is larger than the 2,000 MB limit for a model");
    if (!require(file, header_size && header_size <= MIN(size - 8, (size_t)LARGEST_HEADER),
                 "it has no header"))
        return false;
    file->file = (Bytes){(const char *)bytes, size};
    Bytes outer = {file->file.bytes + 8, (size_t)header_size};
    file->data = (Bytes){outer.bytes + outer.size, size - 8 - outer.size};
    file->arrays = json_parse(&file->outer, outer, &file->scratch);
    Json inner = json_member(json_member(file->arrays, "__metadata__"), "textcnn");
    file->header = json_parse(&file->inner, json_utf8(inner, &file->scratch), &file->scratch);
    file->format = json_count(json_member(file->header, "format_version"));
    require(file, file->format >= 1, "it states no format");
    require(file, file->format <= LATEST_FORMAT, "its format is newer than this textcnn");
    require(file, json_length(file->arrays) <= 2 * MOST_ARRAYS, "it has too many arrays");
    return require(file, json_raw(json_member(file->header, "checksum")).size == 64,
                   "it has no checksum");
}

static const ElementType *element_type(Json entry) {
    Json name = json_member(entry, "dtype");
    for (int32_t at = 0; at < LENGTH(element_types); at++)
        if (json_is(name, element_types[at].name)) return &element_types[at];
    return NULL;
}

const char *numpy_type(Json entry) {
    const ElementType *element = element_type(entry);
    return element ? element->numpy_name : "";
}

Bytes stored_bytes(Container *file, Json entry) {
    Json offsets = json_first(json_member(entry, "data_offsets"));
    size_t start = (size_t)json_count(offsets), end = (size_t)json_count(json_next(offsets));
    if (!require(file, start <= end && end <= file->data.size, "it is cut short"))
        return (Bytes){"", 0};
    return (Bytes){file->data.bytes + start, end - start};
}

static bool has_plain_numbers(Array array, const char *type) {
    bool is_bad = false;
    if (!strcmp(type, "F16"))
        for (int32_t at = 0; at < array.size; at++) is_bad |= uint16_at(array, at) >= 0x7C00;
    if (!strcmp(type, "F32"))
        for (int32_t at = 0; at < array.size; at++)
            is_bad |= (uint32_at(array, at) >> 23 & 0xFF) == 0xFF;
    return !is_bad;
}

Array read_array(Container *file, const char *prefix, const char *name, const char *type, int rank,
                 const int32_t *shape) {
    const Array empty = {(const uint8_t *)"", {0}, 0};
    char full_name[64];
    Json entry = json_member(file->arrays, strcat(strcpy(full_name, prefix), name));
    const ElementType *element = element_type(entry);
    Json dimension = json_first(json_member(entry, "shape"));
    Array array = empty;
    bool fits = element && !strcmp(element->name, type);
    int64_t size = 1;
    for (int axis = 0; axis < rank; axis++, dimension = json_next(dimension)) {
        array.shape[axis] = json_count(dimension);
        fits &= shape[axis] == ANY || shape[axis] == array.shape[axis];
        size = MIN(size * array.shape[axis], (int64_t)INT32_MAX);
    }
    Bytes stored = stored_bytes(file, entry);
    fits = fits && !json_exists(dimension) && (uint64_t)size * element->size == stored.size;
    if (!require(file, fits, "the shapes of its parts disagree")) return empty;
    array.bytes = (const uint8_t *)stored.bytes;
    array.size = (int32_t)size;
    return require(file, has_plain_numbers(array, type), "a weight is not a number") ? array
                                                                                     : empty;
}

/* The checksum is of the whole file, with zeros in its own place. */
bool checksum_matches(const Container *file) {
    const char *stored = json_raw(json_member(file->header, "checksum")).bytes;
    const Bytes whole = file->file;
    size_t at = 0;
    while (at + 64 <= whole.size && memcmp(whole.bytes + at, stored, 64)) at++;
    if (at + 64 > whole.size) return false;
    char digits[64];
    Sha256 hash = sha256_start();
    sha256_add(&hash, whole.bytes, at);
    sha256_add(&hash, memset(digits, '0', 64), 64);
    sha256_add(&hash, whole.bytes + at + 64, whole.size - at - 64);
    sha256_finish(&hash, digits);
    return !memcmp(stored, digits, 64);
}
