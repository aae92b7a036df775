"""The one tokeniser for training, serving and monitoring."""

import copy
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import Ints1d
from textcnn.text.characters import CODE_MASK, PHONE, SHAPE_NAMES, character_table
from textcnn.text.scanner import Scan, scan_texts
from textcnn.text.shape_rules import ShapeRules

_LATEST_RULES = ShapeRules()
_LONGEST_SHAPE = 400  # characters of an e-mail address


class Token(NamedTuple):
    """A folded spelling, and the place in the original text that it came from."""

    text: str
    start: int
    end: int


class Tokenizer:
    """Folds width, case and script, then splits into words, single characters and shapes.

    >>> [token.text for token in Tokenizer().tokenize("ＡPP闪退 404 👍 13800000000")]
    ['app', '闪', '退', '404', '👍', '<phone>']
    """

    def __init__(
        self, script_table: Mapping[str, str] | None = None, rules: ShapeRules = _LATEST_RULES
    ) -> None:
        self.script_table = dict(script_table or {})
        self.characters = character_table(self.script_table)
        self.rules = rules
        self.packed_rules = rules.packed()

    def with_rules(self, rules: ShapeRules) -> "Tokenizer":
        """The same tokeniser with other rules. The two share their table of characters."""
        other = copy.copy(self)
        other.rules = rules
        other.packed_rules = rules.packed()
        return other

    def scan(self, texts: Sequence[str]) -> Scan:
        return scan_texts(texts, self.characters, self.packed_rules)

    def tokenize(self, text: str) -> list[Token]:
        scan = self.scan([text])
        starts, ends = spans(scan)
        names = spellings(scan, np.arange(len(scan.hashes)))
        return list(map(Token, names, starts.tolist(), ends.tolist()))

    def mask(self, text: str, most: int | None = None) -> str:
        """Replace phone numbers, ID numbers and e-mail addresses with the names of their shapes.

        It gives at most `most` characters, and then reads only the start of a long text. Where an
        older model's rules hide less, the latest rules are used.
        """
        if most is not None and len(text) > 4 * most + _LONGEST_SHAPE:
            # The cut may fall inside a shape, so the end of what was read is left out.
            return self.mask(text[: 4 * most + _LONGEST_SHAPE])[:-_LONGEST_SHAPE][:most]
        is_enough = self.rules.hides_all_known_shapes
        scan = (self if is_enough else self.with_rules(_LATEST_RULES)).scan([text])
        parts = []
        done = 0
        for token in np.flatnonzero(scan.kinds >= PHONE).tolist():
            parts += [
                text[done : scan.origins[scan.first[token]]],
                SHAPE_NAMES[scan.kinds[token]],
            ]
            done = scan.origins[scan.last[token] - 1] + 1
        return ("".join(parts) + text[done:])[:most]


@cache
def default_tokenizer() -> Tokenizer:
    """The tokeniser of new models: traditional characters fold to simplified ones, by OpenCC."""
    from opencc import OpenCC

    han = [chr(code) for code in range(0x3400, 0xA000)]
    folded = han
    for profile in ("tw2s", "hk2s", "t2s", "tw2s"):  # until no result folds any further
        # One character a line, so that no phrase rule applies.
        folded = OpenCC(profile).convert("\n".join(folded)).split("\n")
    return Tokenizer({old: new for old, new in zip(han, folded, strict=True) if old != new})


def spans(scan: Scan) -> tuple[Ints1d, Ints1d]:
    """Where each token starts and ends in its original text."""
    return scan.origins[scan.first], scan.origins[scan.last - 1] + 1


def owners(offsets: Ints1d) -> Ints1d:
    """For items stored end to end, the number of the text that each belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def spellings(scan: Scan, tokens: Ints1d) -> list[str]:
    """The folded spellings of the tokens at these positions."""
    if not len(tokens):
        return []
    codes = scan.chars[: scan.last[-1]] & np.uint32(CODE_MASK)
    folded = codes.tobytes().decode("utf-32-le")
    places = (part[tokens].tolist() for part in (scan.kinds, scan.first, scan.last))
    return [
        SHAPE_NAMES.get(kind) or unicodedata.normalize("NFC", folded[first:last])
        for kind, first, last in zip(*places, strict=True)
    ]
