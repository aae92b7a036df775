"""The core's tokeniser: texts in, token hashes and offsets out."""

import ctypes
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from textcnn.base.arrays import Hashes1d, Ints1d, Keys1d
from textcnn.base.native import call, core, end_to_end

_TYPES = (np.int64, np.uint64, np.uint8, np.int32, np.int32, np.uint32, np.int32)


class Scan(NamedTuple):
    """The tokens of several texts, end to end."""

    offsets: Ints1d  # (texts + 1,) where each text's tokens begin
    hashes: Hashes1d  # (tokens,)
    kinds: Ints1d  # (tokens,) a kind from `characters`
    first: Ints1d  # (tokens,) where the token begins in `chars`
    last: Ints1d  # (tokens,) and where it ends, exclusive
    chars: Ints1d  # folded characters
    origins: Ints1d  # for each of `chars`, its offset in the original text

    @property
    def texts(self) -> int:
        return len(self.offsets) - 1

    def pointers(self) -> Any:
        """`Scans` of core/python/tools.h."""
        assert all(x.dtype == t and x.flags.c_contiguous for x, t in zip(self, _TYPES, strict=True))
        return (ctypes.c_void_p * len(self))(*(array.ctypes.data for array in self))


def scan_texts(texts: Sequence[str], characters: Keys1d, rules: Ints1d) -> Scan:
    """`characters` is from `character_table`, and `rules` from `ShapeRules.packed`."""
    codes, lengths, count = end_to_end(texts)
    room = call(core.tools_folded_size, characters, codes, len(codes) // 4)
    arrays: list[Any] = [np.empty(room, element) for element in _TYPES[1:]]
    scan = Scan(np.empty(count + 1, np.int64), *arrays)
    size = call(
        core.tools_scan, characters, rules, len(rules) - 1, codes, lengths, count, scan.pointers()
    )
    of_tokens = (array[: scan.offsets[-1]] for array in arrays[:4])
    return Scan._make((scan.offsets, *of_tokens, scan.chars[:size], scan.origins[:size]))
