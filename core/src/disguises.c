/* What the second version of the shape rules adds to the first.
 *
 * It finds numbers and addresses that are written with escapes (a%40b.cn) or with unusual marks
 * between their parts (010.87654321), and it spares a model's known codes.
 */
#include "shapes.h"

enum { LONGEST_GAP = 3, MOST_GROUPS = 4, FEWEST_CODE_DIGITS = 7, MOST_CODE_DIGITS = 8 };
enum { MOBILE_DIGITS = 11 };
enum { NO_BREAK_SPACE = 0xA0, MIDDLE_DOT = 0xB7, EM_DASH = 0x2014 };
enum { CHINESE_COMMA = 0x3001, CHINESE_FULL_STOP = 0x3002 };

/* The value of up to `most` digits. */
static Read number_at(Line line, int32_t at, uint32_t base, int32_t most) {
    Read read = {0, at};
    for (; read.end - at < most; read.end++) {
        uint32_t code = code_at(line, read.end);
        uint32_t digit = is_digit(code) ? code - '0' : code >= 'a' ? code - 'a' + 10 : base;
        if (digit >= base) break;
        read.value = read.value * base + digit;
    }
    return read;
}

/* The character at `at`. %40, %2540, &#64; and a backslash with u0040 are each one. */
Read unescaped(Line line, int32_t at) {
    uint32_t code = code_at(line, at), following = code_at(line, at + 1);
    if (code == '%') {
        Read once = number_at(line, at + 1, 16, 2), twice = number_at(line, at + 3, 16, 2);
        if (once.end == at + 3) return once.value == '%' && twice.end == at + 5 ? twice : once;
    } else if (code == '\\' && following == 'u') {
        Read read = number_at(line, at + 2, 16, 4);
        if (read.end == at + 6) return read;
    } else if (code == '&' && following == '#') {
        bool is_hex = code_at(line, at + 2) == 'x';
        Read read = number_at(line, at + 2 + is_hex, is_hex ? 16 : 10, 6);
        if (code_at(line, read.end) == ';') return (Read){read.value, read.end + 1};
    } else if (word_end(line, at, "&nbsp;") > at) {
        return (Read){' ', at + 6};
    }
    return (Read){code, at + 1};
}

/* @, an escape for it, [at], (at) or #. Spaces count if they are on both sides. 0 for none. */
static int32_t at_sign_end(Line line, int32_t at) {
    static const char *const spellings[] = {"[at]", "(at)", "&commat;", "#"};
    bool spaced = code_at(line, at) == ' ';
    at += spaced;
    Read sign = unescaped(line, at);
    int32_t end = sign.value == '@' ? sign.end : at;
    for (int32_t i = 0; i < LENGTH(spellings) && end == at; i++)
        end = word_end(line, at, spellings[i]);
    return end == at || (spaced && code_at(line, end) != ' ') ? 0 : end + spaced;
}

int32_t disguised_email_end(Line line, int32_t at) {
    int32_t start = 0;
    for (int32_t place = at; place - at < LONGEST_MAILBOX; place++) {
        uint32_t code = code_at(line, place);
        if (is_address_letter(code)) continue;
        start = at_sign_end(line, place);
        if (start || !is_one_of(code, "%'+._")) break;
    }
    int32_t end = start, last_dot = 0;
    while (start && end - start < LONGEST_DOMAIN) {
        Read next = unescaped(line, end);
        if (next.value == '.' && end > start && is_address_letter(code_at(line, next.end)))
            last_dot = next.end;
        else if (!is_address_letter(code_at(line, end))) break;
        end = next.end;
    }
    /* After a #, only the usual endings tell an address from `index#part.two`. */
    if (last_dot && code_at(line, start - 1) == '#' && word_end(line, last_dot, "com") != end &&
        word_end(line, last_dot, "cn") != end && word_end(line, last_dot, "net") != end)
        return at;
    /* A domain ends in letters, which `3 @ 2.50` does not. */
    return last_dot && code_at(line, last_dot) > '9' ? end : at;
}

