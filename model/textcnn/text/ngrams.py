"""The features of the n-gram head, as 32-bit keys. Training and inference both list them here."""

from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import Floats1d, Ints1d, Keys1d
from textcnn.base.jit import compiled
from textcnn.text.characters import CODE_MASK, DIGIT
from textcnn.text.hashing import SEED, extend
from textcnn.text.scanner import Scan

TOKEN, PAIR, SKIP, AFFIX = range(4)
MOST_COUNTED = 16  # An n-gram that a text has more often counts as this many.
_EDGE = np.uint64(0x5BD1E995)  # stands before the first token and after the last
_PREFIX_LENGTHS = 1 << 3 | 1 << 4 | 1 << 6
_SUFFIX_LENGTH = 3


def count_weights(counts: bool) -> Floats1d:
    """How much an n-gram weighs in a text that has it no times, once, twice and so on."""
    times = np.arange(MOST_COUNTED + 1)
    return np.asarray((times > 0) * (1 + counts * np.log(np.maximum(times, 1))), np.float32)


class Ngrams(NamedTuple):
    """Features of several texts, end to end. A text's first features are its tokens, in order."""

    offsets: Ints1d  # (texts + 1,)
    keys: Keys1d  # (features,) uint32
    kinds: Ints1d  # (features,) TOKEN, PAIR (adjacent), SKIP (one token apart) or AFFIX
    tokens: Ints1d  # (features,) the position in its text of the first token, -1 for the edge


@compiled
def ngrams(scan: Scan) -> Ngrams:
    return ngrams_between(scan, 0, len(scan.hashes))


@compiled
def ngrams_between(scan: Scan, begin: int, stop: int) -> Ngrams:
    """The features that begin at these tokens of `scan`, so that a long text can go in parts."""
    hashes, texts = scan.hashes, len(scan.offsets) - 1
    most = 3 * (stop - begin) + texts
    for token in range(begin, stop):
        most += 4 * (scan.last[token] - scan.first[token] >= 3)
    keys, kinds = np.empty(most, np.uint32), np.empty(most, np.uint8)
    tokens, offsets = np.empty(most, np.int32), np.zeros(texts + 1, np.int64)
    used, one = np.uint64(0), np.uint64(1)
    for text in range(texts):
        low, high = scan.offsets[text], scan.offsets[text + 1]
        lowest, highest = max(low, begin), min(high, stop)
        for at in range(lowest, highest):
            keys[used], kinds[used], tokens[used] = hashes[np.uint64(at)], TOKEN, at - low
            used += one
        for kind in (PAIR, SKIP):  # A kind's number is also the distance between its two tokens.
            first = low - 1 if lowest == low else lowest
            for at in range(first, min(high + 1 - kind, highest) if highest > lowest else first):
                left = hashes[np.uint64(at)] if at >= low else _EDGE
                right = hashes[np.uint64(at + kind)] if at + kind < high else _EDGE
                keys[used] = extend(left * np.uint64(2 * kind + 1), right)
                kinds[used], tokens[used] = kind, at - low
                used += one
        for at in range(lowest, highest):
            start, end = scan.first[np.uint64(at)], scan.last[np.uint64(at)]
            if end - start < 3 or scan.kinds[np.uint64(at)] > DIGIT:
                continue
            state = ~SEED
            for length in range(1, min(end - start, 6) + 1):
                state = extend(state, np.uint64(scan.chars[start + length - 1] & CODE_MASK))
                if _PREFIX_LENGTHS >> length & 1:
                    keys[used], kinds[used], tokens[used] = state, AFFIX, at - low
                    used += one
            if end - start > _SUFFIX_LENGTH:
                state = _EDGE
                for place in range(end - _SUFFIX_LENGTH, end):
                    state = extend(state, np.uint64(scan.chars[np.uint64(place)] & CODE_MASK))
                keys[used], kinds[used], tokens[used] = state, AFFIX, at - low
                used += one
        offsets[text + 1] = used
    return Ngrams(offsets, keys[:used], kinds[:used], tokens[:used])
