/* What Python needs of the core besides textcnn.h: the steps of inference one by one, for training,
 * monitoring and export. model/textcnn/base/native.py calls these. They are not a public interface.
 *
 * Texts are UTF-32. A function that returns int32_t gives a negative textcnn_status if it fails.
 */
#include "tools.h"

#include <stdlib.h>

#include "../src/format_1.h"
#include "../src/hashing.h"
#include "../src/load.h"
#include "../src/ngrams.h"

TEXTCNN_API Model *tools_load(const uint8_t *bytes, const int64_t *size, const char **error) {
    Model *model = model_load(bytes, (size_t)*size, true, error);
    if (model) *error = model->probe_fault;
    return model;
}

/* Writes a file of format 1 anew, if `room` is enough, and gives its size. 0 comes with `error`. */
TEXTCNN_API int32_t tools_from_format_1(const uint8_t *bytes, int32_t size, char *out, int32_t room,
                                        const char **error) {
    Container file = {0};
    Bytes upgraded = {"", 0};
    if (container_open(&file, bytes, (size_t)size)) upgraded = from_format_1(&file, true);
    if (upgraded.size <= (size_t)room) memcpy(out, upgraded.bytes, upgraded.size);
    arena_clear(&file.scratch);
    *error = file.error;
    return upgraded.size > INT32_MAX ? TEXTCNN_NO_MEMORY : (int32_t)upgraded.size;
}

TEXTCNN_API int32_t tools_logits(const Model *model, const uint32_t *codes, const int32_t *lengths,
                                 int32_t count, double *logits, Signals *signals, int32_t linked) {
    STACK_ARENA(arena);
    for (int32_t at = 0; at < count; codes += lengths[at++], logits += model->classes) {
        compute_logits(model, (Text){codes, 4, lengths[at]}, &arena, logits, &signals[at]);
        arena_clear(&arena);
        if (arena.failed) return TEXTCNN_NO_MEMORY;
        if (linked) apply_link(model, logits, &signals[at]);
    }
    return TEXTCNN_OK;
}

TEXTCNN_API int32_t tools_link(const Model *model, double *values, Signals *signals,
                               int32_t count) {
    for (size_t at = 0; at < (size_t)count; at++)
        apply_link(model, values + at * (size_t)model->classes, &signals[at]);
    return TEXTCNN_OK;
}

/* Decides by thresholds and rules that no file holds yet. `facts` has the numbers of classes,
 * parents and rules, and then is_exclusive, may_be_empty and doubts_rules. `thresholds` has each
 * class's claim, each one's floor, the least familiarity and the floor for a parent. */
TEXTCNN_API int32_t tools_decide_on_trial(const int32_t *facts, int32_t *starts, int32_t *parents,
                                          int32_t *as_parent, double *thresholds, Rule *rules,
                                          const double *probabilities, const Signals *signals,
                                          int32_t count, textcnn_answer *answers, int32_t *labels,
                                          double *shown) {
    if (facts[0] > MOST_CLASSES) return TEXTCNN_BAD_ARGUMENT;
    Model *trial = calloc(1, sizeof *trial);
    if (!trial) return TEXTCNN_NO_MEMORY;
    const int32_t classes = trial->classes = facts[0];
    trial->lists[TEXTCNN_PARENTS].count = facts[1];
    trial->lists[TEXTCNN_RULES].count = facts[2];
    trial->is_exclusive = facts[3];
    trial->may_be_empty = facts[4];
    trial->out_of_scope = facts[6];
    trial->tree = (Tree){starts, parents, as_parent, facts[1] > 0};
    trial->policy = (Policy){thresholds, thresholds + classes, thresholds[2 * classes],
                             thresholds[2 * classes + 1], facts[5]};
    trial->rules = rules;
    for (size_t at = 0; at < (size_t)count; at++)
        decide(trial, probabilities + at * classes, &signals[at], &answers[at],
               labels + at * classes, shown + at * (classes + facts[1]));
    free(trial);
    return TEXTCNN_OK;
}

/* `affine` gets each class's unit, and then each one's bias. */
TEXTCNN_API int32_t tools_copy_network(const Model *model, int32_t of_words, int8_t *responses,
                                       int16_t *filter_bias, int16_t *output, double *affine) {
    const Network *network = of_words ? &model->word_network : &model->network;
    const size_t filters = (size_t)network->filters, classes = (size_t)network->classes;
    memcpy(responses, network->responses, filters * network->slabs * network->tokens);
    memcpy(filter_bias, network->filter_bias, 2 * filters * network->branches);
    memcpy(output, network->output, 2 * classes * network->features);
    memcpy(affine, network->unit, 8 * classes);
    memcpy(affine + classes, network->bias, 8 * classes);
    return TEXTCNN_OK;
}

TEXTCNN_API int32_t tools_characters(Characters *table, const uint32_t *old, const uint32_t *new,
                                     int32_t count) {
    return characters_fill(table, old, new, count) ? TEXTCNN_OK : TEXTCNN_BAD_ARGUMENT;
}

