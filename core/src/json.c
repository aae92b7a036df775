#include "json.h"

#include <math.h>
#include <stdlib.h>

#define JSMN_STATIC
#define JSMN_STRICT
#define JSMN_PARENT_LINKS
#include "../third_party/jsmn.h"

struct jsmntok {
    jsmntok_t token;
};

enum { DEEPEST = 64, LONGEST_NUMBER = 40 };

static const jsmntok_t *token_of(Json value) {
    static const jsmntok_t missing = {JSMN_UNDEFINED, 0, 0, 0, -1};
    return json_exists(value) ? &value.document->tokens[value.at].token : &missing;
}

static bool is_shallow(Bytes text) {
    bool in_string = false;
    int depth = 0;
    for (size_t at = 0; at < text.size && depth >= 0 && depth <= DEEPEST; at++) {
        char byte = text.bytes[at];
        if (byte == '"') in_string = !in_string;
        else if (in_string) at += byte == '\\';
        else depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
    }
    return depth == 0;
}

Json json_parse(Document *document, Bytes text, Arena *arena) {
    jsmn_parser parser;
    jsmn_init(&parser);
    int count = is_shallow(text) ? jsmn_parse(&parser, text.bytes, text.size, NULL, 0) : 0;
    jsmntok_t *tokens = count > 0 ? TAKE(arena, jsmntok_t, count) : NULL;
    jsmn_init(&parser);
    count = tokens ? jsmn_parse(&parser, text.bytes, text.size, tokens, (unsigned)count) : 0;
    *document = (Document){text.bytes, (struct jsmntok *)tokens, MAX(count, 0), count <= 0};
    return (Json){document, 0, document->count};
}

Json json_next(Json value) {
    int end = token_of(value)->end;
    do value.at++;
    while (json_exists(value) && token_of(value)->start < end);
    return value;
}

Json json_first(Json container) {
    jsmntype_t type = token_of(container)->type;
    bool has_items = type == JSMN_OBJECT || type == JSMN_ARRAY;
    container.document->failed |= !has_items;
    return (Json){container.document, container.at + 1,
                  has_items ? json_next(container).at : container.at};
}

int32_t json_length(Json array) {
    int32_t length = 0;
    EACH_ITEM(item, array) length++;
    return length;
}

Json json_member(Json object, const char *name) {
    EACH_KEY(key, object)
        if (json_is(key, name)) return json_next(key);
    return (Json){object.document, 0, 0};
}

Bytes json_raw(Json value) {
    const jsmntok_t *token = token_of(value);
    if (!json_exists(value)) return (Bytes){"", 0};
    return (Bytes){value.document->text + token->start, (size_t)(token->end - token->start)};
}

bool json_is_string(Json value) { return token_of(value)->type == JSMN_STRING; }

bool json_is(Json value, const char *written) {
    Bytes raw = json_raw(value);
    return raw.size == strlen(written) && !memcmp(raw.bytes, written, raw.size);
}

bool json_is_null(Json value) {
    return !json_exists(value) || (!json_is_string(value) && json_is(value, "null"));
}

bool json_bool(Json value) {
    value.document->failed |= !json_is(value, "true") && !json_is(value, "false");
    return json_is(value, "true");
}

/* strtod's decimal point depends on the locale, so 1.25e3 goes to it as 125e+0001. */
double json_number(Json value) {
    Bytes raw = json_raw(value);
    char digits[LONGEST_NUMBER + 8], written[LONGEST_NUMBER + 1] = {0}, *end = digits;
    if (token_of(value)->type == JSMN_PRIMITIVE && raw.size <= LONGEST_NUMBER)
        memcpy(written, raw.bytes, raw.size);
    size_t whole = strspn(written, "-0123456789"), has_point = written[whole] == '.';
    size_t fraction = strspn(written + whole + has_point, "0123456789");
    char *rest = written + whole + has_point + fraction;
    long exponent = *rest == 'e' || *rest == 'E' ? strtol(rest + 1, &rest, 10) : 0;
    exponent = MAX(MIN(exponent, 999), -999) - (long)fraction;
    memcpy(digits, written, whole);
    memcpy(digits + whole, written + whole + has_point, fraction);
    end += whole + fraction;
    *end++ = 'e';
    *end++ = exponent < 0 ? '-' : '+';
    for (long unit = 1000; unit; unit /= 10) *end++ = (char)('0' + labs(exponent) / unit % 10);
    *end = 0;
    double number = strtod(digits, &end);
    if (!*rest && !*end && isfinite(number)) return number;
    value.document->failed = true;
    return 0;
}

int32_t json_count(Json value) {
    double number = json_number(value);
    if (number >= 0 && number <= INT32_MAX && number == floor(number)) return (int32_t)number;
    value.document->failed = true;
    return 0;
}

/* Both writers escape only ASCII. jsmn has checked that each escape is whole. */
Bytes json_utf8(Json string, Arena *arena) {
    Bytes raw = json_raw(string);
    char *out = TAKE(arena, char, raw.size);
    size_t used = 0;
    string.document->failed |= !json_is_string(string) || !out;
    if (string.document->failed) return (Bytes){"", 0};
    for (size_t at = 0; at < raw.size; at++) {
        static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
        if (raw.bytes[at] != '\\') {
            out[used++] = raw.bytes[at];
        } else if (raw.bytes[++at] == 'u') {
            char hex[5] = {0};
            long code = strtol(memcpy(hex, raw.bytes + at + 1, 4), NULL, 16);
            string.document->failed |= code > 127;
            out[used++] = (char)(code & 127);
            at += 4;
        } else {
            const char *letter = strchr(letters, raw.bytes[at]);
            out[used++] = letter ? meanings[letter - letters] : raw.bytes[at];
        }
    }
    return (Bytes){out, used};
}

/* Bytes that are not UTF-8 give other characters, which is safe: any number is a valid unit. */
Text decode_utf8(Bytes utf8, Arena *arena) {
    uint32_t *codes = TAKE(arena, uint32_t, utf8.size);
    int32_t length = 0;
    for (size_t at = 0; codes && at < utf8.size; at++) {
        uint8_t byte = (uint8_t)utf8.bytes[at];
        if (byte >> 6 == 2 && length)
            codes[length - 1] = MIN(codes[length - 1] << 6 | (byte & 63u), 0x10FFFFu);
        else codes[length++] = byte & (byte < 0x80 ? 127 : byte < 0xE0 ? 31 : byte < 0xF0 ? 15 : 7);
    }
    return (Text){codes ? (const void *)codes : U"", 4, length};
}

Text json_text(Json string, Arena *arena) {
    STACK_ARENA(scratch);
    Text text = decode_utf8(json_utf8(string, &scratch), arena);
    arena_clear(&scratch);
    return text;
}

Names json_names(Json array, Arena *arena) {
    Names list = {0, TAKE(arena, Text, json_length(array))};
    if (list.names)
        EACH_ITEM(item, array) list.names[list.count++] = json_text(item, arena);
    return list;
}
