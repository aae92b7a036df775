#include "ngrams.h"

#include "hashing.h"

/* EDGE stands before the first token and after the last. */
enum { EDGE = 0x5BD1E995, PREFIX_LENGTHS = 1 << 3 | 1 << 4 | 1 << 6, SUFFIX_LENGTH = 3 };

ALWAYS_INLINE void put(Ngrams out, int32_t at, uint64_t key, int kind, int32_t token) {
    out.keys[at] = (uint32_t)key;
    if (!out.kinds) return;
    out.kinds[at] = (uint8_t)kind;
    out.tokens[at] = token;
}

ALWAYS_INLINE int32_t put_pairs(const Scan scan, int32_t begin, int32_t stop, int kind, Ngrams out,
                                int32_t used) {
    const uint64_t *hashes = scan.hashes, factor = 2 * (uint64_t)kind + 1;
    if (begin == 0)
        put(out, used++, extend(EDGE * factor, kind <= scan.count ? hashes[kind - 1] : EDGE), kind,
            -1);
    int32_t at = begin;
    for (; at < MIN(stop, scan.count - kind); at++)
        put(out, used++, extend(hashes[at] * factor, hashes[at + kind]), kind, at);
    if (at < stop && at + kind == scan.count)
        put(out, used++, extend(hashes[at] * factor, EDGE), kind, at);
    return used;
}

ALWAYS_INLINE int32_t list(const Scan scan, int32_t begin, int32_t stop, Ngrams out) {
    int32_t used = 0;
    for (int32_t at = begin; at < stop; at++) put(out, used++, scan.hashes[at], TOKEN, at);
    used = put_pairs(scan, begin, stop, PAIR, out, used);
    used = put_pairs(scan, begin, stop, SKIP, out, used);
    for (int32_t at = begin; at < stop; at++) {
        const uint32_t *chars = scan.folded.chars + scan.first[at];
        const int32_t length = scan.last[at] - scan.first[at];
        if (length < 3 || scan.kinds[at] > DIGIT) continue;
        /* Six characters are always hashed, and only what counts is kept: that saves branches. */
        uint64_t state = ~SEED;
        for (int32_t size = 1; size <= 6; size++) {
            state = extend(state, chars[MIN(size, length) - 1] & CODE_MASK);
            if (!(PREFIX_LENGTHS >> size & 1)) continue;
            put(out, used, state, AFFIX, at);
            used += size <= length;
        }
        state = EDGE;
        for (int32_t back = SUFFIX_LENGTH; back > 0; back--)
            state = extend(state, chars[length - back] & CODE_MASK);
        put(out, used, state, AFFIX, at);
        used += length > SUFFIX_LENGTH;
    }
    return used;
}

int32_t list_ngrams(const Scan *scan, int32_t begin, int32_t stop, Ngrams out) {
    if (begin >= stop) return 0;
    return out.kinds ? list(*scan, begin, stop, out)
                     : list(*scan, begin, stop, (Ngrams){out.keys, NULL, NULL});
}

int32_t list_pairs(const Scan *scan, uint32_t *keys) {
    return scan->count ? put_pairs(*scan, 0, scan->count, PAIR, (Ngrams){keys, NULL, NULL}, 0) : 0;
}
