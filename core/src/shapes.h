/* Finding phone numbers, ID numbers and e-mail addresses among folded characters.
 *
 * Each function reads from `at`, and gives the end of its match, or `at` for none. Each looks ahead
 * a bounded distance, consumes what it reads, or notes it in `Refused`, so tokenising stays linear.
 */
#pragma once

#include "characters.h"

enum { LONGEST_MAILBOX = 64, LONGEST_DOMAIN = 255, EVERY_CODE = -1, LATEST_SHAPE_RULES = 4 };

typedef struct {
    const uint32_t *chars;
    int32_t stop;
} Line;

typedef struct {
    int32_t end, kind;
} Shape;

typedef struct {
    uint32_t value;
    int32_t end;
} Read;

/* What a scan has already read in vain. */
typedef struct {
    int32_t date_until;   /* No shape begins before this place. */
    int32_t groups_until; /* `number_shape` matches nothing that begins before this place. */
} Refused;

typedef struct {
    int32_t version; /* 1 is shapes.c alone. 2 adds disguises.c, 3 digit_groups.c, 4 clocks.c. */
    int32_t code_count;
    /* Numbers that stay tokens: sorted, and each after a 1 to keep its zeros. Or EVERY_CODE. */
    const int32_t *codes;
} ShapeRules;

ALWAYS_INLINE uint32_t code_at(Line line, int32_t at) {
    return at < line.stop ? line.chars[at] & CODE_MASK : 0;
}

ALWAYS_INLINE bool is_digit(uint32_t code) { return code >= '0' && code <= '9'; }

ALWAYS_INLINE bool is_one_of(uint32_t code, const char *marks) {
    return code > 0 && code < 128 && strchr(marks, (int)code);
}

/* Latin letters with their accents, Greek and Cyrillic; not Han, which has no word borders. */
ALWAYS_INLINE bool is_address_letter(uint32_t code) {
    return (code >= 'a' && code <= 'z') || is_digit(code) || code == '-' ||
           (code >= 0xDF && code < 0x530);
}

int32_t digits_end(Line line, int32_t at);
int32_t word_end(Line line, int32_t at, const char *word);
bool is_year(Line line, int32_t start, int32_t end);
int32_t date_end(Line line, int32_t at);
Shape number_shape(Line line, int32_t begin, int32_t at, Refused *refused);
int32_t email_end(Line line, int32_t at);
Shape mask_shape(Line line, int32_t at);
const char *shape_name(int kind);

Read unescaped(Line line, int32_t at);
int32_t disguised_email_end(Line line, int32_t at);
/* A number as a transcript has it: 一三八零零... It starts as Chinese phone numbers do. */
ALWAYS_INLINE bool may_start_spoken_number(uint32_t code) {
    return code == U'一' || code == U'幺' || code == U'零' || code == U'壹';
}
Shape spoken_number_shape(Line line, int32_t at);
Shape revised_number_shape(Line line, int32_t at, const ShapeRules *rules, Refused *refused);

Shape grouped_digits_shape(Line line, int32_t at);
Shape scientific_shape(Line line, int32_t at);

int32_t clock_end(Line line, int32_t at);
