#include "shapes.h"

enum { FEWEST_DIGITS = 7, ID_DIGITS = 15, LONGEST_GROUP = 8 };
enum { MIDDLE_DOT = 0xB7, EM_DASH = 0x2014, CHINESE_FULL_STOP = 0x3002 };

int32_t digits_end(Line line, int32_t at) {
    while (is_digit(code_at(line, at))) at++;
    return at;
}

int32_t word_end(Line line, int32_t at, const char *word) {
    int32_t length = 0;
    for (; word[length]; length++)
        if (code_at(line, at + length) != (uint8_t)word[length]) return at;
    return at + length;
}

bool is_year(Line line, int32_t start, int32_t end) {
    return end - start == 4 &&
           (word_end(line, start, "19") > start || word_end(line, start, "20") > start);
}

/* 2026-12-01, 01.12.2026 or 2025-2026, which have as many digits as a phone number. */
int32_t date_end(Line line, int32_t at) {
    int32_t first = digits_end(line, at);
    uint32_t separator = code_at(line, first);
    if (!is_one_of(separator, "-. ")) return at;
    int32_t second = digits_end(line, first + 1);
    if (is_year(line, at, first) && is_year(line, first + 1, second)) return second;
    int32_t middle = second - first - 1;
    if (code_at(line, second) != separator || middle < 1 || middle > 2) return at;
    int32_t third = digits_end(line, second + 1), last = third - second - 1;
    if (is_year(line, at, first) && last >= 1 && last <= 2) return third;
    return first - at <= 2 && is_year(line, second + 1, third) ? third : at;
}

/* Seven or more digits, alone or in groups: +86 138-0000-0000, (555) 010.0000. Fractions and IP
 * addresses don't match. Nothing before `begin` is looked at. */
Shape number_shape(Line line, int32_t begin, int32_t at, Refused *refused) {
    if (at < refused->groups_until) return (Shape){at, 0};
    int32_t end = digits_end(line, at), digits = end - at, group = digits, dots = 0;
    int32_t first_dot = at;
    while (group <= LONGEST_GROUP) {
        int32_t start = end;
        while (start - end < 3 && is_one_of(code_at(line, start), " ()-")) start++;
        uint32_t mark = code_at(line, end);
        bool dotted = is_one_of(mark, "./_") || mark == MIDDLE_DOT || mark == EM_DASH;
        start += dotted;
        int32_t following = digits_end(line, start), size = following - start;
        if (size == 0 || (size > LONGEST_GROUP && digits > 4) || (dots && !dotted)) break;
        if (dotted && !(group >= 2 && group <= 4 && size >= 2 && size <= 4)) break;
        if (digits != 6 && date_end(line, start) == start + 10) break; /* An ID has one there. */
        if (dotted && !dots) first_dot = end;
        end = following;
        digits += size;
        group = size;
        dots += dotted;
    }
    /* From any later group before the dots, the chain would end in the same IP address. */
    if (dots == 3) refused->groups_until = first_dot;
    if (digits < FEWEST_DIGITS || (dots && (digits < 10 || dots == 3))) return (Shape){at, 0};
    /* the tail of 3.14159265 or 0x00000001 */
    if (at - begin >= 2 && is_digit(code_at(line, at - 2)) && digits < 11 &&
        is_one_of(code_at(line, at - 1), ".x"))
        return (Shape){at, 0};
    end += digits == 17 && code_at(line, end) == 'x'; /* the check character */
    return (Shape){end, digits >= ID_DIGITS ? ID_NUMBER : PHONE};
}

int32_t email_end(Line line, int32_t at) {
    int32_t sign = at;
    while (sign - at < LONGEST_MAILBOX &&
           (is_address_letter(code_at(line, sign)) || is_one_of(code_at(line, sign), "%'+._")))
        sign++;
    if (code_at(line, sign) != '@') return at;
    int32_t end = sign + 1, dots = 0;
    for (; end - sign <= LONGEST_DOMAIN; end++) {
        uint32_t code = code_at(line, end);
        bool is_dot = code == '.' || (code == CHINESE_FULL_STOP && !dots);
        if (is_dot && is_address_letter(code_at(line, end + 1))) dots++;
        else if (!is_address_letter(code) && code != '_') break;
    }
    return dots ? end : at;
}

const char *shape_name(int kind) {
    return kind == PHONE ? "<phone>" : kind == ID_NUMBER ? "<id>" : "<email>";
}

/* A shape's own name, so that a masked text has the tokens of the original. */
Shape mask_shape(Line line, int32_t at) {
    for (int kind = PHONE; kind <= EMAIL; kind++) {
        int32_t end = word_end(line, at, shape_name(kind));
        if (end > at) return (Shape){end, kind};
    }
    return (Shape){at, 0};
}
