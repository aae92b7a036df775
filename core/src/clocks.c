/* What the fourth version of the shape rules adds: a log line's time starts no phone number. */
#include "shapes.h"

enum { LONGEST_FRACTION = 6, LONGEST_PROCESS_NUMBER = 5, LONGEST_PADDING = 8, LONGEST_TAG = 80 };

/* The end of from `fewest` to `most` digits, or 0. It reads no further, however long they are. */
static int32_t short_number_end(Line line, int32_t at, int32_t fewest, int32_t most) {
    int32_t size = 0;
    while (size <= most && is_digit(code_at(line, at + size))) size++;
    return size >= fewest && size <= most ? at + size : 0;
}

/* The end of a few spaces, or 0. */
static int32_t padding_end(Line line, int32_t at) {
    int32_t size = 0;
    while (size < LONGEST_PADDING && code_at(line, at + size) == ' ') size++;
    return size ? at + size : 0;
}

/* Android's tag, which a colon ends: `Battery:`, or `Zygote  :`. */
static bool is_log_tag(Line line, int32_t at) {
    int32_t end = at;
    while (end - at < LONGEST_TAG && code_at(line, end) > ' ' && code_at(line, end) <= '~')
        if (code_at(line, ++end) == ':') return true;
    const int32_t padded = end > at ? padding_end(line, end) : 0;
    return padded && code_at(line, padded) == ':';
}

/* A level is a whole word, or a letter before a tag. `I called` and `information` are neither. */
static bool is_log_level(Line line, int32_t at) {
    static const char *const levels[] = {"debug", "info",  "warn", "warning",
                                         "error", "trace", "fatal"};
    for (int32_t level = 0; level < LENGTH(levels); level++) {
        const int32_t end = word_end(line, at, levels[level]);
        if (end > at && is_one_of(code_at(line, end), " :")) return true;
    }
    return is_one_of(code_at(line, at), "vdiwef") && code_at(line, at + 1) == ' ' &&
           is_log_tag(line, at + 2);
}

/* The process and the thread, which count as such only if a level follows: `  2210  2388 D`. */
static int32_t process_numbers_end(Line line, int32_t at) {
    int32_t end = padding_end(line, at);
    for (int count = 0; end && count < 2; count++) {
        end = short_number_end(line, end, 1, LONGEST_PROCESS_NUMBER);
        if (end) end = padding_end(line, end);
    }
    return end && is_log_level(line, end) ? end : at;
}

int32_t clock_end(Line line, int32_t at) {
    int32_t end = short_number_end(line, at, 1, 2);
    for (int part = 0; end && part < 2; part++)
        end = code_at(line, end) == ':' ? short_number_end(line, end + 1, 2, 2) : 0;
    if (!end) return at;
    /* After a comma, as in a CSV row, a mobile number may begin: 09:41:07,138 0000 1111. */
    const uint32_t mark = code_at(line, end);
    const int32_t fraction =
        is_one_of(mark, ".,") ? short_number_end(line, end + 1, 1, LONGEST_FRACTION) : 0;
    if (!fraction) return end; /* People write such times too, so a phone number may follow. */
    const int32_t numbers = process_numbers_end(line, fraction);
    return numbers > fraction || mark == '.' ? numbers : end;
}
