"""The tokeniser's facts about characters, pinned to one Unicode version.

Each Python has another version, and a model must answer the same on all of them. So these come
from a file, which scripts/pin_unicode.py wrote, and not from `unicodedata`.
"""

import bisect
import json
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import NamedTuple

UNICODE_VERSION = "14.0"


class Traits(NamedTuple):
    start: int  # the first code point of a run of characters that have the same traits
    kind: str  # space, invisible, surrogate, digit, mark, unspaced, letter or symbol
    combining_class: int


@dataclass(frozen=True)
class UnicodeTable:
    runs: list[list[int | str]]  # each has the fields of `Traits`
    folds: dict[str, str]

    def traits(self, char: str) -> Traits:
        place = bisect.bisect_right(self.runs, ord(char), key=lambda run: int(run[0])) - 1
        return Traits._make(self.runs[place])

    def folded(self, char: str) -> str:
        """The compatibility decomposition of `char`, in lower case."""
        if "\uac00" <= char <= "\ud7a3":  # Hangul decomposes the same in every version.
            return unicodedata.normalize("NFD", char)
        return self.folds.get(char, char)

    def decomposed(self, token: str) -> str:
        """NFD. Only a token's first character can be newer than this table, and it stays whole."""
        if token and self.folded(token[0]) == token[0]:
            return token[0] + unicodedata.normalize("NFD", token[1:])
        return unicodedata.normalize("NFD", token)


@cache
def unicode_table() -> UnicodeTable:
    stored = json.loads(
        (resources.files(__package__) / f"unicode-{UNICODE_VERSION}.json").read_bytes()
    )
    return UnicodeTable(stored["runs"], stored["folds"])
