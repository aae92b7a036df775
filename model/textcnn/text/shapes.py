"""Finding phone numbers, ID numbers and e-mail addresses among folded characters.

Each function reads `chars[at:stop]` and gives the end of the match, or `at` for none. Each looks
ahead a bounded distance or consumes what it reads, so tokenising stays linear.
"""

import numpy as np

from textcnn.base.arrays import Ints1d
from textcnn.base.jit import compiled
from textcnn.text.characters import CODE_MASK

# Token kinds that continue those of `characters`.
PHONE, ID_NUMBER, EMAIL = 8, 9, 10
SHAPE_NAMES = {PHONE: "<phone>", ID_NUMBER: "<id>", EMAIL: "<email>"}

_NAME_CODES = np.array([list(name.ljust(8, "\0").encode()) for name in SHAPE_NAMES.values()])
_FEWEST_DIGITS = 7
_ID_DIGITS = 15
_LONGEST_GROUP = 8
LONGEST_MAILBOX = 64
LONGEST_DOMAIN = 255


@compiled
def code_at(chars: Ints1d, at: int, stop: int) -> int:
    return int(chars[at] & CODE_MASK) if at < stop else 0


@compiled
def digits_end(chars: Ints1d, at: int, stop: int) -> int:
    while 48 <= code_at(chars, at, stop) <= 57:
        at += 1
    return at


@compiled
def is_year(chars: Ints1d, start: int, end: int) -> bool:
    if end - start != 4:
        return False
    century = (code_at(chars, start, end) - 48) * 10 + code_at(chars, start + 1, end) - 48
    return century == 19 or century == 20


@compiled
def date_end(chars: Ints1d, at: int, stop: int) -> int:
    """Match 2026-12-01, 01.12.2026 or 2025-2026, which have as many digits as a phone number."""
    first = digits_end(chars, at, stop)
    separator = code_at(chars, first, stop)
    if separator != 45 and separator != 46 and separator != 32:
        return at
    second = digits_end(chars, first + 1, stop)
    third = digits_end(chars, second + 1, stop) if code_at(chars, second, stop) == separator else 0
    if is_year(chars, at, first) and is_year(chars, first + 1, second):
        return second
    if third and 1 <= second - first - 1 <= 2:
        if is_year(chars, at, first) and 1 <= third - second - 1 <= 2:
            return third
        if first - at <= 2 and is_year(chars, second + 1, third):
            return third
    return at


@compiled
def number_end(chars: Ints1d, begin: int, at: int, stop: int) -> tuple[int, int]:
    """Match seven or more digits, alone or in groups: +86 138-0000-0000, (555) 010.0000.

    The text starts at `begin`. Gives the end and the kind. Fractions and IP addresses don't match.
    """
    end = digits_end(chars, at, stop)
    digits, group, dots = end - at, end - at, 0
    while group <= _LONGEST_GROUP:
        start = end
        while start - end < 3 and code_at(chars, start, stop) in (32, 40, 41, 45):  # space ( ) -
            start += 1
        dotted = start == end and code_at(chars, end, stop) in (
            46,
            47,
            95,
            0xB7,
            0x2014,
        )  # . / _ · —
        start += dotted
        following = digits_end(chars, start, stop)
        size = following - start
        if size == 0 or (size > _LONGEST_GROUP and digits > 4) or (dots and not dotted):
            break
        if dotted and not (2 <= group <= 4 and 2 <= size <= 4):
            break
        if digits != 6 and date_end(chars, start, stop) == start + 10:  # An ID has one there.
            break
        end, digits, group, dots = following, digits + size, size, dots + dotted
    if digits < _FEWEST_DIGITS or (dots and (digits < 10 or dots == 3)):
        return at, 0
    if at - begin >= 2 and 48 <= code_at(chars, at - 2, stop) <= 57 and digits < 11:
        if code_at(chars, at - 1, stop) in (46, 120):  # the tail of 3.14159265 or 0x00000001
            return at, 0
    if digits == 17 and code_at(chars, end, stop) == 120:  # the check character x
        end += 1
    return end, ID_NUMBER if digits >= _ID_DIGITS else PHONE


@compiled
def is_address_letter(code: int) -> bool:
    # Latin letters with their accents, Greek and Cyrillic; not Han, which has no word borders.
    return 97 <= code <= 122 or 48 <= code <= 57 or code == 45 or 0xDF <= code < 0x530


@compiled
def email_end(chars: Ints1d, at: int, stop: int) -> int:
    """Match mailbox@domain.tld."""
    sign = at
    while sign - at < LONGEST_MAILBOX:
        code = code_at(chars, sign, stop)
        if not (is_address_letter(code) or code in (37, 39, 43, 46, 95)):  # % ' + . _
            break
        sign += 1
    if code_at(chars, sign, stop) != 64:
        return at
    end, dots = sign + 1, 0
    while end - sign <= LONGEST_DOMAIN:
        code = code_at(chars, end, stop)
        if (code == 46 or (code == 0x3002 and not dots)) and is_address_letter(
            code_at(chars, end + 1, stop)
        ):
            dots += 1
        elif not (is_address_letter(code) or code == 95):
            break
        end += 1
    return end if dots else at


@compiled
def mask_end(chars: Ints1d, at: int, stop: int) -> tuple[int, int]:
    """Match a shape's own name, so that a masked text has the tokens of the original."""
    for shape in range(len(_NAME_CODES)):
        length = 0
        while _NAME_CODES[shape, length] == code_at(chars, at + length, stop) != 0:
            length += 1
        if _NAME_CODES[shape, length] == 0:
            return at + length, PHONE + shape
    return at, 0
