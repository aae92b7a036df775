"""Finding the long numbers in training rows that are codes, such as 80070005, and not people's."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from textcnn.text.characters import DIGIT, LETTER
from textcnn.text.shape_rules import FEWEST_CODE_DIGITS, ShapeRules
from textcnn.text.tokenizer import Tokenizer, default_tokenizer, owners, spans, spellings

FEWEST_ROWS = 8
_MOST_CODES = 2_000
_NUMBER = re.compile(r"(?<!\d)\d{7,8}(?!\d)")
# What stands just before a short phone number, such as Hong Kong's, or an account number.
_PERSONAL_CUE = re.compile(
    r"([电電][话話]|手[机機]|座[机機]|[号號][码碼]|[致回来來][电電]|[拨撥]打|[请請]打|[联聯][系繫絡络]|微信|[证證]件?|"
    r"工[号號]|[学學][号號]|[护護]照|\b(qq|tel|phone|mobile|cell|call|whatsapp|passport)( me)?|"
    r"(\+|\b00?)\d{1,3})"
    r"([号號码碼是为為我:：.,，)）\s-]|\b(no|number|is|on|at)\b){0,6}$",
    re.IGNORECASE | re.ASCII,
)  # Such words count from further away, on either side, unless a word for a code is there too.
_NEARBY_CUE = re.compile(
    r"手[机機][号號]|[电電][话話]|[号號][码碼]|[热熱][线線]|[联聯][系繫絡络]|[致回][电電]|[拨撥]打|微信|"
    r"\b(tel|phone|mobile|contact|hotline|whatsapp)\b",
    re.IGNORECASE | re.ASCII,
)
_CODE_CUE = re.compile(
    r"[错錯][误誤]|[报報][错錯]|代[码碼]|故障|[异異]常|失[败敗]|err|code|fail|0x", re.IGNORECASE
)


def tokenizer_for(texts: Sequence[str], inherited: Iterable[str] = ()) -> Tokenizer:
    """The tokeniser of a model that is trained on `texts`. `inherited` codes are its parent's."""
    codes = tuple(sorted({*recurring_codes(texts), *inherited}))
    return default_tokenizer().with_rules(ShapeRules(codes=codes))


def exact_tokenizer() -> Tokenizer:
    """For telling whether two texts are the same: to this one, every possible code is a token."""
    return default_tokenizer().with_rules(ShapeRules(codes=None))


def _is_called_personal(text: str, start: int) -> bool:
    """Of the number that begins at `start`."""
    before, after = text[max(start - 24, 0) : start], text[start : start + 28]
    is_near = _NEARBY_CUE.search(before + after) and not _CODE_CUE.search(before + after)
    return bool(is_near or _PERSONAL_CUE.search(before))


def recurring_codes(texts: Sequence[str]) -> list[str]:
    """Numbers of 7 or 8 digits that many different rows have, and don't call a phone number."""
    distinct = [text for text in dict.fromkeys(texts) if _NUMBER.search(text)]
    scan = exact_tokenizer().scan(distinct)
    is_long = scan.last - scan.first >= FEWEST_CODE_DIGITS
    tokens = np.flatnonzero(is_long & np.isin(scan.kinds, (LETTER, DIGIT)))
    row_of, (starts, _) = owners(scan.offsets), spans(scan)
    rows, cued = defaultdict[str, set[int]](set), defaultdict[str, set[int]](set)
    for token, spelling in zip(tokens, spellings(scan, tokens), strict=True):
        for number in _NUMBER.finditer(spelling):
            row, start = int(row_of[token]), starts[token] + number.start()
            rows[number[0]].add(row)
            if _is_called_personal(distinct[row], start):
                cued[number[0]].add(row)
    codes = [
        code
        for code, holders in rows.items()
        if len(holders) >= FEWEST_ROWS and len(cued[code]) < len(holders) / 4
    ]
    return sorted(codes, key=lambda code: (-len(rows[code]), code))[:_MOST_CODES]
