/* What the third version of the shape rules adds.
 *
 * The earlier versions list the marks that may part a number's groups. This one goes by the digits,
 * and takes any short gap between them. It also knows the numbers that a spreadsheet has rewritten.
 */
#include "shapes.h"

enum { LONGEST_GAP = 3, LONGEST_ESCAPE = 8, TIMES_SIGN = 0xD7, LONG_VOWEL_MARK = 0x30FC };
enum { LONGEST_COUNTRY_CODE = 3, FEWEST_WITH_AREA = 10, MOST_INTERNATIONAL = 15 };
enum { FEWEST_DIGITS = 7, MOBILE_DIGITS = 11, ID_DIGITS = 15, MOST_DIGITS = 20 };

/* Groups of digits that follow each other. */
typedef struct {
    int32_t groups, digits;
    int32_t first, last, shortest, longest; /* sizes of groups; the last two leave the first out */
    int32_t lead;                           /* the first two digits, as a number */
    bool has_other_gaps;                    /* than the first */
    bool has_large_group;                   /* which an IP address cannot have */
    uint32_t mark;                          /* the first gap, if that is one character */
} Chain;

/* -1 for no digit. */
static int digit_value(uint32_t code, bool is_spoken) {
    static const uint32_t spoken[] = U"零一二三四五六七八九〇幺贰叁肆伍陆柒捌玖零壹";
    if (!is_spoken) return is_digit(code) ? (int)(code - '0') : -1;
    for (int at = 0; at < LENGTH(spoken) - 1; at++)
        if (code == spoken[at]) return at % 10;
    return -1;
}

/* Adds the group at `at`, and gives its end. */
static int32_t add_group(Chain *chain, Line line, int32_t at, bool is_spoken) {
    int32_t size = 0, value = 0;
    for (; chain->digits <= MOST_DIGITS; size++) {
        const int digit = digit_value(code_at(line, at + size), is_spoken);
        if (digit < 0) break;
        if (++chain->digits <= 2) chain->lead = 10 * chain->lead + digit;
        value = MIN(10 * value + digit, 1000);
    }
    chain->has_large_group |= value > 255;
    chain->last = size;
    if (!chain->groups++) chain->first = size;
    else {
        chain->shortest = MIN(chain->shortest, size);
        chain->longest = MAX(chain->longest, size);
    }
    return at + size;
}

/* One mark, an escape, or a name such as &ndash;. Japanese is often typed with ー for a dash. */
static int32_t mark_end(Line line, int32_t at) {
    if (at >= line.stop) return at;
    const Read read = unescaped(line, at);
    if (read.end > at + 1) return is_digit(read.value) ? at : read.end;
    int32_t end = at + 1;
    while (read.value == '&' && end - at < LONGEST_ESCAPE && is_address_letter(code_at(line, end)))
        end++;
    if (end > at + 1 && code_at(line, end) == ';') return end + 1;
    if (read.value == TIMES_SIGN) return at; /* as in 600×800×1200 */
    const int kind = kind_of(line.chars[at]);
    return at + (kind == SPACE || kind == SYMBOL || kind == MARK || read.value == LONG_VOWEL_MARK);
}

static bool follows_plus(Line line, int32_t at) {
    for (int32_t start = MAX(at - LONGEST_ESCAPE, 0); start < at; start++) {
        if (!is_one_of(code_at(line, start), "+%&\\")) continue;
        const Read read = unescaped(line, start);
        if (read.value == '+' && read.end == at) return true;
    }
    return false;
}

/* Whether groups with one kind of gap are a number of some country, or one in thousands. */
static bool is_number(const Chain *chain, bool is_spoken) {
    const int32_t digits = chain->digits;
    const bool is_decimal = chain->groups == 2,
               is_ip = chain->groups == 4 && !chain->has_large_group;
    if (chain->has_other_gaps || (chain->mark == '.' && (is_decimal || is_ip))) return false;
    const bool starts_as_mobile = chain->lead >= 13 && chain->lead <= 19;
    const bool is_years = chain->first == 4 && chain->groups > 1 && starts_as_mobile;
    /* A spoken number may run into the next word, as in 一直. */
    if (is_spoken)
        return digits >= MOBILE_DIGITS && (starts_as_mobile || chain->lead < 10) && !is_years;
    if (digits < FEWEST_WITH_AREA || chain->groups < 2) return false;
    const bool has_long_groups = chain->first >= 3 && chain->first <= 5 && chain->shortest >= 3;
    const bool mobile =
        digits == MOBILE_DIGITS && starts_as_mobile && (has_long_groups || chain->longest == 1);
    const bool with_area = chain->lead < 10 && digits <= 12 && has_long_groups;
    const bool american =
        digits == 10 && chain->groups == 3 && chain->first == 3 && chain->last == 4;
    /* Not 200,301,404,500, which is likelier a list. */
    const bool in_thousands = is_one_of(chain->mark, ",.'") && chain->shortest == 3 &&
                              chain->longest == 3 && chain->first <= 2 + (digits == 18);
    return mobile || with_area || american || in_thousands;
}

