/* Model format 1, which is frozen. Such a file is checked here, and rewritten in memory as today's
 * format, so that no other code knows of it. */
#include "format_1.h"

#include "sha256.h"

/* Today's header. `$NAME` stands for that member of the old one, where a dot leads further in.
 * `*NAME` is a comma and the members of that object, which replace earlier ones of the same name.
 * The upper-case names are worked out in `put_special`. */
static const char new_header[] =
    "{'checksum':$checksum,'format_version':3,'base_version':BASE,"
    "'text':{'traditional':FROM,'simplified':TO,'rules':{'version':1,'codes':[]},"
    "'unicode_version':'14.0','fields':[]},"
    "'labels':{'names':$labels,'task_name':'single','may_be_empty':false,'cutoffs':[],"
    "'is_flat':true},"
    "'network':{'widths':$widths},'ngrams':{'counts':false},"
    "'calibration':{'temperature':$temperature},'rules':[],"
    "'policy':{'claim':$policy.claim,'accept':$policy.accept,'doubts_rules':false,"
    "'least_familiarity':$policy.least_familiarity,"
    "'targets':{'recall':{},'threshold':{}*policy.targets}},"
    "'probes':{'texts':KEYS,'tokens':VALUES},"
    "'record':{'held_out':{},'drift_reference':{},"
    "'provenance':{'origin':$provenance,'outcome':$provenance,"
    "'validation':{'folds':1,'fitted_rows':REST,'macro_f1_interval':[]*provenance.validation}}}}";

/* How the name of an array starts there, and here. The first that fits counts. */
static const char *const renamed[][2] = {
    {"weights.ngram_", "ngrams."},
    {"weights.", "network."},
    {"probe_", "probes."},
    {"held_out.", "record.held_out."},
    {"reference.", "record.drift_reference.held_out."},
    {"population.", "record.drift_reference.population."},
    {"seen_", "record.drift_reference.seen_"},
    {"", "record."},
};
static const char *const empty_arrays[][2] = {{"sizes", "U8"}, {"listed", "U16"}, {"rest", "I8"}};
static const char no_policy[] =
    "{\"accept\":{},\"claim\":{},\"least_familiarity\":null,\"targets\":{}}";

/* Where bytes go: into `hash`, or into `bytes`. With neither, they are only counted. */
typedef struct {
    Sha256 *hash;
    char *bytes;
    size_t size;
    bool escapes; /* as inside a JSON string */
} Output;

static void put(Output *out, Bytes part) {
    if (out->hash) sha256_add(out->hash, part.bytes, part.size);
    for (size_t at = 0; !out->hash && at < part.size; at++) {
        const bool is_marked = out->escapes && (part.bytes[at] == '"' || part.bytes[at] == '\\');
        if (out->bytes && is_marked) out->bytes[out->size] = '\\';
        if (out->bytes) out->bytes[out->size + is_marked] = part.bytes[at];
        out->size += 1 + is_marked;
    }
}

static void put_word(Output *out, const char *word) { put(out, (Bytes){word, strlen(word)}); }

static void put_number(Output *out, uint64_t number) {
    char digits[20], *first = digits + sizeof digits;
    do *--first = (char)('0' + number % 10);
    while (number /= 10);
    put(out, (Bytes){first, (size_t)(digits + sizeof digits - first)});
}

static void put_json(Output *out, Json value) {
    put_word(out, json_is_string(value) ? "\"" : json_exists(value) ? "" : "null");
    put(out, json_raw(value));
    put_word(out, json_is_string(value) ? "\"" : "");
}

static bool comes_before(Bytes a, Bytes b) {
    int order = memcmp(a.bytes, b.bytes, MIN(a.size, b.size));
    return order ? order < 0 : a.size < b.size;
}

/* An array's name, its type and shape as NumPy prints them, and its bytes. */
static void put_array(Output *out, Container *file, Json name) {
    Json entry = json_next(name);
    put(out, json_raw(name));
    put_word(out, numpy_type(entry));
    put_word(out, "(");
    int rank = 0;
    EACH_ITEM(dimension, json_member(entry, "shape")) {
        put_word(out, rank++ ? ", " : "");
        put(out, json_raw(dimension));
    }
    put_word(out, rank == 1 ? ",)" : ")");
    put(out, stored_bytes(file, entry));
}

/* Of the header without two of its members, and then of the arrays in order of name. */
static void checksum_of(Container *file, bool with_policy, char *digits) {
    Sha256 hash = sha256_start();
    Output out = {.hash = &hash};
    const char *separator = "{";
    EACH_KEY(key, file->header) {
        if (json_is(key, "checksum") || json_is(key, "format_version")) continue;
        put_word(&out, separator);
        put_json(&out, key);
        put_word(&out, ":");
        if (with_policy || !json_is(key, "policy")) put_json(&out, json_next(key));
        else put_word(&out, no_policy);
        separator = ",";
    }
    put_word(&out, "}");
    Json names[MOST_ARRAYS];
    int count = 0;
    EACH_KEY(name, file->arrays) {
        if (json_is(name, "__metadata__")) continue;
        int at = count++;
        for (; at && comes_before(json_raw(name), json_raw(names[at - 1])); at--)
            names[at] = names[at - 1];
        names[at] = name;
    }
    for (int at = 0; at < count; at++) put_array(&out, file, names[at]);
    sha256_finish(&hash, digits);
}

