"""Finding words among tokens. In a script without spaces, a word is up to four characters."""

from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import Bools1d, Bytes1d, Ints1d, Keys1d
from textcnn.base.native import call, core
from textcnn.text.characters import UNSPACED
from textcnn.text.hashing import text_hashes
from textcnn.text.scanner import Scan

LONGEST = 4  # tokens
COST_UNIT = 8  # A word's cost is -ln(its share of running text), times this.


class Words(NamedTuple):
    """The words of several texts, end to end. Every token is in exactly one."""

    offsets: Ints1d  # (texts + 1,) where each text's words begin
    starts: Ints1d  # (words + 1,) the position of each word's first token
    entries: Ints1d  # (words,) its place in the lexicon, or -1


def word_keys(scan: Scan) -> tuple[Keys1d, Bools1d]:
    """For a scan of single words: the key of each, and whether `segment` could ever find it."""
    sizes = np.diff(scan.offsets)
    spaced = np.diff(np.append(0, np.cumsum(scan.kinds != UNSPACED))[scan.offsets])
    usable = (sizes == 1) | ((sizes > 1) & (sizes <= LONGEST) & (spaced == 0))
    return text_hashes(scan.offsets, scan.hashes, as_words=True).astype(np.uint32), usable


def segment(scan: Scan, keys: Keys1d, costs: Bytes1d) -> Words:
    """The likeliest words of each text: those whose costs have the lowest sum."""
    tokens = len(scan.hashes)
    offsets = np.empty(scan.texts + 1, np.int64)
    starts = np.empty(tokens + 1, np.int64)
    entries = np.empty(tokens, np.int32)
    lexicon = keys.astype(np.uint32), costs.astype(np.uint8), len(keys)
    call(core.tools_segment, scan.pointers(), scan.texts, *lexicon, offsets, starts, entries)
    return Words(offsets, starts[: offsets[-1] + 1], entries[: offsets[-1]])
