#include "scanner.h"

#include "hashing.h"

uint64_t hash_chars(const uint32_t *chars, int32_t count) {
    uint64_t state = SEED;
    for (int32_t at = 0; at < count; at++) state = extend(state, chars[at] & CODE_MASK);
    return state;
}

uint64_t hash_spelling(const Characters *plain, Text spelling, Arena *arena) {
    Folded folded = fold(plain, spelling, arena);
    return hash_chars(folded.chars, folded.size);
}

static uint64_t hash_shape(int kind) {
    uint64_t state = SEED;
    for (const char *letter = shape_name(kind); *letter; letter++)
        state = extend(state, (uint8_t)*letter);
    return state;
}

static Shape address_at(Line line, int32_t at, const ShapeRules *rules) {
    int32_t end = email_end(line, at);
    return (Shape){end == at && rules->version >= 2 ? disguised_email_end(line, at) : end, EMAIL};
}

static Shape longer(Shape first, Shape second) { return second.end > first.end ? second : first; }

static Shape number_at(Line line, int32_t at, const ShapeRules *rules, Refused *refused) {
    Shape latest = {at, 0};
    if (at < refused->date_until) return latest;
    if (rules->version >= 4 && (refused->date_until = clock_end(line, at)) > at) return latest;
    if (rules->version >= 3)
        latest = longer(scientific_shape(line, at), grouped_digits_shape(line, at));
    if ((refused->date_until = date_end(line, at)) > at) return latest;
    return longer(rules->version >= 2 ? revised_number_shape(line, at, rules, refused)
                                      : number_shape(line, 0, at, refused),
                  latest);
}

static Shape spoken_number_at(Line line, int32_t at, const ShapeRules *rules) {
    const Shape unbroken = spoken_number_shape(line, at);
    return rules->version >= 3 ? longer(unbroken, grouped_digits_shape(line, at)) : unbroken;
}

Scan scan_text(const Characters *table, const ShapeRules *rules, Text text, Arena *arena) {
    Folded folded = fold(table, text, arena);
    const uint32_t *chars = folded.chars;
    const int32_t stop = folded.size;
    uint64_t *hashes = TAKE(arena, uint64_t, stop);
    uint8_t *kinds = TAKE(arena, uint8_t, stop);
    int32_t *first = TAKE(arena, int32_t, stop), *last = TAKE(arena, int32_t, stop);
    if (arena->failed) return (Scan){0};
    const Line line = {chars, stop};
    Refused refused = {0};
    int32_t count = 0;
    for (int32_t at = 0; at < stop;) {
        const int32_t start = at;
        int kind = kind_of(chars[at]);
        if (kind == SPACE) {
            at++;
            continue;
        }
        const bool in_word = kind == LETTER || kind == DIGIT;
        Shape shape = {start, 0};
        if (folded.may_have_at_sign && in_word) shape = address_at(line, start, rules);
        else if ((chars[at] & CODE_MASK) == '<') shape = mask_shape(line, start);
        else if (may_start_spoken_number(chars[at] & CODE_MASK) && rules->version >= 2)
            shape = spoken_number_at(line, start, rules);
        if (kind == DIGIT && shape.end == start) shape = number_at(line, start, rules, &refused);

        uint64_t hash;
        if (shape.end > start) {
            at = shape.end;
            kind = shape.kind;
            hash = hash_shape(kind);
        } else {
            const int joining = 1 << MARK | (in_word ? 1 << LETTER | 1 << DIGIT : 0);
            hash = extend(SEED, chars[at++] & CODE_MASK);
            for (; at < stop && joining >> kind_of(chars[at]) & 1; at++) {
                if (kind_of(chars[at]) == DIGIT && kind_of(chars[at - 1]) != DIGIT &&
                    number_at(line, at, rules, &refused).end > at)
                    break;
                hash = extend(hash, chars[at] & CODE_MASK);
            }
        }
        hashes[count] = hash;
        kinds[count] = (uint8_t)kind;
        first[count] = start;
        last[count++] = at;
    }
    return (Scan){count, hashes, kinds, first, last, folded};
}