TEXTCNN_API int32_t tools_folded_size(const Characters *table, const uint32_t *codes,
                                      int32_t length) {
    int64_t size = folded_size(table, (Text){codes, 4, length});
    return size < INT32_MAX ? (int32_t)size : TEXTCNN_NO_MEMORY;
}

/* `rules` has the version and then the codes. Gives the number of folded characters. */
TEXTCNN_API int32_t tools_scan(const Characters *table, const int32_t *rules, int32_t code_count,
                               const uint32_t *codes, const int32_t *lengths, int32_t count,
                               Scans *out) {
    const ShapeRules shape_rules = {rules[0], code_count, rules + 1};
    STACK_ARENA(arena);
    int32_t size = 0, token = 0;
    out->offsets[0] = 0;
    for (int32_t text = 0; text < count; codes += lengths[text++]) {
        const Scan scan = scan_text(table, &shape_rules, (Text){codes, 4, lengths[text]}, &arena);
        for (int32_t at = 0; at < scan.count; at++, token++) {
            out->hashes[token] = scan.hashes[at];
            out->kinds[token] = scan.kinds[at];
            out->first[token] = size + scan.first[at];
            out->last[token] = size + scan.last[at];
        }
        for (int32_t at = 0; at < scan.folded.size; at++, size++) {
            out->chars[size] = scan.folded.chars[at];
            out->origins[size] = scan.folded.origins[at];
        }
        out->offsets[text + 1] = token;
        arena_clear(&arena);
    }
    return arena.failed ? TEXTCNN_NO_MEMORY : size;
}

TEXTCNN_API int32_t tools_hash_spellings(const Characters *plain, const uint32_t *codes,
                                         const int32_t *lengths, int32_t count, uint64_t *hashes) {
    STACK_ARENA(arena);
    for (int32_t at = 0; at < count; codes += lengths[at++]) {
        hashes[at] = hash_spelling(plain, (Text){codes, 4, lengths[at]}, &arena);
        arena_clear(&arena);
    }
    return arena.failed ? TEXTCNN_NO_MEMORY : TEXTCNN_OK;
}

/* With `from_first`, a text's hash starts as its first token's, as a word's does. */
TEXTCNN_API int32_t tools_text_hashes(const int64_t *offsets, const uint64_t *tokens, int32_t count,
                                      int32_t from_first, uint64_t *hashes) {
    for (int32_t text = 0; text < count; text++) {
        int64_t at = offsets[text];
        hashes[text] = from_first && at < offsets[text + 1] ? tokens[at++] : SEED;
        while (at < offsets[text + 1]) hashes[text] = extend(hashes[text], tokens[at++]);
    }
    return TEXTCNN_OK;
}

TEXTCNN_API int32_t tools_ngrams(const Scans *scans, int32_t count, int64_t *offsets,
                                 uint32_t *keys, uint8_t *kinds, int32_t *tokens) {
    offsets[0] = 0;
    for (int32_t text = 0; text < count; text++) {
        const Scan scan = scan_of(scans, text);
        const int64_t used = offsets[text];
        const Ngrams out = {keys + used, kinds + used, tokens + used};
        offsets[text + 1] = used + list_ngrams(&scan, 0, scan.count, out);
    }
    return TEXTCNN_OK;
}

TEXTCNN_API int32_t tools_segment(const Scans *scans, int32_t count, const uint32_t *keys,
                                  const uint8_t *costs, int32_t size, int64_t *offsets,
                                  int64_t *starts, int32_t *entries) {
    const Kernels *kernels = kernels_for_this_machine();
    Arena kept = {0};
    STACK_ARENA(arena);
    Lexicon lexicon;
    arena.failed = !lexicon_make(&lexicon, keys, costs, size, &kept);
    int64_t used = offsets[0] = 0;
    for (int32_t text = 0; text < count; text++) {
        const Scan scan = scan_of(scans, text);
        const Words words = segment(&lexicon, kernels, &scan, &arena);
        for (int32_t at = 0; at < words.count; at++, used++) {
            starts[used] = scans->offsets[text] + words.starts[at];
            entries[used] = words.entries[at] - 1;
        }
        offsets[text + 1] = used;
        arena_clear(&arena);
    }
    starts[used] = scans->offsets[count];
    arena_clear(&kept);
    return arena.failed ? TEXTCNN_NO_MEMORY : TEXTCNN_OK;
}

TEXTCNN_API int32_t tools_first_phrases(const Scans *phrases, const bool *equals,
                                        int32_t phrase_count, const Scans *texts, int32_t count,
                                        int32_t *found) {
    Arena arena = {0};
    PhraseTable table;
    const bool made = phrases_make(&table, phrases->offsets[phrase_count], &arena);
    for (int32_t at = 0; made && at < phrase_count; at++) {
        const Scan phrase = scan_of(phrases, at);
        phrases_add(&table, &phrase, equals[at], at);
    }
    for (int32_t at = 0; made && at < count; at++) {
        const Scan text = scan_of(texts, at);
        found[at] = (int32_t)first_phrase(&table, &text);
    }
    arena_clear(&arena);
    return made ? TEXTCNN_OK : TEXTCNN_NO_MEMORY;
}
