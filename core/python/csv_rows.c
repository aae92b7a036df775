/* Turning columns into the lines of a CSV file, for data/output/csv_rows.py. */
#include <math.h>

#include "tools.h"

typedef struct {
    const void *values;     /* UTF-8 cells end to end, or doubles from 0 to 1 */
    const int32_t *offsets; /* where each cell starts, and the last ends. NULL for doubles. */
    const uint8_t *guards;  /* whether each cell gets an apostrophe before it */
} Column;

/* With up to six decimals. NaN is an empty cell. */
static char *put_share(char *out, double share) {
    if (isnan(share)) return out;
    int32_t millionths = (int32_t)(1e6 * fmin(fmax(share, 0), 1) + 0.5);
    for (int32_t at = 7; at > 1; at--, millionths /= 10) out[at] = (char)('0' + millionths % 10);
    out[0] = (char)('0' + millionths);
    out[1] = '.';
    int32_t size = 8;
    while (size > 3 && out[size - 1] == '0') size--;
    return out + size;
}

/* In quotes only if it needs them. A line of one empty cell does, or it would be no row. */
static char *put_text(char *out, const Column *column, int32_t row, char separator, bool is_alone) {
    const char *at = (const char *)column->values + column->offsets[row];
    const char *const end = (const char *)column->values + column->offsets[row + 1];
    bool is_quoted = is_alone && at == end;
    for (const char *next = at; next < end; next++)
        is_quoted |= (*next == separator) | (*next == '"') | (*next == '\n') | (*next == '\r');
    if (is_quoted) *out++ = '"';
    if (column->guards[row]) *out++ = '\'';
    for (; at < end; at++) {
        if (*at == '"') *out++ = '"';
        *out++ = *at;
    }
    if (is_quoted) *out++ = '"';
    return out;
}

/* `out` must have room for twice the texts, and 10 bytes more for each cell. */
TEXTCNN_API int32_t tools_csv_rows(const Column *columns, int32_t column_count, int32_t rows,
                                   int32_t separator, char *out, int64_t *size) {
    char *next = out;
    for (int32_t row = 0; row < rows; row++) {
        for (const Column *column = columns; column < columns + column_count; column++) {
            if (column > columns) *next++ = (char)separator;
            next = column->offsets ? put_text(next, column, row, (char)separator, column_count == 1)
                                   : put_share(next, ((const double *)column->values)[row]);
        }
        *next++ = '\r';
        *next++ = '\n';
    }
    *size = next - out;
    return TEXTCNN_OK;
}
