/* Folding width, case and script, by the Unicode version that core/unicode-14.0.json pins.
 *
 * Text is folded to its compatibility decomposition. Two strings have the same NFKD exactly when
 * they have the same NFKC, and decomposing needs no context, so every folded character keeps the
 * offset of the character that it came from.
 */
#pragma once

#include "arena.h"

/* A folded character is one uint32: code point, kind, and canonical combining class. */
enum { CODE_MASK = (1 << 21) - 1, KIND_SHIFT = 21, CLASS_SHIFT = 24 };
enum { SPACE, LETTER, DIGIT, UNSPACED, SYMBOL, MARK, INVISIBLE, SEVERAL, PHONE, ID_NUMBER, EMAIL };

ALWAYS_INLINE int kind_of(uint32_t folded) { return folded >> KIND_SHIFT & 7; }

typedef struct {
    const void *units;
    int32_t unit_size, length;
} Text;

ALWAYS_INLINE uint32_t text_unit(Text text, int32_t at) {
    return text.unit_size == 2 ? ((const uint16_t *)text.units)[at]
                               : ((const uint32_t *)text.units)[at];
}

ALWAYS_INLINE Text text_part(Text text, int64_t start, int32_t length) {
    return (Text){(const uint8_t *)text.units + start * text.unit_size, text.unit_size, length};
}

/* Where the character that starts at `at` ends. */
ALWAYS_INLINE int32_t character_end(Text text, int32_t at) {
    bool is_pair = text.unit_size == 2 && text_unit(text, at) >> 10 == 0x36 &&
                   at + 1 < text.length && text_unit(text, at + 1) >> 10 == 0x37;
    return at + 1 + is_pair;
}

typedef struct {
    uint32_t folded[0x10000]; /* for each character of the first plane */
} Characters;

typedef struct {
    uint32_t *chars;
    int32_t *origins; /* for each of `chars`, its offset in the text */
    int32_t size;
    bool may_have_at_sign; /* or a disguise of one */
} Folded;

/* Each of `old` folds to the character at its place in `new`. False if one is out of range. */
bool characters_fill(Characters *table, const uint32_t *old, const uint32_t *new, int32_t count);
/* How many characters `text` folds to at most. */
int64_t folded_size(const Characters *table, Text text);
/* It also makes each run of spaces one space, and puts marks in canonical order. */
Folded fold(const Characters *table, Text text, Arena *arena);
bool is_space(uint32_t code);
