/* From scored tokens to the spans of an explanation, which never part a word.
 *
 * Where the model has a lexicon, each Chinese word is a span. Other words, and the characters of a
 * model without one, are joined into phrases, each of which grows from its strongest part.
 */
#include <math.h>
#include <stdlib.h>

#include "model.h"

static const double joins_a_phrase = 0.4; /* of the score of the phrase's strongest part */
enum { PHRASE_ROOM = 6 }; /* characters of a script without spaces; any other word takes two */
/* Neighbouring characters that are this rare as words of their own are likelier to be a new word.
 */
enum { NEW_WORD_COST = 140, NEW_WORD_LENGTH = 3 };

typedef struct {
    double score;
    int32_t first;  /* token */
    int32_t phrase; /* the number of the unit that it grew from, or -1 */
    int32_t room;   /* how much of a phrase it takes, or 0 if it stays alone */
} Unit;

typedef struct {
    double strength;
    int32_t unit;
} Peak;

/* As in 3.5% */
static bool continues_a_number(const Scan *scan, int32_t at) {
    if (!at || scan->last[at - 1] != scan->first[at]) return false;
    const uint32_t before = scan->folded.chars[scan->first[at] - 1] & CODE_MASK;
    const uint32_t here = scan->folded.chars[scan->first[at]] & CODE_MASK;
    return (is_digit(before) && is_one_of(here, "%.")) || (before == '.' && is_digit(here));
}

/* The units are the words, with what a lexicon cannot know joined up: new words, and numbers. */
static int32_t find_units(const Lexicon *lexicon, const Scan *scan, Words words,
                          const double *of_tokens, Unit *units) {
    int32_t count = 0;
    for (int32_t word = 0, last_cost = 0; word < words.count; word++) {
        const int32_t at = words.starts[word], kind = scan->kinds[at];
        const bool is_alone = words.starts[word + 1] == at + 1 && kind == UNSPACED;
        const int32_t cost = is_alone ? lexicon->costs[words.entries[word]] : 0;
        const bool is_new_word = cost && last_cost && cost + last_cost >= NEW_WORD_COST &&
                                 at - units[count - 1].first < NEW_WORD_LENGTH;
        if (!lexicon->count || !(is_new_word || continues_a_number(scan, at))) {
            const int32_t room = kind == UNSPACED ? !lexicon->count : kind == SYMBOL ? 0 : 2;
            units[count++] = (Unit){0, at, -1, room};
        }
        for (int32_t token = at; token < words.starts[word + 1]; token++)
            units[count - 1].score += of_tokens[token];
        last_cost = cost;
    }
    units[count].first = scan->count;
    return count;
}

static int strongest_first(const void *first, const void *second) {
    const Peak *a = first, *b = second;
    return a->strength == b->strength ? a->unit - b->unit : a->strength > b->strength ? -1 : 1;
}

static void grow_phrase(Unit *units, int32_t count, int32_t peak) {
    int32_t sides[] = {peak - 1, peak + 1}, room = PHRASE_ROOM - units[peak].room;
    units[peak].phrase = peak;
    while (room > 0 && units[peak].room && units[peak].score != 0) {
        int best = -1;
        double strength = joins_a_phrase;
        for (int side = 0; side < 2; side++) {
            const int32_t at = sides[side];
            if (at < 0 || at >= count || units[at].phrase >= 0 || !units[at].room) continue;
            if (units[at].score / units[peak].score < strength) continue;
            best = side;
            strength = units[at].score / units[peak].score;
        }
        if (best < 0) return;
        units[sides[best]].phrase = peak;
        room -= units[sides[best]].room;
        sides[best] += best ? 1 : -1;
    }
}

int32_t join_phrases(const Model *model, Text text, const Scan *scan, Words words,
                     const double *of_tokens, Arena *arena, textcnn_span *spans) {
    Unit *units = TAKE(arena, Unit, words.count + 1);
    Peak *peaks = TAKE(arena, Peak, words.count);
    if (arena->failed) return 0;
    const int32_t count = find_units(&model->lexicon, scan, words, of_tokens, units);
    int32_t growing = 0, used = 0;
    for (int32_t at = 0; at < count; at++) {
        if (units[at].room) peaks[growing++] = (Peak){fabs(units[at].score), at};
        else units[at].phrase = at;
    }
    qsort(peaks, (size_t)growing, sizeof *peaks, strongest_first);
    for (int32_t at = 0; at < growing; at++)
        if (units[peaks[at].unit].phrase < 0) grow_phrase(units, count, peaks[at].unit);
    for (int32_t at = 0; at < count; at++) {
        const int32_t start = token_start(scan, units[at].first);
        /* One character can fold to several tokens, as an ellipsis does; those stay in one span. */
        if (!at || (units[at].phrase != units[at - 1].phrase && start >= spans[used - 1].end))
            spans[used++] = (textcnn_span){.start = start};
        spans[used - 1].end = token_end(scan, text, units[at + 1].first - 1);
        spans[used - 1].score += units[at].score;
    }
    return used;
}
