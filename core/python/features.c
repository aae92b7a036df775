/* What monitoring measures of a text's tokens. traffic/features.py says what it all means. */
#include "../src/ngrams.h"
#include "tools.h"

enum { EDGE_TOKENS = 2, MOST_SCRIPTS = 16 };

/* The model file's filter has two bits for each key. */
ALWAYS_INLINE uint32_t filter_bit(uint32_t key, int which, uint32_t bits) {
    return (which ? (uint32_t)(key * UINT64_C(0x9E3779B97F4A7C15) >> 32) : key) % bits;
}

ALWAYS_INLINE bool is_in_filter(const uint8_t *filter, int32_t size, uint32_t key) {
    const uint32_t bits = 8u * (uint32_t)size;
    const uint32_t first = filter_bit(key, 0, bits), second = filter_bit(key, 1, bits);
    return filter[first / 8] >> first % 8 & filter[second / 8] >> second % 8 & 1;
}

TEXTCNN_API int32_t tools_add_to_filter(uint8_t *filter, int32_t size, const uint32_t *keys,
                                        int32_t count) {
    for (int64_t at = 0; at < 2 * (int64_t)count; at++) {
        const uint32_t bit = filter_bit(keys[at / 2], at % 2, 8u * (uint32_t)size);
        filter[bit / 8] |= (uint8_t)(1 << bit % 8);
    }
    return TEXTCNN_OK;
}

TEXTCNN_API int32_t tools_find_in_filter(const uint8_t *filter, int32_t size, const uint32_t *keys,
                                         int32_t count, bool *found) {
    if (size <= 0) return TEXTCNN_BAD_ARGUMENT;
    for (int32_t at = 0; at < count; at++) found[at] = is_in_filter(filter, size, keys[at]);
    return TEXTCNN_OK;
}

/* `script_of` has the script of each code point, and its last entry stands for all later ones. */
static int32_t main_script(const Scan *scan, const uint8_t *script_of, uint32_t last_code) {
    int32_t counts[MOST_SCRIPTS] = {0}, main = 0;
    for (int32_t at = 0; at < scan->count; at++) {
        const uint32_t code = scan->folded.chars[scan->first[at]] & CODE_MASK;
        counts[script_of[MIN(code, last_code)]] +=
            scan->kinds[at] == LETTER || scan->kinds[at] == UNSPACED;
    }
    for (int32_t at = 1; at < MOST_SCRIPTS; at++) main = counts[at] > counts[main] ? at : main;
    return main;
}

TEXTCNN_API int32_t tools_main_scripts(const Scans *scans, int32_t count, const uint8_t *script_of,
                                       int32_t size, int32_t *scripts) {
    for (int32_t text = 0; text < count; text++) {
        const Scan scan = scan_of(scans, text);
        scripts[text] = main_script(&scan, script_of, (uint32_t)size - 1);
    }
    return TEXTCNN_OK;
}

/* 0 for a text too short to have anything besides its edge. */
static int32_t edge_hash(const Scan *scan, int32_t start) {
    if (scan->count <= EDGE_TOKENS) return 0;
    return (int32_t)((scan->hashes[start] + 3 * scan->hashes[start + 1]) % 65535 + 1);
}

/* What is the same for all texts. `marks` has a number for each character of the first plane. */
typedef struct {
    const uint8_t *filter, *script_of, *marks;
    intptr_t filter_size, script_size;
} Tables;

typedef struct {
    int32_t characters, tokens, script, damage, opening, closing, predicted;
} Counts;

typedef struct {
    float oov_rate, unseen_bigram_rate, confidence;
} Shares;

typedef struct {
    int32_t suspicion, has_shape;
} Signs;

static int32_t stripped_length(const uint32_t *codes, int32_t end) {
    int32_t start = 0;
    while (start < end && is_space(codes[start])) start++;
    while (start < end && is_space(codes[end - 1])) end--;
    return end - start;
}

static float share_unseen(const Tables *tables, const Scan *scan, uint32_t *pairs) {
    const int32_t count = list_pairs(scan, pairs);
    int32_t unseen = 0;
    for (int32_t at = 0; at < count; at++)
        unseen += !is_in_filter(tables->filter, (int32_t)tables->filter_size, pairs[at]);
    return (float)((double)unseen / MAX(count, 1));
}

static Signs signs_in(const Tables *tables, const Scan *scan, Text text) {
    Signs signs = {0};
    for (int32_t at = 0; at < scan->count; at++) signs.has_shape |= scan->kinds[at] >= PHONE;
    for (int32_t at = 0; at < text.length; at++)
        signs.suspicion += tables->marks[MIN(text_unit(text, at), 0xFFFFu)];
    return signs;
}

/* With `answers`, it answers each text too, and `probabilities` and `signals` are outputs. */
TEXTCNN_API int32_t tools_measure(const Model *model, const Tables *tables, const uint32_t *codes,
                                  const int32_t *lengths, int32_t count, double *probabilities,
                                  Signals *signals, double *answers, Counts *counts, Shares *shares,
                                  Signs *signs) {
    if (tables->filter_size <= 0) return TEXTCNN_BAD_ARGUMENT;
    STACK_ARENA(arena);
    for (int32_t at = 0; at < count; codes += lengths[at++], probabilities += model->classes) {
        const Text text = {codes, 4, lengths[at]};
        arena_clear(&arena);
        Scan scan;
        if (answers) scan = compute_logits(model, text, &arena, probabilities, &signals[at]);
        if (!answers || model->fields > 1)
            scan = scan_text(&model->characters, &model->shape_rules, text, &arena);
        uint32_t *pairs = TAKE(&arena, uint32_t, scan.count + 1);
        if (arena.failed) break;
        if (answers) {
            apply_link(model, probabilities, &signals[at]);
            answers = put_answer(model, probabilities, &signals[at], answers);
        }
        const double tokens = signals[at].tokens, unknown = signals[at].unknown_tokens;
        const int32_t likeliest = most_probable(probabilities, model->classes);
        counts[at] = (Counts){
            .characters = stripped_length(codes, text.length),
            .tokens = (int32_t)tokens,
            .script = main_script(&scan, tables->script_of, (uint32_t)tables->script_size - 1),
            .opening = edge_hash(&scan, 0),
            .closing = edge_hash(&scan, scan.count - EDGE_TOKENS),
            .predicted = unknown < tokens ? likeliest : -1,
        };
        shares[at] = (Shares){(float)(unknown / MAX(tokens, 1.)),
                              share_unseen(tables, &scan, pairs), (float)probabilities[likeliest]};
        signs[at] = signs_in(tables, &scan, text);
    }
    arena_clear(&arena);
    return arena.failed ? TEXTCNN_NO_MEMORY : TEXTCNN_OK;
}
