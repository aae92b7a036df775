#include "characters.h"

/* `runs` and `folds` begin with a code point, and are sorted by it. */
#include "unicode_data.h"

enum { LONGEST_FOLD = 18, LONGEST_MARK_RUN = 30, LONGEST_FOLDED_TEXT = 1 << 27 };
enum { FIRST_HANGUL = 0xAC00, LAST_HANGUL = 0xD7A3, REPLACEMENT = 0xFFFD };

static const uint16_t typed_alike[][2] = {
    {0x2018, '\''}, {0x2019, '\''}, {0x201C, '"'}, {0x201D, '"'},
    {0x2010, '-'},  {0x2012, '-'},  {0x2013, '-'}, {0x2212, '-'},
};

/* The last row whose code point is at most `code`, or else the first. */
static int32_t row_of(const uint32_t (*rows)[2], int32_t count, uint32_t code) {
    int32_t low = 0;
    while (count > 1) {
        int32_t half = count / 2;
        low += rows[low + half][0] <= code ? half : 0;
        count -= half;
    }
    return low;
}

static uint32_t pack_in_run(uint32_t code, const uint32_t run[2]) {
    if (kind_of(run[1]) == SPACE) code = ' ';
    if (kind_of(run[1]) == DIGIT) code = '0' + (code - run[0]) % 10;
    if (code >> 11 == 0x1B) code = REPLACEMENT; /* a surrogate */
    return code | run[1];
}

static uint32_t pack(uint32_t code) {
    return pack_in_run(code, runs[row_of(runs, LENGTH(runs), code)]);
}

bool is_space(uint32_t code) { return kind_of(pack(code)) == SPACE; }

/* For a character that folds no further. */
static uint32_t look_up(const Characters *table, uint32_t code) {
    return code < 0x10000 ? table->folded[code] : pack(code);
}

bool characters_fill(Characters *table, const uint32_t *old, const uint32_t *new, int32_t count) {
    for (uint32_t code = 0, run = 0; code < 0x10000; code++) {
        run += runs[run + 1][0] == code;
        table->folded[code] = pack_in_run(code, runs[run]);
    }
    for (int32_t at = 0; at < LENGTH(typed_alike); at++)
        table->folded[typed_alike[at][0]] = pack(typed_alike[at][1]);
    for (int32_t at = 0; at < count; at++) {
        if (old[at] >= 0x10000 || new[at] > 0x10FFFF) return false;
        table->folded[old[at]] = pack(new[at]);
    }
    for (int32_t at = 0; folds[at][0] < 0x10000; at++) {
        uint32_t start = folds[at][1], length = folds[at + 1][1] - start;
        table->folded[folds[at][0]] =
            length == 1 ? look_up(table, fold_pool[start]) : SEVERAL << KIND_SHIFT;
    }
    for (uint32_t code = FIRST_HANGUL; code <= LAST_HANGUL; code++)
        table->folded[code] = SEVERAL << KIND_SHIFT;
    return true;
}

/* Folds the character at `at`, whatever it is. Gives the number of `parts`. */
static int fold_slowly(const Characters *table, Text text, int32_t at, uint32_t *parts) {
    uint32_t code = text_unit(text, at);
    if (character_end(text, at) == at + 2)
        code = 0x10000 + ((code & 0x3FF) << 10 | (text_unit(text, at + 1) & 0x3FF));
    if (code > 0x10FFFF) code = REPLACEMENT;
    int count = 0;
    int32_t row = row_of(folds, LENGTH(folds), code);
    if (code >= FIRST_HANGUL && code <= LAST_HANGUL) {
        code -= FIRST_HANGUL;
        parts[count++] = 0x1100 + code / 588;
        parts[count++] = 0x1161 + code % 588 / 28;
        if (code % 28) parts[count++] = 0x11A7 + code % 28;
    } else if (folds[row][0] == code) {
        for (uint32_t place = folds[row][1]; place < folds[row + 1][1]; place++)
            parts[count++] = fold_pool[place];
    } else {
        parts[count++] = code;
    }
    for (int part = 0; part < count; part++) parts[part] = look_up(table, parts[part]);
    return count;
}

ALWAYS_INLINE bool is_in_table(const Characters *table, uint32_t unit) {
    return unit < 0x10000 && unit >> 11 != 0x1B && kind_of(table->folded[unit]) != SEVERAL;
}

ALWAYS_INLINE int64_t size_of(const Characters *table, Text text) {
    int64_t size = text.length;
    uint32_t parts[LONGEST_FOLD];
    for (int32_t at = 0; at < text.length; at++)
        if (!is_in_table(table, text_unit(text, at)))
            size += fold_slowly(table, text, at, parts) - 1;
    return size;
}

int64_t folded_size(const Characters *table, Text text) {
    return text.unit_size == 2 ? size_of(table, (Text){text.units, 2, text.length})
                               : size_of(table, (Text){text.units, 4, text.length});
}

ALWAYS_INLINE void append(Folded *out, uint32_t *previous, uint32_t folded, int32_t origin) {
    if (kind_of(folded) == INVISIBLE || (folded ^ ' ') + (uint64_t)(*previous ^ ' ') == 0) return;
    uint32_t code = folded & CODE_MASK, order = folded >> CLASS_SHIFT;
    static const bool begins_at_sign[128] = {
        ['@'] = true,  ['#'] = true, ['%'] = true, ['&'] = true,
        ['\\'] = true, ['['] = true, ['('] = true,
    };
    out->may_have_at_sign |= begins_at_sign[MIN(code, 127u)];
    int32_t at = out->size;
    if (order)
        for (;
             at > MAX(out->size - LONGEST_MARK_RUN, 0) && out->chars[at - 1] >> CLASS_SHIFT > order;
             at--)
            out->chars[at] = out->chars[at - 1];
    out->chars[at] = *previous = folded;
    out->origins[out->size++] = origin;
}

ALWAYS_INLINE Folded fold_into(const Characters *table, Text text, Folded out) {
    uint32_t previous = ' ', parts[LONGEST_FOLD];
    for (int32_t at = 0; at < text.length; at++) {
        uint32_t unit = text_unit(text, at);
        if (is_in_table(table, unit)) {
            append(&out, &previous, table->folded[unit], at);
            continue;
        }
        int count = fold_slowly(table, text, at, parts);
        for (int part = 0; part < count; part++) append(&out, &previous, parts[part], at);
        at = character_end(text, at) - 1;
    }
    return out;
}

Folded fold(const Characters *table, Text text, Arena *arena) {
    int64_t size = folded_size(table, text);
    arena->failed |= size > LONGEST_FOLDED_TEXT;
    if (arena->failed) return (Folded){0};
    Folded out = {TAKE(arena, uint32_t, size), TAKE(arena, int32_t, size), 0, false};
    if (arena->failed) return (Folded){0};
    return text.unit_size == 2 ? fold_into(table, (Text){text.units, 2, text.length}, out)
                               : fold_into(table, (Text){text.units, 4, text.length}, out);
}
