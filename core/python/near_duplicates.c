/* Finding rows that are the same template with other values filled in, for text/likeness.py. */
#include <stdlib.h>

#include "../src/hashing.h"
#include "tools.h"

static const double similarity = 0.7; /* Jaccard, over a template's tokens and token pairs */
enum { BANDS = 24, BAND_SIZE = 4 }; /* MinHash then proposes a pair at 0.7 with probability 0.998 */
enum { NEIGHBOURS = 4 };            /* earlier rows of a bucket that a row is compared with */
enum { SKETCH_BYTES = 16 };
enum { VALUE = 1 }; /* stands for the hash of any value */

/* Whether the tokens hold a number, an address or a path, which two slashes make. */
static bool is_value(const Scan *scan, int32_t start, int32_t end) {
    int32_t weight = 0;
    for (int32_t at = scan->first[start]; at < scan->last[end - 1]; at++) {
        const uint32_t folded = scan->folded.chars[at];
        weight += 2 * (kind_of(folded) == DIGIT) + is_one_of(folded & CODE_MASK, "/\\");
    }
    for (int32_t at = start; at < end; at++) weight += 2 * (scan->kinds[at] >= PHONE);
    return weight >= 2;
}

/* Gives the new number of tokens. */
static int32_t append_tokens(const Scan *scan, int32_t start, int32_t end, bool keeps_symbols,
                             uint64_t *tokens, int32_t used) {
    for (int32_t at = start; at < end; at++)
        if (keeps_symbols || scan->kinds[at] != SYMBOL) tokens[used++] = scan->hashes[at];
    return used;
}

static int32_t write_template(const Scan *scan, bool keeps_symbols, uint64_t *tokens) {
    int32_t used = 0, words = 0;
    for (int32_t start = 0, end; start < scan->count; start = end) {
        end = start + 1;
        while (end < scan->count && scan->last[end - 1] == scan->first[end] &&
               scan->kinds[end] != UNSPACED && scan->kinds[start] != UNSPACED)
            end++;
        if (is_value(scan, start, end)) {
            if (!used || tokens[used - 1] != VALUE) tokens[used++] = VALUE;
            continue;
        }
        used = append_tokens(scan, start, end, keeps_symbols, tokens, used);
        for (int32_t at = start; at < end; at++)
            words += scan->kinds[at] == LETTER || scan->kinds[at] == UNSPACED;
    }
    if (words) return used;
    /* A bare code is no template, and a text of only symbols is told by them. */
    used = append_tokens(scan, 0, scan->count, keeps_symbols, tokens, 0);
    return used ? used : append_tokens(scan, 0, scan->count, true, tokens, 0);
}

/* Each text's tokens, with every run that holds a value made one. */
TEXTCNN_API int32_t tools_templates(const Scans *scans, int32_t count, int32_t keeps_symbols,
                                    int64_t *offsets, uint64_t *tokens) {
    offsets[0] = 0;
    for (int32_t text = 0; text < count; text++) {
        const Scan scan = scan_of(scans, text);
        offsets[text + 1] =
            offsets[text] + write_template(&scan, keeps_symbols, tokens + offsets[text]);
    }
    return TEXTCNN_OK;
}

typedef struct {
    uint64_t *features; /* sorted and distinct */
    int32_t size, parent;
} Row;

typedef struct {
    uint64_t bucket; /* first, so that it sorts as a hash does */
    int32_t row;
} Member;