static void put_special(Output *out, Container *file, char letter, const char *base_version) {
    const Json table = json_first(json_member(file->header, "script_table"));
    const Json provenance = json_member(file->header, "provenance");
    if (letter == 'B') {
        put_word(out, "\"");
        put(out, (Bytes){base_version, 16});
        put_word(out, "\"");
    } else if (letter == 'F' || letter == 'T') {
        put_json(out, letter == 'F' ? table : json_next(table));
    } else if (letter == 'R') {
        const int32_t held = json_count(json_member(json_member(provenance, "validation"), "rows"));
        put_number(out, (uint64_t)MAX(json_count(json_member(provenance, "rows")) - held, 0));
    } else { /* Each probe's text is the key of its tokens. */
        int32_t count = 0;
        put_word(out, "[");
        EACH_KEY(key, json_member(file->header, "probe_tokens")) {
            put_word(out, count++ ? "," : "");
            put_json(out, letter == 'K' ? key : json_next(key));
        }
        put_word(out, "]");
    }
}

static void put_header(Output *out, Container *file, const char *base_version) {
    for (const char *at = new_header; *at;) {
        const char mark = *at++;
        if (mark >= 'A' && mark <= 'Z') {
            put_special(out, file, mark, base_version);
            at += strcspn(at, ",}");
        } else if (mark == '$' || mark == '*') {
            Json value = file->header;
            do {
                char name[32] = {0};
                const size_t length = strcspn(at += *at == '.', ".,}");
                value = json_member(value, memcpy(name, at, length));
                at += length;
            } while (*at == '.');
            if (mark == '$') put_json(out, value);
            else
                EACH_KEY(key, value) {
                    put_word(out, ",");
                    put_json(out, key);
                    put_word(out, ":");
                    put_json(out, json_next(key));
                }
        } else {
            put(out, (Bytes){mark == '\'' ? "\"" : &mark, 1});
        }
    }
}

static void put_entry(Output *out, const char *prefix, const char *name, const char *type,
                      size_t start, size_t size) {
    const char *const words[] = {",\"", prefix, name, "\":{\"dtype\":\"", type, "\",\"shape\":["};
    for (int32_t at = 0; at < LENGTH(words); at++) put_word(out, words[at]);
    put_number(out, size);
    put_word(out, "],\"data_offsets\":[");
    put_number(out, start);
    put_word(out, ",");
    put_number(out, start + size);
    put_word(out, "]}");
}

/* The JSON at the start of the new file. The vocabulary becomes the last array. */
static void put_file(Output *out, Container *file, const char *base_version, Bytes vocabulary) {
    put_word(out, "{\"__metadata__\":{\"textcnn\":\"");
    out->escapes = true;
    put_header(out, file, base_version);
    out->escapes = false;
    put_word(out, "\"}");
    EACH_KEY(key, file->arrays) {
        if (json_is(key, "__metadata__")) continue;
        const Bytes name = json_raw(key);
        int32_t at = 0;
        size_t old;
        while ((old = strlen(renamed[at][0])) > name.size ||
               memcmp(name.bytes, renamed[at][0], old))
            at++;
        put_word(out, ",\"");
        put_word(out, renamed[at][1]);
        put(out, (Bytes){name.bytes + old, name.size - old});
        put_word(out, "\":");
        put_json(out, json_next(key));
    }
    for (int32_t at = 0; at < LENGTH(empty_arrays); at++)
        put_entry(out, "ngrams.", empty_arrays[at][0], empty_arrays[at][1], file->data.size, 0);
    put_entry(out, "text.", "vocabulary", "U8", file->data.size, vocabulary.size);
    put_word(out, "}");
}

Bytes from_format_1(Container *file, bool checks_sum) {
    char checksum[64], base_version[64];
    checksum_of(file, true, checksum);
    checksum_of(file, false, base_version);
    const char *stored = json_raw(json_member(file->header, "checksum")).bytes;
    require(file, !checks_sum || !memcmp(stored, checksum, 64), "its checksum does not match");
    const Bytes vocabulary = json_utf8(json_member(file->header, "vocabulary"), &file->scratch);
    Output counted = {0};
    put_file(&counted, file, base_version, vocabulary);
    const uint64_t header_size = counted.size;
    Output out = {
        .bytes = TAKE(&file->scratch, char, 8 + header_size + file->data.size + vocabulary.size)};
    if (!is_sound(file)) return (Bytes){"", 0};
    put(&out, (Bytes){(const char *)&header_size, 8});
    put_file(&out, file, base_version, vocabulary);
    put(&out, file->data);
    put(&out, vocabulary);
    return (Bytes){out.bytes, out.size};
}
