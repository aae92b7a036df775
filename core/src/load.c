/* Opening a model file. docs/model-file.md describes the formats. */
#include <stdlib.h>

#include "format_1.h"
#include "load.h"

static Names own_names(Model *model, const char *const *words, int32_t count) {
    Names list = {0, TAKE(&model->memory, Text, count)};
    for (; list.names && list.count < count; list.count++) {
        Bytes word = {words[list.count], strlen(words[list.count])};
        list.names[list.count] = decode_utf8(word, &model->memory);
    }
    return list;
}

static void name_reasons_and_version(Model *model, Container *file) {
    static const char *const reasons[] = {
        "",
        "empty",
        "no_known_token",
        "out_of_scope",
        "several_classes",
        "low_confidence",
        "rule",
        "unsure_leaf",
    };
    char version[17] = {0};
    memcpy(version, json_raw(json_member(file->header, "checksum")).bytes, 16);
    const char *const about[] = {version, model->is_exclusive ? "single" : "multi"};
    model->lists[TEXTCNN_REASONS] = own_names(model, reasons, LENGTH(reasons));
    model->lists[TEXTCNN_ABOUT] = own_names(model, about, LENGTH(about));
}

static bool load_words(Model *model, Container *file) {
    Json section = json_member(file->header, "words");
    if (json_is_null(section))
        return lexicon_make(&model->lexicon, NULL, NULL, 0, &model->memory) || is_sound(file);
    Json network = json_member(section, "network");
    Array keys = READ_ARRAY(file, "words.", "keys", "U32", ANY);
    Array costs = READ_ARRAY(file, "words.", "costs", "U8", keys.size);
    Array ids = READ_ARRAY(file, "words.", "ids", "U16", json_is_null(network) ? 0 : keys.size);
    if (!is_sound(file)) return false;
    bool made = lexicon_make(&model->lexicon, keys.bytes, costs.bytes, keys.size, &model->memory);
    if (!is_sound(file) || !require(file, made, "too many of its keys collide")) return false;
    if (json_is_null(network)) return true;
    model->lexicon.ids = TAKE(&model->memory, int32_t, keys.size + 1);
    if (!load_network(model, file, "words.network.", json_member(network, "widths"), ANY,
                      &model->word_network))
        return false;
    model->lexicon.ids[0] = UNK;
    for (int32_t at = 0; at < ids.size; at++) {
        model->lexicon.ids[at + 1] = uint16_at(ids, at);
        if (uint16_at(ids, at) >= model->word_network.tokens)
            return require(file, false, "the shapes of its parts disagree");
    }
    return true;
}

static bool load_parts(Model *model, Container *file) {
    Json header = file->header;
    Json widths = json_member(json_member(header, "network"), "widths");
    model->temperature =
        json_number(json_member(json_member(header, "calibration"), "temperature"));
    Characters *plain = TAKE(&file->scratch, Characters, 1);
    int32_t tokens = 0;
    if (!require(file, model->temperature > 1e-6 && model->temperature < 1e6,
                 "the temperature is not positive, or is out of range"))
        return false;
    characters_fill(plain, NULL, NULL, 0);
    if (!load_text(model, file, plain, &tokens) || !load_labels(model, file)) return false;
    name_reasons_and_version(model, file);
    return load_tree(model, file) && load_policy(model, file) &&
           load_network(model, file, "network.", widths, tokens, &model->network) &&
           load_ngrams(model, file) && load_words(model, file) && replay_probes(model, file, plain);
}

Model *model_load(const uint8_t *bytes, size_t size, bool checks_sum, const char **error) {
    Model *model = calloc(1, sizeof *model);
    Container file = {.scratch.failed = !model, .kept = model ? &model->memory : NULL};
    if (container_open(&file, bytes, size) && file.format == 1) {
        const Bytes upgraded = from_format_1(&file, checks_sum);
        container_open(&file, (const uint8_t *)upgraded.bytes, upgraded.size);
    } else if (checks_sum && !file.error) {
        require(&file, checksum_matches(&file), "its checksum does not match");
    }
    if (!file.error) {
        model->kernels = kernels_for_this_machine();
        load_parts(model, &file);
    }
    arena_clear(&file.scratch);
    *error = file.error;
    if (!file.error) return model;
    textcnn_close(model);
    return NULL;
}

Model *textcnn_open(const uint8_t *bytes, size_t size, const char **error) {
    Model *model = model_load(bytes, size, true, error);
    if (!model || !model->probe_fault) return model;
    *error = model->probe_fault;
    textcnn_close(model);
    return NULL;
}

void textcnn_close(Model *model) {
    if (model) arena_clear(&model->memory);
    free(model);
}
