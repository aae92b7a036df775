/* Sharing a logit among the tokens of a text. */
#include "hashing.h"
#include "ngram_head.h"

/* One network reading one field. */
typedef struct {
    const Network *network;
    const int32_t *ids;
    int32_t length;
    const int16_t *weights; /* the label's, for this field */
    double unit;
} Reading;

static Reading reading_of(const Network *network, const int32_t *ids, int32_t length, int32_t label,
                          int32_t field) {
    const int32_t first = label * network->features + field * network->branches * network->filters;
    return (Reading){network, ids, length, network->output + first, network->unit[label]};
}

static const int8_t *response(Reading reading, int32_t at, int32_t slab) {
    const Network *network = reading.network;
    return network->responses + (reading.ids[at] * network->slabs + slab) * network->filters;
}

/* The responses of a block of filters to the window at `start`. */
ALWAYS_INLINE void sum_window(Reading reading, int32_t slab, int32_t width, int32_t block,
                              int32_t start, int16_t *restrict totals) {
    memset(totals, 0, sizeof *totals * FILTER_BLOCK);
    for (int32_t part = 0; part < width; part++) {
        const int8_t *row = response(reading, start + part, slab + part) + block;
        for (int f = 0; f < FILTER_BLOCK; f++) totals[f] = (int16_t)(totals[f] + row[f]);
    }
}

/* Shares each filter's part of the logit among its winning window's tokens, as they drove it. */
static void add_exact_block(Reading reading, int32_t branch, int32_t slab, int32_t block,
                            double *scores) {
    const int32_t width = reading.network->widths[branch];
    const int32_t first = branch * reading.network->filters + block;
    int16_t totals[FILTER_BLOCK], best[FILTER_BLOCK];
    int32_t winners[FILTER_BLOCK] = {0};
    for (int f = 0; f < FILTER_BLOCK; f++) best[f] = NO_WINDOW;
    for (int32_t start = 1 - width; start < reading.length; start++) {
        sum_window(reading, slab, width, block, start, totals);
        for (int f = 0; f < FILTER_BLOCK; f++) {
            winners[f] = totals[f] > best[f] ? start : winners[f];
            best[f] = MAX(totals[f], best[f]);
        }
    }
    for (int f = 0; f < FILTER_BLOCK; f++) {
        const int32_t pooled = best[f] + reading.network->filter_bias[first + f],
                      start = winners[f];
        if (pooled <= 0) continue;
        const int32_t low = MAX(start, 0), high = MIN(start + width, reading.length);
        double drives[WIDEST], drive = 0;
        for (int32_t at = low; at < high; at++) {
            const int8_t of_token = response(reading, at, slab + at - start)[block + f];
            drive += drives[at - low] = MAX(of_token, 0) + 0.01;
        }
        const double score = (double)pooled * reading.weights[first + f] * (reading.unit / drive);
        for (int32_t at = low; at < high; at++) scores[at] += score * drives[at - low];
    }
}

/* Grad-CAM on a branch's feature map, with each window's heat spread over its tokens. Max-pooling
 * passes one gradient a filter, so its mean is the output weight divided by the number of windows.
 */
static void add_gradcam_branch(Reading reading, int32_t branch, int32_t slab, double *scores) {
    const Network *network = reading.network;
    const int32_t width = network->widths[branch], windows = reading.length + width - 1;
    int16_t totals[FILTER_BLOCK];
    for (int32_t start = 1 - width; start < reading.length; start++) {
        int64_t heat = 0;
        for (int32_t block = 0; block < network->filters; block += FILTER_BLOCK) {
            const int32_t first = branch * network->filters + block;
            sum_window(reading, slab, width, block, start, totals);
            for (int f = 0; f < FILTER_BLOCK; f++)
                heat += MAX(totals[f] + network->filter_bias[first + f], 0) *
                        reading.weights[first + f];
        }
        for (int32_t at = MAX(start, 0); heat > 0 && at < MIN(start + width, reading.length); at++)
            scores[at] += (double)heat * reading.unit / windows / width;
    }
}

static void add_network_scores(Reading reading, textcnn_method method, double *scores) {
    const Network *network = reading.network;
    for (int32_t branch = 0, slab = 0; reading.length && branch < network->branches; branch++) {
        if (method == TEXTCNN_GRADCAM) add_gradcam_branch(reading, branch, slab, scores);
        else
            for (int32_t block = 0; block < network->filters; block += FILTER_BLOCK)
                add_exact_block(reading, branch, slab, block, scores);
        slab += network->widths[branch];
    }
}

