/* The functions of textcnn.h that take an open model. */
#include "model.h"

int32_t textcnn_count(const Model *model, textcnn_list list) {
    return (unsigned)list <= TEXTCNN_ABOUT ? model->lists[list].count : 0;
}

const uint32_t *textcnn_name(const Model *model, textcnn_list list, int32_t index,
                             int32_t *length) {
    if (index < 0 || index >= textcnn_count(model, list)) return NULL;
    *length = model->lists[list].names[index].length;
    return model->lists[list].names[index].units;
}

static bool are_texts(int32_t unit_size, const int32_t *lengths, int32_t count) {
    bool are_valid = (unit_size == 2 || unit_size == 4) && count >= 0;
    for (int32_t at = 0; at < count; at++) are_valid &= lengths[at] >= 0;
    return are_valid;
}

static int32_t finish(Arena *arena, int32_t result) {
    arena_clear(arena);
    return arena->failed ? TEXTCNN_NO_MEMORY : result;
}

int32_t textcnn_probabilities(const Model *model, const void *units, int32_t unit_size,
                              const int32_t *lengths, int32_t count, double *probabilities) {
    if (!are_texts(unit_size, lengths, count)) return TEXTCNN_BAD_ARGUMENT;
    STACK_ARENA(arena);
    Text text = {units, unit_size, 0};
    for (int32_t at = 0; at < count; at++, probabilities += model->classes) {
        text = text_part(text, text.length, lengths[at]);
        double *shown = TAKE(&arena, double, model->classes + model->lists[TEXTCNN_PARENTS].count);
        compute_logits(model, text, &arena, probabilities, NULL);
        if (arena.failed) break;
        apply_link(model, probabilities, NULL);
        if (model->tree.has_inner_classes) {
            show_probabilities(model, probabilities, shown);
            memcpy(probabilities, shown, sizeof *shown * (size_t)model->classes);
        }
        arena_clear(&arena);
    }
    return finish(&arena, TEXTCNN_OK);
}

int32_t textcnn_predict(const Model *model, const void *units, int32_t unit_size,
                        const int32_t *lengths, int32_t count, textcnn_answer *answers,
                        int32_t *labels, double *probabilities) {
    if (!are_texts(unit_size, lengths, count)) return TEXTCNN_BAD_ARGUMENT;
    STACK_ARENA(arena);
    Text text = {units, unit_size, 0};
    for (int32_t at = 0; at < count; at++) {
        Signals signals;
        text = text_part(text, text.length, lengths[at]);
        double *values = TAKE(&arena, double, model->classes);
        compute_logits(model, text, &arena, values, &signals);
        if (arena.failed) break;
        apply_link(model, values, &signals);
        decide(model, values, &signals, &answers[at], labels, probabilities);
        labels += model->classes;
        probabilities += model->classes + model->lists[TEXTCNN_PARENTS].count;
        arena_clear(&arena);
    }
    return finish(&arena, TEXTCNN_OK);
}

int32_t textcnn_remark_on(const Model *model, const void *units, int32_t unit_size, int32_t length,
                          textcnn_remark *remark) {
    if (!are_texts(unit_size, &length, 1)) return TEXTCNN_BAD_ARGUMENT;
    STACK_ARENA(arena);
    Signals signals;
    textcnn_answer answer;
    int32_t *labels = TAKE(&arena, int32_t, model->classes);
    double *values = TAKE(&arena, double, model->classes);
    double *shown = TAKE(&arena, double, model->classes + model->lists[TEXTCNN_PARENTS].count);
    compute_logits(model, (Text){units, unit_size, length}, &arena, values, &signals);
    if (arena.failed) return finish(&arena, 0);
    apply_link(model, values, &signals);
    decide(model, values, &signals, &answer, labels, shown);
    *remark = remark_on(model, &answer, labels, values, shown);
    return finish(&arena, TEXTCNN_OK);
}

int32_t textcnn_explain(const Model *model, const void *units, int32_t unit_size, int32_t length,
                        int32_t label, textcnn_method method, textcnn_explanation *explanation,
                        textcnn_span *spans) {
    if (!are_texts(unit_size, &length, 1) || label < -1 || label >= model->classes ||
        (unsigned)method > TEXTCNN_GRADCAM)
        return TEXTCNN_BAD_ARGUMENT;
    STACK_ARENA(arena);
    const Text text = {units, unit_size, length};
    double *values = TAKE(&arena, double, model->classes);
    double *shown = TAKE(&arena, double, model->classes + model->lists[TEXTCNN_PARENTS].count);
    compute_logits(model, text, &arena, values, NULL);
    if (arena.failed) return finish(&arena, 0);
    if (label < 0) label = most_probable(values, model->classes);
    explanation->logit = values[label];
    apply_link(model, values, NULL);
    show_probabilities(model, values, shown);
    explanation->probability = shown[label];
    explanation->baseline = model->network.bias[label];
    if (model->word_network.tokens) explanation->baseline += model->word_network.bias[label];
    arena_clear(&arena);
    return finish(&arena, find_spans(model, text, label, method, &arena, spans));
}

int32_t textcnn_tokenize(const Model *model, const void *units, int32_t unit_size, int32_t length,
                         textcnn_token *tokens, int32_t room) {
    if (!are_texts(unit_size, &length, 1)) return TEXTCNN_BAD_ARGUMENT;
    STACK_ARENA(arena);
    const Text text = {units, unit_size, length};
    const Scan scan = scan_text(&model->characters, &model->shape_rules, text, &arena);
    for (int32_t at = 0; at < MIN(scan.count, room); at++)
        tokens[at] = (textcnn_token){token_start(&scan, at), token_end(&scan, text, at),
                                     (int32_t)(scan.hashes[at] & INT32_MAX)};
    return finish(&arena, scan.count);
}