static int by_hash(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static int by_bucket(const void *a, const void *b) {
    return by_hash(a, b) ? by_hash(a, b) : ((const Member *)a)->row - ((const Member *)b)->row;
}

static int32_t list_features(const uint64_t *tokens, int32_t count, uint64_t *features) {
    int32_t size = 0, distinct = 0;
    for (int32_t at = 0; at < count; at++) {
        features[size++] = tokens[at];
        if (at) features[size++] = extend(extend(SEED, tokens[at - 1]), tokens[at]);
    }
    qsort(features, (size_t)size, sizeof *features, by_hash);
    for (int32_t at = 0; at < size; at++)
        if (!at || features[at] != features[distinct - 1]) features[distinct++] = features[at];
    return distinct;
}

/* Two rows have the same one with a probability that equals their Jaccard similarity. */
static uint64_t least_hash(const Row *row, uint64_t function) {
    uint64_t least = UINT64_MAX;
    for (int32_t at = 0; at < row->size; at++)
        least = MIN(least, extend(row->features[at], function));
    return least;
}

static uint64_t bucket_of(const Row *row, uint64_t band) {
    uint64_t state = SEED;
    for (uint64_t function = band * BAND_SIZE; function < (band + 1) * BAND_SIZE; function++)
        state = extend(state, least_hash(row, function));
    return state;
}

static double jaccard(const Row *a, const Row *b) {
    int32_t shared = 0;
    for (int32_t i = 0, j = 0; i < a->size && j < b->size;) {
        const uint64_t left = a->features[i], right = b->features[j];
        shared += left == right;
        i += left <= right;
        j += right <= left;
    }
    return (double)shared / MAX(a->size + b->size - shared, 1);
}

static int32_t root_of(Row *rows, int32_t row) {
    for (; rows[row].parent != row; row = rows[row].parent)
        rows[row].parent = rows[rows[row].parent].parent;
    return row;
}

static void join_band(Row *rows, Member *members, int32_t count, uint64_t band) {
    for (int32_t at = 0; at < count; at++) members[at] = (Member){bucket_of(&rows[at], band), at};
    qsort(members, (size_t)count, sizeof *members, by_bucket);
    for (int32_t at = 0; at < count; at++) {
        for (int32_t earlier = MAX(at - NEIGHBOURS, 0); earlier < at; earlier++) {
            if (members[earlier].bucket != members[at].bucket) continue;
            const int32_t one = members[earlier].row, other = members[at].row;
            const int32_t a = root_of(rows, one), b = root_of(rows, other);
            if (a != b && jaccard(&rows[one], &rows[other]) >= similarity)
                rows[MAX(a, b)].parent = MIN(a, b);
        }
    }
}

/* For each of `texts`, the position of the first one that a chain of likeness reaches. */
TEXTCNN_API int32_t tools_join_similar(const int64_t *offsets, const uint64_t *tokens,
                                       const int64_t *texts, int32_t count, int32_t *roots) {
    Arena arena = {0};
    int64_t total = 0;
    for (int32_t at = 0; at < count; at++) total += offsets[texts[at] + 1] - offsets[texts[at]];
    uint64_t *features = TAKE(&arena, uint64_t, 2 * total);
    Row *rows = TAKE(&arena, Row, count);
    Member *members = TAKE(&arena, Member, count);
    if (!arena.failed) {
        for (int32_t at = 0; at < count; features += rows[at++].size) {
            const int64_t start = offsets[texts[at]], size = offsets[texts[at] + 1] - start;
            rows[at] = (Row){features, list_features(tokens + start, (int32_t)size, features), at};
        }
        for (uint64_t band = 0; band < BANDS; band++) join_band(rows, members, count, band);
        for (int32_t at = 0; at < count; at++) roots[at] = root_of(rows, at);
    }
    arena_clear(&arena);
    return arena.failed ? TEXTCNN_NO_MEMORY : TEXTCNN_OK;
}

/* A sketch has one bit of each of SKETCH_BYTES * 8 least hashes. The format depends on it. */
TEXTCNN_API int32_t tools_sketch(const int64_t *offsets, const uint64_t *tokens, int32_t count,
                                 uint8_t *sketches) {
    Arena arena = {0};
    int64_t longest = 0;
    for (int32_t at = 0; at < count; at++) longest = MAX(longest, offsets[at + 1] - offsets[at]);
    Row row = {TAKE(&arena, uint64_t, 2 * longest), 0, 0};
    memset(sketches, 0, (size_t)count * SKETCH_BYTES);
    for (int64_t at = 0; at < count && !arena.failed; at++) {
        const int32_t size = (int32_t)(offsets[at + 1] - offsets[at]);
        row.size = list_features(tokens + offsets[at], size, row.features);
        for (int bit = 0; bit < 8 * SKETCH_BYTES; bit++)
            sketches[at * SKETCH_BYTES + bit / 8] |= (least_hash(&row, bit) & 1) << bit % 8;
    }
    arena_clear(&arena);
    return arena.failed ? TEXTCNN_NO_MEMORY : TEXTCNN_OK;
}

static int differing_bits(const uint8_t *a, const uint8_t *b) {
    uint64_t left[2], right[2];
    memcpy(left, a, SKETCH_BYTES);
    memcpy(right, b, SKETCH_BYTES);
    return __builtin_popcountll(left[0] ^ right[0]) + __builtin_popcountll(left[1] ^ right[1]);
}

/* Sets `found` for each asked sketch that is within `distance` bits of a stored one that has the
 * same byte at `place`. `stored` is sorted by that byte, whose value v begins at `starts[v]`. */
TEXTCNN_API int32_t tools_find_sketches(const uint8_t *stored, const int64_t *starts, int32_t place,
                                        const uint8_t *asked, int32_t count, int32_t distance,
                                        bool *found) {
    for (int64_t at = 0; at < count; at++) {
        const uint8_t *sketch = asked + at * SKETCH_BYTES;
        const uint8_t value = sketch[place];
        for (int64_t other = starts[value]; other < starts[value + 1] && !found[at]; other++)
            found[at] = differing_bits(sketch, stored + other * SKETCH_BYTES) <= distance;
    }
    return TEXTCNN_OK;
}
