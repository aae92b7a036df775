/* Turning columns of JSON values into rows, for base/json_rows.py. */
#include "tools.h"

typedef struct {
    const char *at, *end; /* what is left of a JSON array, without its brackets */
} Column;

typedef struct {
    int32_t size;        /* of the fixed text before the value */
    int32_t column;      /* or -1 for no value */
    int32_t is_optional; /* If the value is null, it and that text are left out. */
} Piece;

static const char *value_end(Column column) {
    const char *at = column.at;
    if (*at != '"' && *at != '[') {
        const char *comma = memchr(at, ',', (size_t)(column.end - at));
        return comma ? comma : column.end;
    }
    for (int depth = 0; at < column.end && (depth || *at != ','); at++) {
        depth += (*at == '[') - (*at == ']');
        if (*at != '"') continue;
        for (at++; *at != '"'; at++) at += *at == '\\';
    }
    return at;
}

/* The pieces' texts are end to end in `fixed`. `out` must have room for all that is given. */
TEXTCNN_API int32_t tools_json_rows(const char *fixed, const Piece *pieces, int32_t piece_count,
                                    const char *const *arrays, const int64_t *sizes,
                                    int32_t column_count, int32_t rows, char *out, int64_t *size) {
    Column columns[32];
    if (column_count > LENGTH(columns)) return TEXTCNN_BAD_ARGUMENT;
    for (int32_t at = 0; at < column_count; at++)
        columns[at] = (Column){arrays[at] + 1, arrays[at] + sizes[at] - 1};
    char *next = out;
    for (int32_t row = 0; row < rows; row++) {
        const char *text = fixed;
        for (const Piece *piece = pieces; piece < pieces + piece_count; text += piece++->size) {
            memcpy(next, text, (size_t)piece->size);
            next += piece->size;
            if (piece->column < 0) continue;
            Column *column = &columns[piece->column];
            if (column->at >= column->end) return TEXTCNN_BAD_ARGUMENT;
            const size_t length = (size_t)(value_end(*column) - column->at);
            memcpy(next, column->at, length);
            next += piece->is_optional && *column->at == 'n' ? -piece->size : (ptrdiff_t)length;
            column->at += length + 1;
        }
    }
    *size = next - out;
    return TEXTCNN_OK;
}
