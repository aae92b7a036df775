/* Loading the n-gram head, with all that is known of one n-gram side by side in memory. */
#include <math.h>

#include "load.h"

/* Whole rows are faster to add up than listings. Within these limits, each listing becomes one. */
enum { MOST_CLASSES_TO_EXPAND = 128, MOST_BYTES_TO_EXPAND = 6000000 };

static uint32_t record_units(size_t payload) {
    return (uint32_t)(1 + ROUND_UP(payload, sizeof(Ngram)) / sizeof(Ngram));
}

bool load_ngrams(Model *model, Container *file) {
    NgramHead *head = &model->ngrams;
    const char *prefix = "ngrams.";
    Array keys = READ_ARRAY(file, prefix, "keys", "U32", ANY);
    int64_t pairs = 0, units = 1;
    Array sizes = READ_ARRAY(file, prefix, "sizes", "U8", ANY);
    Array rest = READ_ARRAY(file, prefix, "rest", "I8", sizes.size);
    Array listed = READ_ARRAY(file, prefix, "listed", "U16", ANY);
    for (int32_t at = 0; at < sizes.size; at++) {
        pairs += sizes.bytes[at];
        units += record_units(sizeof(Listing) + 2u * sizes.bytes[at]);
    }
    bool fits = pairs == listed.size && sizes.size <= keys.size;
    for (int32_t at = 0; at < listed.size; at++)
        fits &= uint16_at(listed, at) / 64 < model->classes;
    require(file, fits, "the shapes of its parts disagree");
    const int32_t whole = keys.size - sizes.size;
    Array idf = READ_ARRAY(file, prefix, "idf", "F16", keys.size);
    Array scales = READ_ARRAY(file, prefix, "weights_scale", "F16", keys.size, 1);
    Array weights = READ_ARRAY(file, prefix, "weights", "I8", whole, model->classes);
    const bool counts = json_bool(json_member(json_member(file->header, "ngrams"), "counts"));
    if (!is_sound(file)) return false;

    for (int times = 1; times <= MOST_COUNTED; times++)
        head->count_weights[times] = counts ? (float)(1 + log(times)) : 1;
    head->count = keys.size;
    head->row_end = (uint32_t)MIN(model->classes + 7, 64);
    const uint32_t row_units = record_units((size_t)model->classes);
    const bool expands = model->classes <= MOST_CLASSES_TO_EXPAND &&
                         (uint64_t)sizes.size * row_units * sizeof(Ngram) <= MOST_BYTES_TO_EXPAND;
    head->first_listing = 1 + (uint32_t)(expands ? keys.size : whole) * row_units;
    /* A row is read in whole blocks of classes, which may reach past the last record. */
    head->records =
        ZEROS(&model->memory, Ngram, head->first_listing + (expands ? 0 : units) + CLASS_BLOCK);
    table_make(&head->places, &model->memory, keys.size);
    if (!is_sound(file)) return false;
    uint32_t place = 1;
    for (int32_t at = 0, pair = 0; at < keys.size; at++) {
        Ngram *record = head->records + place;
        __builtin_prefetch(
            table_bucket(&head->places, uint32_at(keys, MIN(at + 8, keys.size - 1))));
        if (!table_add(&head->places, uint32_at(keys, at), place))
            return require(file, false, "too many of its keys collide");
        *record = (Ngram){float16_at(scales, at) / (float)model->temperature,
                          float16_at(idf, at) * float16_at(idf, at)};
        if (at < whole) {
            memcpy(record + 1, weights.bytes + at * model->classes, (size_t)model->classes);
            place += row_units;
            continue;
        }
        if (expands) {
            int8_t *row = memset(record + 1, rest.bytes[at - whole], (size_t)model->classes);
            for (int i = 0; i < sizes.bytes[at - whole]; i++, pair++)
                row[uint16_at(listed, pair) / 64] = (int8_t)listed_weight(uint16_at(listed, pair));
            place += row_units;
            continue;
        }
        Listing *listing = (Listing *)(record + 1);
        listing->rest = (int8_t)rest.bytes[at - whole];
        listing->size = sizes.bytes[at - whole];
        for (int i = 0; i < listing->size; i++) listing->listed[i] = uint16_at(listed, pair++);
        place += record_units(sizeof(Listing) + 2u * listing->size);
    }
    return true;
}
