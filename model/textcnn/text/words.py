"""Finding words among tokens. In a script without spaces, a word is up to four characters."""

from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import Bools1d, Bytes1d, Hashes1d, Ints1d, Keys1d
from textcnn.base.jit import compiled
from textcnn.text.characters import UNSPACED
from textcnn.text.hashing import extend, find_rows
from textcnn.text.scanner import Scan

LONGEST = 4  # tokens
COST_UNIT = 8  # A word's cost is -ln(its share of running text), times this.
UNKNOWN_COST = 18 * COST_UNIT  # of a token that is not in the lexicon


class Words(NamedTuple):
    """The words of several texts, end to end. Every token is in exactly one."""

    offsets: Ints1d  # (texts + 1,) where each text's words begin
    starts: Ints1d  # (words + 1,) the position of each word's first token
    entries: Ints1d  # (words,) its place in the lexicon, or -1


@compiled
def word_keys(scan: Scan) -> tuple[Keys1d, Bools1d]:
    """For a scan of single words: the key of each, and whether `segment` could ever find it."""
    keys, usable = (
        np.zeros(len(scan.offsets) - 1, np.uint32),
        np.zeros(len(scan.offsets) - 1, np.bool_),
    )
    for word in range(len(keys)):
        low, high = scan.offsets[word], scan.offsets[word + 1]
        if high - low == 1 or (
            1 < high - low <= LONGEST and (scan.kinds[low:high] == UNSPACED).all()
        ):
            state = scan.hashes[low]
            for at in range(low + 1, high):
                state = extend(state, scan.hashes[at])
            keys[word], usable[word] = state, True
    return keys, usable


@compiled
def segment(scan: Scan, slots: Hashes1d, costs: Bytes1d) -> Words:
    """The likeliest words of each text: those whose costs have the lowest sum. Of equals, longer."""
    tokens, texts = len(scan.hashes), len(scan.offsets) - 1
    keys, firsts, used = np.empty(LONGEST * tokens, np.uint32), np.empty(tokens + 1, np.int64), 0
    for text in range(texts):
        high = scan.offsets[text + 1]
        for start in range(scan.offsets[text], high):
            firsts[start], state = used, scan.hashes[start]
            keys[used] = state
            used += 1
            for at in range(
                start + 1, min(start + LONGEST, high) if scan.kinds[start] == UNSPACED else 0
            ):
                if scan.kinds[at] != UNSPACED:
                    break
                state = extend(state, scan.hashes[at])
                keys[used] = state
                used += 1
    firsts[tokens] = used
    found = find_rows(slots, keys[:used])
    cheapest, lengths = np.zeros(tokens + 1, np.int64), np.ones(tokens, np.int32)
    for start in range(tokens - 1, -1, -1):
        first = firsts[start]
        best = cheapest[start + 1] + (costs[found[first]] if found[first] >= 0 else UNKNOWN_COST)
        for length in range(2, firsts[start + 1] - first + 1):
            entry = found[first + length - 1]
            if entry >= 0 and cheapest[start + length] + costs[entry] <= best:
                best, lengths[start] = cheapest[start + length] + costs[entry], length
        cheapest[start] = best
    offsets, starts = np.zeros(texts + 1, np.int64), np.empty(tokens + 1, np.int64)
    entries, at, count = np.empty(tokens, np.int32), 0, 0
    for text in range(texts):
        while at < scan.offsets[text + 1]:
            starts[count], entries[count] = at, found[firsts[at] + lengths[at] - 1]
            at += int(lengths[at])
            count += 1
        offsets[text + 1] = count
    starts[count] = tokens
    return Words(offsets, starts[: count + 1], entries[:count])
