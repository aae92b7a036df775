/* From a text to its logits: the CNN, the word network and the n-gram head, added up.
 *
 * Each field is pooled alone, and has its own part of the output layer. With several fields, the
 * n-gram head sees each n-gram twice: among those of all fields, and under another key among those
 * of its own. Each of these views is scaled alone, so a long field does not drown a short one.
 */
#include "hashing.h"
#include "ngram_head.h"

enum { FIELD_SEPARATOR = 0x1F };

Text next_field(Text *rest, bool is_last) {
    int32_t end = is_last ? rest->length : 0;
    while (end < rest->length && text_unit(*rest, end) != FIELD_SEPARATOR) end++;
    const int32_t next = MIN(end + 1, rest->length);
    Text field = text_part(*rest, 0, end);
    *rest = text_part(*rest, next, rest->length - next);
    return field;
}

static int32_t *padded_ids(const Network *network, int32_t count, Arena *arena) {
    int32_t *ids = ZEROS(arena, int32_t, count + 2 * network->margin);
    return ids ? ids + network->margin : NULL;
}

/* The rows are asked for now, so that they arrive while the n-grams are being looked up. */
ALWAYS_INLINE void prefetch_rows(const Network *network, const int32_t *ids, int32_t count) {
    const size_t stride = (size_t)network->slabs * (size_t)network->filters;
    for (int32_t at = 0; at < MIN(count, 64); at++)
        for (size_t line = 0; line < MIN(stride, 1024u); line += 64)
            __builtin_prefetch(network->responses + (size_t)ids[at] * stride + line);
}

int32_t *token_ids(const Model *model, const Scan *scan, Arena *arena) {
    int32_t *ids = padded_ids(&model->network, scan->count, arena);
    if (!ids) return NULL;
    for (int32_t at = 0; at < scan->count; at++) ((uint32_t *)ids)[at] = (uint32_t)scan->hashes[at];
    model->kernels->find(&model->token_ids, (uint32_t *)ids, scan->count, 0, (uint32_t *)ids);
    for (int32_t at = 0; at < scan->count; at++) ids[at] = MAX(ids[at], UNK);
    return ids;
}

int32_t *word_ids(const Model *model, Words words, Arena *arena) {
    int32_t *ids = padded_ids(&model->word_network, words.count, arena);
    for (int32_t at = 0; ids && at < words.count; at++)
        ids[at] = model->lexicon.ids[words.entries[at]];
    return ids;
}

typedef struct {
    Scan scan;
    int32_t *ids;
    uint8_t *in_known_word; /* for each token; NULL without a word network */
} Field;

static void pool_words(const Model *model, Field *field, Arena *arena, int16_t *pooled) {
    Words words = segment(&model->lexicon, model->kernels, &field->scan, arena);
    int32_t *ids = word_ids(model, words, arena);
    field->in_known_word = TAKE(arena, uint8_t, field->scan.count);
    if (arena->failed) return;
    prefetch_rows(&model->word_network, ids, words.count);
    for (int32_t word = 0; word < words.count; word++)
        for (int32_t at = words.starts[word]; at < words.starts[word + 1]; at++)
            field->in_known_word[at] = ids[word] != UNK;
    model->kernels->pool(&model->word_network, ids, words.count, pooled);
}

/* Gives the number of tokens that no head knows. */
static int32_t tally_field(const Model *model, const Field *field, uint32_t salt, Tally *tally) {
    const NgramHead *head = &model->ngrams;
    uint32_t places[MOST_NGRAMS(TOKENS_AT_ONCE)];
    int32_t unknown = 0;
    for (int32_t begin = 0; begin < field->scan.count; begin += TOKENS_AT_ONCE) {
        const int32_t stop = MIN(begin + TOKENS_AT_ONCE, field->scan.count);
        const int32_t count = list_ngrams(&field->scan, begin, stop, (Ngrams){places, NULL, NULL});
        for (int32_t at = 0; at < count; at++)
            __builtin_prefetch(table_bucket(&head->places, places[at] ^ salt));
        model->kernels->find(&head->places, places, count, salt, places);
        for (int32_t at = begin; at < stop; at++)
            if ((field->ids[at] == UNK) & !places[at - begin])
                unknown += !field->in_known_word || !field->in_known_word[at];
        tally_add(tally, head, places, count);
    }
    return unknown;
}

Scan compute_logits(const Model *model, Text text, Arena *arena, double *logits, Signals *signals) {
    const Network *network = &model->network, *of_words = &model->word_network;
    Field *fields = TAKE(arena, Field, model->fields);
    int16_t *pooled = TAKE(arena, int16_t, network->features + of_words->features);
    int64_t tokens = 0, unknown = 0;
    uint32_t rule = UINT32_MAX;
    for (int32_t at = 0; at < model->fields && !arena->failed; at++) {
        Field *field = &fields[at];
        Text part = next_field(&text, at == model->fields - 1);
        field->scan = scan_text(&model->characters, &model->shape_rules, part, arena);
        field->ids = token_ids(model, &field->scan, arena);
        field->in_known_word = NULL;
        prefetch_rows(network, field->ids, field->ids ? field->scan.count : 0);
        tokens += field->scan.count;
        const uint32_t matched = signals ? first_phrase(&model->rule_phrases, &field->scan) : rule;
        rule = MIN(rule, matched);
        if (of_words->tokens)
            pool_words(model, field, arena,
                       pooled + network->features + at * of_words->branches * of_words->filters);
    }
    Tally all = tally_start(&model->ngrams, tokens, model->fields, arena);
    if (arena->failed) return (Scan){0};
    memset(logits, 0, sizeof *logits * (size_t)model->classes);
    for (int32_t at = 0; at < model->fields; at++) {
        const Field *field = &fields[at];
        unknown += tally_field(model, field, 0, &all);
        model->kernels->pool(network, field->ids, field->scan.count,
                             pooled + at * network->branches * network->filters);
        if (!model->lists[TEXTCNN_FIELDS].count) continue;
        Tally of_field = tally_start(&model->ngrams, field->scan.count, 1, arena);
        if (arena->failed) return (Scan){0};
        tally_field(model, field, field_salt(at), &of_field);
        add_ngram_logits(model, &of_field, arena, logits);
    }
    model->kernels->add_output(network, pooled, logits);
    if (of_words->tokens) model->kernels->add_output(of_words, pooled + network->features, logits);
    add_ngram_logits(model, &all, arena, logits);
    if (signals)
        *signals = (Signals){(double)tokens, (double)unknown, 0, rule == UINT32_MAX ? -1. : rule};
    return fields[0].scan;
}
