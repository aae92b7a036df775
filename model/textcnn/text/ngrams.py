"""The features of the n-gram head, as 32-bit keys. core/src/ngrams.c lists them."""

from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import Floats1d, Ints1d, Keys1d
from textcnn.base.native import call, core
from textcnn.text.scanner import Scan

TOKEN, PAIR, SKIP, AFFIX = range(4)
MOST_COUNTED = 16  # An n-gram that a text has more often counts as this many.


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


def ngrams(scan: Scan) -> Ngrams:
    with_affixes = np.count_nonzero(scan.last - scan.first >= 3)
    most = 3 * len(scan.hashes) + 4 * with_affixes + scan.texts + 1
    offsets = np.empty(scan.texts + 1, np.int64)
    keys, kinds, tokens = (np.empty(most, x) for x in (np.uint32, np.uint8, np.int32))
    call(core.tools_ngrams, scan.pointers(), scan.texts, offsets, keys, kinds, tokens)
    return Ngrams._make((offsets, *(x[: offsets[-1]] for x in (keys, kinds, tokens))))
