/* What the third version of the shape rules adds: numbers that look like decimal fractions. */
#include "shapes.h"

enum { LONGEST_COUNTRY_CODE = 3, FEWEST_INTERNATIONAL = 10, MOST_INTERNATIONAL = 15 };
enum { FEWEST_DIGITS = 7, ID_DIGITS = 15, MOST_DIGITS = 20 };

/* A plus, a country code, and groups after dots: +1.2025550123 or +33.1.23.45.67.89. */
static int32_t international_end(Line line, int32_t at) {
    int32_t end = digits_end(line, at), digits = end - at;
    if (!at || code_at(line, at - 1) != '+' || code_at(line, at) == '0' ||
        digits > LONGEST_COUNTRY_CODE)
        return at;
    while (digits <= MOST_INTERNATIONAL && code_at(line, end) == '.' &&
           is_digit(code_at(line, end + 1))) {
        const int32_t start = end + 1;
        end = digits_end(line, start);
        digits += end - start;
    }
    return digits >= FEWEST_INTERNATIONAL && digits <= MOST_INTERNATIONAL ? end : at;
}

/* A long whole number as a spreadsheet shows it: 1.3800001111E10, or 1,3800001111E+10. */
static Shape scientific_shape(Line line, int32_t at) {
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

Shape decimal_shape(Line line, int32_t at) {
    const Shape scientific = scientific_shape(line, at);
    return scientific.end > at ? scientific : (Shape){international_end(line, at), PHONE};
}
