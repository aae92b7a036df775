/* Loading the tokeniser's settings and the vocabulary. */
#include <stdlib.h>

#include "load.h"

static int compare_codes(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static bool load_shape_rules(Model *model, Container *file, Json rules) {
    Json written = json_member(rules, "codes");
    int32_t *codes = TAKE(&model->memory, int32_t, json_length(written)), count = 0;
    int32_t version = json_count(json_member(rules, "version"));
    if (!is_sound(file)) return false;
    bool is_known = version >= 1 && version <= LATEST_SHAPE_RULES;
    EACH_ITEM(item, written) {
        Bytes digits = json_raw(item);
        is_known &= digits.size == 7 || digits.size == 8;
        codes[count] = 1;
        for (size_t at = 0; is_known && at < digits.size; at++)
            if ((is_known = is_digit((uint8_t)digits.bytes[at])))
                codes[count] = 10 * codes[count] + digits.bytes[at] - '0';
        count++;
    }
    qsort(codes, (size_t)count, sizeof *codes, compare_codes);
    model->shape_rules = (ShapeRules){version, count, codes};
    return require(file, is_known, "the tokeniser's rules are unknown");
}

/* `joined` has the spellings in id order, with a space between them. */
static bool load_vocabulary(Model *model, Container *file, const Characters *plain, Text joined,
                            int32_t *tokens) {
    *tokens = 1;
    for (int32_t at = 0; at < joined.length; at++) *tokens += text_unit(joined, at) == ' ';
    table_make(&model->token_ids, &model->memory, *tokens);
    STACK_ARENA(scratch);
    for (int32_t id = 0, start = 0; id < *tokens && is_sound(file); id++) {
        int32_t end = start;
        while (end < joined.length && text_unit(joined, end) != ' ') end++;
        uint64_t hash = hash_spelling(plain, text_part(joined, start, end - start), &scratch);
        arena_clear(&scratch);
        file->scratch.failed |= scratch.failed;
        if (id > UNK)
            require(file, table_add(&model->token_ids, (uint32_t)hash, (uint32_t)id),
                    "too many of its keys collide");
        start = end + 1;
    }
    return is_sound(file);
}

bool load_text(Model *model, Container *file, const Characters *plain, int32_t *tokens) {
    Arena *scratch = &file->scratch;
    Json section = json_member(file->header, "text");
    Array utf8 = READ_ARRAY(file, "text.", "vocabulary", "U8", ANY);
    Text traditional = json_text(json_member(section, "traditional"), scratch);
    Text simplified = json_text(json_member(section, "simplified"), scratch);
    Text vocabulary = decode_utf8((Bytes){(const char *)utf8.bytes, (size_t)utf8.size}, scratch);
    model->lists[TEXTCNN_FIELDS] = json_names(json_member(section, "fields"), &model->memory);
    require(file, json_is(json_member(section, "unicode_version"), "14.0"),
            "it needs another tokeniser");
    load_shape_rules(model, file, json_member(section, "rules"));
    model->fields = MAX(model->lists[TEXTCNN_FIELDS].count, 1);
    return require(file, model->fields <= MOST_FIELDS, "it has too many fields") &&
           require(file,
                   traditional.length == simplified.length &&
                       characters_fill(&model->characters, traditional.units, simplified.units,
                                       traditional.length),
                   "its table of characters is incomplete") &&
           load_vocabulary(model, file, plain, vocabulary, tokens);
}
