/* Reading a JSON document that jsmn has parsed. Asking for what is not there gives a missing value,
 * and reading a value as the wrong type sets `failed`, so a caller checks once at the end. */
#pragma once

#include "characters.h"

typedef struct {
    const char *text;
    struct jsmntok *tokens;
    int32_t count;
    bool failed;
} Document;

typedef struct {
    Document *document;
    int32_t at;  /* its token; `end` or more if it is missing */
    int32_t end; /* the token after the last of its parent's */
} Json;

typedef struct {
    const char *bytes;
    size_t size;
} Bytes;

typedef struct {
    int32_t count;
    Text *names;
} Names;

Json json_parse(Document *document, Bytes text, Arena *arena);
ALWAYS_INLINE bool json_exists(Json value) { return value.at < value.end; }
/* An array's items, or an object's keys and values in turn. */
Json json_first(Json container);
Json json_next(Json value);
#define EACH_ITEM(item, array)                                                                     \
    for (Json item = json_first(array); json_exists(item); item = json_next(item))
#define EACH_KEY(key, object)                                                                      \
    for (Json key = json_first(object); json_exists(key); key = json_next(json_next(key)))
int32_t json_length(Json array);
Json json_member(Json object, const char *key);

/* As it is written, without a string's quotes. */
Bytes json_raw(Json value);
bool json_is_string(Json value);
bool json_is(Json value, const char *written);
bool json_is_null(Json value); /* or missing */
bool json_bool(Json value);
double json_number(Json value);
int32_t json_count(Json value); /* a whole number from 0 up */
Bytes json_utf8(Json string, Arena *arena);
Text json_text(Json string, Arena *arena);
Names json_names(Json array, Arena *arena);
Text decode_utf8(Bytes utf8, Arena *arena);