/* The word network's part goes to the first token of each word. No phrase parts a word. */
static void add_word_scores(const Model *model, Words words, int32_t label, int32_t field,
                            Arena *arena, double *scores) {
    const int32_t *ids = word_ids(model, words, arena);
    double *of_words = ZEROS(arena, double, words.count);
    if (arena->failed) return;
    add_network_scores(reading_of(&model->word_network, ids, words.count, label, field),
                       TEXTCNN_EXACT, of_words);
    for (int32_t at = 0; at < words.count; at++) scores[words.starts[at]] += of_words[at];
}

typedef struct {
    Text text;
    Scan scan;
    double *scores;
} Field;

/* Without `length`, it adds a field's n-grams to the tally. With it, it shares out what each adds
 * between its first and its last token. The edge of the text is no token. */
static void visit_ngrams(const Model *model, const Field *field, uint32_t salt, Tally *tally,
                         int32_t label, double length) {
    enum { MOST = MOST_NGRAMS(TOKENS_AT_ONCE) };
    uint32_t places[MOST];
    uint8_t kinds[MOST];
    int32_t firsts[MOST];
    const int32_t tokens = field->scan.count;
    for (int32_t begin = 0; begin < tokens; begin += TOKENS_AT_ONCE) {
        const int32_t count = list_ngrams(&field->scan, begin, MIN(begin + TOKENS_AT_ONCE, tokens),
                                          (Ngrams){places, kinds, firsts});
        model->kernels->find(&model->ngrams.places, places, count, salt, places);
        if (!length) tally_add(tally, &model->ngrams, places, count);
        for (int32_t at = 0; length && at < count; at++) {
            if (!places[at]) continue;
            const int32_t left = firsts[at], right = left + (kinds[at] == AFFIX ? 0 : kinds[at]);
            const double half =
                occurrence_weight(&model->ngrams, tally, places[at], label) / (2 * length);
            field->scores[left < 0 ? MIN(right, tokens - 1) : left] += half;
            field->scores[right < tokens ? right : MAX(left, 0)] += half;
        }
    }
}

static void add_ngram_scores(const Model *model, const Field *fields, int32_t count, uint32_t salt,
                             int32_t label, Arena *arena) {
    int64_t tokens = 0;
    for (int32_t at = 0; at < count; at++) tokens += fields[at].scan.count;
    Tally tally = tally_start(&model->ngrams, tokens, count, arena);
    if (arena->failed) return;
    for (int32_t at = 0; at < count; at++) visit_ngrams(model, &fields[at], salt, &tally, label, 0);
    const double length = tally_length(&model->ngrams, &tally);
    for (int32_t at = 0; length > 0 && at < count; at++)
        visit_ngrams(model, &fields[at], salt, &tally, label, length);
}

int32_t find_spans(const Model *model, Text text, int32_t label, textcnn_method method,
                   Arena *arena, textcnn_span *spans) {
    Field *fields = TAKE(arena, Field, model->fields);
    for (int32_t at = 0; at < model->fields && !arena->failed; at++) {
        fields[at].text = next_field(&text, at == model->fields - 1);
        fields[at].scan =
            scan_text(&model->characters, &model->shape_rules, fields[at].text, arena);
        fields[at].scores = ZEROS(arena, double, fields[at].scan.count);
    }
    const bool is_exact = method == TEXTCNN_EXACT;
    if (is_exact && !arena->failed) add_ngram_scores(model, fields, model->fields, 0, label, arena);
    int32_t count = 0;
    for (int32_t at = 0; at < model->fields && !arena->failed; at++) {
        const Field *field = &fields[at];
        const Words words = segment(&model->lexicon, model->kernels, &field->scan, arena);
        const int32_t *ids = token_ids(model, &field->scan, arena);
        if (arena->failed) break;
        add_network_scores(reading_of(&model->network, ids, field->scan.count, label, at), method,
                           field->scores);
        if (is_exact && model->lists[TEXTCNN_FIELDS].count)
            add_ngram_scores(model, field, 1, field_salt(at), label, arena);
        if (is_exact && model->word_network.tokens)
            add_word_scores(model, words, label, at, arena, field->scores);
        int32_t added = join_phrases(model, field->text, &field->scan, words, field->scores, arena,
                                     spans + count);
        while (added--) spans[count++].field = at;
    }
    return count;
}
