"""What each Unicode character folds to, as a table that compiled code can read.

Text is folded to its compatibility *decomposition*. Two strings have the same NFKD exactly when
they have the same NFKC, and decomposing needs no context, so it fits in a table and every folded
character keeps the offset of the character that it came from.
"""

import sys
import threading
from collections.abc import Mapping

import numpy as np

from textcnn.text.unicode_table import unicode_table

# A folded character is one uint32: code point, kind, and canonical combining class.
CODE_MASK, KIND_SHIFT, KIND_MASK, CLASS_SHIFT = (1 << 21) - 1, 21, 7, 24
SPACE, LETTER, DIGIT, UNSPACED, SYMBOL, MARK = range(6)
# An index entry is a position in the pool and a length; 0 means not looked up yet.
LENGTH_BITS = 5
LENGTH_MASK = (1 << LENGTH_BITS) - 1

_KINDS = {
    "space": SPACE, "letter": LETTER, "digit": DIGIT, "unspaced": UNSPACED, "symbol": SYMBOL,
    "surrogate": SYMBOL, "mark": MARK,
}  # fmt: skip
_TYPED_ALIKE = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'} | dict.fromkeys(
    "\u2010\u2012\u2013\u2212", "-"
)


def _entry(char: str) -> int | None:
    """Pack one folded character, or give None for one that a reader cannot see."""
    start, kind, combining_class = unicode_table().traits(char)
    if kind == "invisible":
        return None
    # The digits of every script run from 0 to 9.
    stand_ins = {"space": 32, "surrogate": 0xFFFD, "digit": 48 + (ord(char) - start) % 10}
    code = stand_ins.get(kind, ord(char))
    return code | _KINDS[kind] << KIND_SHIFT | combining_class << CLASS_SHIFT


class CharacterTable:
    """Filled as characters are met, since all of Unicode would take seconds at each start."""

    def __init__(self, replacements: Mapping[str, str]) -> None:
        self._replacements = str.maketrans({**_TYPED_ALIKE, **replacements})
        self.index = np.zeros(sys.maxunicode + 1, np.uint32)
        self.pool = np.zeros(sys.maxunicode + (1 << 17), np.uint32)
        self._used = 1
        self._lock = threading.Lock()

    def learn(self, text: str) -> None:
        with self._lock:
            for char in set(text):
                if not self.index[ord(char)]:
                    entries = self._fold(char)
                    self.pool[self._used : self._used + len(entries)] = entries
                    # Written last: kernels in other threads read the table without the lock.
                    self.index[ord(char)] = self._used << LENGTH_BITS | len(entries)
                    self._used += len(entries)

    def _fold(self, char: str) -> list[int]:
        entries = map(_entry, unicode_table().folded(char).translate(self._replacements))
        return [entry for entry in entries if entry is not None]
