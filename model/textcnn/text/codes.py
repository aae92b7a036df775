"""Long numbers that are codes, such as 80070005. Only the user can tell them from people's."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from textcnn.text.shape_rules import CODE, ShapeRules
from textcnn.text.tokenizer import Tokenizer, default_tokenizer

FEWEST_TEXTS = 8
_WHOLE_CODE = re.compile(rf"(?<!\d){CODE.pattern}(?!\d)")


def tokenizer_sparing(codes: Iterable[str]) -> Tokenizer:
    """The tokeniser of a new model, for which these numbers are tokens and are not masked."""
    return default_tokenizer().with_rules(ShapeRules(codes=tuple(sorted(set(codes)))))


def exact_tokenizer() -> Tokenizer:
    """For telling whether two texts are the same: to this one, every possible code is a token."""
    return default_tokenizer().with_rules(ShapeRules(codes=None))


def recurring_numbers(texts: Sequence[str], tokenizer: Tokenizer) -> list[list[int]]:
    """For each masked number that may be a code, the positions of the texts that have it."""
    holders = defaultdict[str, dict[str, int]](dict)
    for position, text in enumerate(texts):
        for number in _WHOLE_CODE.findall(text):
            holders[number].setdefault(text, position)
    return [
        list(positions.values())
        for number, positions in holders.items()
        if len(positions) >= FEWEST_TEXTS
        and any(number not in tokenizer.mask(text) for text in positions)
    ]
