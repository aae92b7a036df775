"""What each Unicode character folds to, as a table that compiled code can read.

Text is folded to its compatibility *decomposition*. Two strings have the same NFKD exactly when
they have the same NFKC, and decomposing needs no context, so it fits in a table and every folded
character keeps the offset of the character that it came from.
"""

import sys
import threading
import unicodedata
from collections.abc import Mapping

import numpy as np

# A folded character is one uint32: code point, kind, and canonical combining class.
CODE_MASK, KIND_SHIFT, KIND_MASK, CLASS_SHIFT = (1 << 21) - 1, 21, 7, 24
SPACE, LETTER, DIGIT, UNSPACED, SYMBOL, MARK = range(6)
# An index entry is a position in the pool and a length; 0 means not looked up yet.
LENGTH_BITS = 5
LENGTH_MASK = (1 << LENGTH_BITS) - 1

_UNSPACED_SCRIPTS = (
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x2E80, 0x312F),  # radicals, kana, bopomofo
    (0x31A0, 0x9FFF),  # Han
    (0xA000, 0xA4CF),  # Yi
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
)
_INVISIBLE_MARKS = ((0x034F, 0x034F), (0x180B, 0x180F), (0xFE00, 0xFE0F), (0xE0100, 0xE01EF))
_TYPED_ALIKE = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'} | dict.fromkeys(
    "\u2010\u2012\u2013\u2212", "-"
)


def _within(code: int, ranges: tuple[tuple[int, int], ...]) -> bool:
    return any(low <= code <= high for low, high in ranges)


def _entry(char: str) -> int | None:
    """Pack one folded character, or give None for one that a reader cannot see."""
    code, category = ord(char), unicodedata.category(char)
    if char.isspace():
        code, kind = 32, SPACE
    elif category in ("Cc", "Cf") or _within(code, _INVISIBLE_MARKS):
        return None
    elif category == "Cs":
        code, kind = 0xFFFD, SYMBOL
    elif category == "Nd":
        code, kind = 48 + unicodedata.digit(char), DIGIT
    elif category[0] == "M":
        kind = MARK
    elif category[0] not in "PS" and _within(code, _UNSPACED_SCRIPTS):
        kind = UNSPACED
    else:
        kind = LETTER if category[0] == "L" else SYMBOL
    return code | kind << KIND_SHIFT | unicodedata.combining(char) << CLASS_SHIFT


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
        folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", char).casefold())
        entries = map(_entry, folded.translate(self._replacements))
        return [entry for entry in entries if entry is not None]