static int32_t gap_end(Line line, int32_t at) {
    for (int marks = 0; marks < LONGEST_GAP; marks++) {
        Read mark = unescaped(line, at);
        uint32_t code = mark.value;
        if (!is_one_of(code, " ()-./_+*~,#|") && code != MIDDLE_DOT && code != EM_DASH &&
            code != CHINESE_COMMA && code != CHINESE_FULL_STOP && code != NO_BREAK_SPACE)
            break;
        at = mark.end;
    }
    return at;
}

/* Groups of three or more digits whose sizes are those of a phone or an ID number. */
static Shape grouped_shape(Line line, int32_t at) {
    int32_t first_end = digits_end(line, at), first = first_end - at;
    Shape shape = {at, 0};
    if (first < 3 || first > 14) return shape;
    uint32_t lead = code_at(line, at), second = code_at(line, at + 1);
    uint32_t mark = unescaped(line, first_end).value;
    /* Two short numbers around any other mark are just two numbers. */
    bool may_be_local =
        (is_one_of(mark, " -.") || mark == MIDDLE_DOT) && !is_year(line, at, first_end);
    int32_t end = first_end, digits = first;
    for (int groups = 2; groups <= MOST_GROUPS; groups++) {
        int32_t start = gap_end(line, end), size = digits_end(line, start) - start;
        if (size < 3) break;
        end = start + size;
        digits += size;
        bool has_check_letter = digits == 17 && code_at(line, end) == 'x';
        if ((first == 6 || first == 14) && (digits == 18 || has_check_letter))
            return (Shape){end + has_check_letter, ID_NUMBER};
        bool mobile = digits == MOBILE_DIGITS && lead == '1' && second >= '3';
        bool landline = lead == '0' && first <= 4 && digits - first >= 7 && digits - first <= 8;
        bool american = groups == 3 && first == 3 && size == 4 && digits == 10;
        bool local = groups == 2 && first <= 4 && size == 4 && may_be_local;
        if (mobile || landline || american || local) shape = (Shape){end, PHONE};
    }
    return shape;
}

static bool is_spoken_digit(uint32_t code) {
    static const uint32_t digits[] = U"零〇一幺二三四五六七八九";
    for (int32_t at = 0; at < LENGTH(digits) - 1; at++)
        if (code == digits[at]) return true;
    return false;
}

Shape spoken_number_shape(Line line, int32_t at) {
    int32_t end = at;
    while (is_spoken_digit(code_at(line, end))) end++;
    return (Shape){end - at < MOBILE_DIGITS ? at : end, PHONE};
}

static bool is_code(Line line, int32_t at, const ShapeRules *rules) {
    int32_t size = digits_end(line, at) - at, value = 1, low = 0, high = rules->code_count;
    if (size < FEWEST_CODE_DIGITS || size > MOST_CODE_DIGITS || !high) return false;
    for (int32_t digit = 0; digit < size; digit++)
        value = 10 * value + (int32_t)(code_at(line, at + digit) - '0');
    while (high - low > 1) {
        int32_t middle = low + (high - low) / 2;
        if (rules->codes[middle] <= value) low = middle;
        else high = middle;
    }
    return rules->codes[0] == EVERY_CODE || rules->codes[low] == value;
}

Shape revised_number_shape(Line line, int32_t at, const ShapeRules *rules, Refused *refused) {
    Shape grouped = grouped_shape(line, at);
    if (grouped.end == at && is_code(line, at, rules)) return grouped;
    Shape first = number_shape(line, 0, at, refused); /* what the first version matches */
    if (grouped.end > at) return grouped.end > first.end ? grouped : first;
    /* In `line 12 80070005` the first version takes both numbers for one. */
    for (int32_t place = at + 1; first.kind == PHONE && place < first.end; place++)
        if (code_at(line, place) == ' ' && is_code(line, place + 1, rules))
            return number_shape((Line){line.chars, place}, at, at, &(Refused){0});
    return first;
}