static bool is_same_gap(Line line, int32_t first, int32_t first_size, int32_t at, int32_t size) {
    return size == first_size &&
           !memcmp(line.chars + first, line.chars + at, (size_t)size * sizeof *line.chars);
}

/* Whether the gap from `at` to `next` is inside a number that began with a plus. */
static bool dialling_goes_on(const Chain *chain, Line line, int32_t at, int32_t next) {
    /* The start of the next number must not be taken, or its rest would pass as no number. */
    if (chain->digits >= FEWEST_WITH_AREA)
        return !chain->has_other_gaps && chain->last <= 4 && digits_end(line, next) - next >= 2;
    if (chain->mark == '.' && chain->has_other_gaps) return false; /* +40.712776 -74.005974 */
    for (; at < next; at++)
        if (is_one_of(code_at(line, at), ",:;|+")) return false;
    return true;
}

Shape grouped_digits_shape(Line line, int32_t at) {
    const bool is_spoken = !is_digit(code_at(line, at));
    Chain chain = {.shortest = MOST_DIGITS};
    Shape shape = {at, 0};
    int32_t end = add_group(&chain, line, at, is_spoken), first_gap_size = 0;
    const int32_t first_gap = end;
    /* After a plus and a country code, the gaps may differ: +49 (0)30/123456. */
    bool is_dialled = chain.first <= LONGEST_COUNTRY_CODE && code_at(line, at) != '0' &&
                      !is_spoken && follows_plus(line, at);
    while (chain.digits <= MOST_DIGITS) {
        const bool is_international =
            is_dialled && chain.digits >= FEWEST_WITH_AREA && chain.digits <= MOST_INTERNATIONAL;
        if (is_international) shape = (Shape){end, PHONE};
        else if (is_number(&chain, is_spoken))
            shape = (Shape){end, chain.digits >= ID_DIGITS ? ID_NUMBER : PHONE};
        int32_t start = end;
        for (int marks = 0; marks < LONGEST_GAP; marks++) start = mark_end(line, start);
        if (digit_value(code_at(line, start), is_spoken) < 0 || date_end(line, start) == start + 10)
            break;
        if (chain.groups == 1) {
            first_gap_size = start - end;
            chain.mark = first_gap_size == 1 ? code_at(line, end) : 0;
        }
        chain.has_other_gaps |= !is_same_gap(line, first_gap, first_gap_size, end, start - end);
        is_dialled &= dialling_goes_on(&chain, line, end, start);
        end = add_group(&chain, line, start, is_spoken);
    }
    return shape;
}

/* A long whole number as a spreadsheet shows it: 1.3800001111E10, or 1,3800001111E+10. */
Shape scientific_shape(Line line, int32_t at) {
    const Shape none = {at, 0};
    if (!is_one_of(code_at(line, at + 1), ".,")) return none;
    const int32_t mark = digits_end(line, at + 2), written = mark - at - 1;
    if (written < FEWEST_DIGITS || code_at(line, mark) != 'e') return none;
    const int32_t start = mark + 1 + (code_at(line, mark + 1) == '+');
    const int32_t end = digits_end(line, start);
    if (end - start > 3) return none;
    int32_t exponent = 0;
    for (int32_t place = start; place < end; place++)
        exponent = 10 * exponent + (int32_t)(code_at(line, place) - '0');
    const int32_t digits = exponent + 1;
    if (digits < FEWEST_DIGITS || digits > MOST_DIGITS) return none;
    return (Shape){end, digits >= ID_DIGITS ? ID_NUMBER : PHONE};
}
