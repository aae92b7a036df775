"""What the second version of the shape rules adds to the first, which is in `shapes`.

It finds phone numbers, ID numbers and e-mail addresses that are written with escapes (`a%40b.cn`)
or with unusual marks between their parts (`010.87654321`), and it spares a model's known codes.
"""

import numpy as np

from textcnn.base.arrays import Ints1d
from textcnn.base.jit import compiled
from textcnn.text.shape_rules import EVERY_CODE, FEWEST_CODE_DIGITS, MOST_CODE_DIGITS
from textcnn.text.shapes import (
    ID_NUMBER,
    LONGEST_DOMAIN,
    LONGEST_MAILBOX,
    PHONE,
    code_at,
    digits_end,
    is_address_letter,
    is_year,
    number_end,
)


def _codes(text: str) -> tuple[int, ...]:
    return tuple(map(ord, text))


_GAP_MARKS = _codes(" ()-./_+*~,#|·—、。\xa0")
_LOCAL_GAP_MARKS = _codes(" -.·")  # Two short numbers around any other mark are just two numbers.
_MAILBOX_MARKS = _codes("%'+._")
_NBSP = np.array(_codes("&nbsp;"))
_AT_SIGNS = np.array([_codes(sign.ljust(8, "\0")) for sign in ("[at]", "(at)", "&commat;")])
_LONGEST_GAP = 3
_MOST_GROUPS = 4


@compiled
def _number_at(chars: Ints1d, at: int, stop: int, base: int, most: int) -> tuple[int, int]:
    """The value of up to `most` digits, and where they end."""
    value, end = 0, at
    while end - at < most:
        code = code_at(chars, end, stop)
        digit = code - 48 if 48 <= code <= 57 else code - 87 if 97 <= code <= 102 else base
        if digit >= base:
            break
        value, end = value * base + digit, end + 1
    return value, end


@compiled
def _spells(chars: Ints1d, at: int, stop: int, word: Ints1d) -> int:
    """Where `word`, which zeros may pad, ends if it stands at `at`. Otherwise 0."""
    for code in word:
        if code and code_at(chars, at, stop) != code:
            return 0
        at += code != 0
    return at


@compiled
def _unescaped(chars: Ints1d, at: int, stop: int) -> tuple[int, int]:
    """The character at `at`, and its end. %40, %2540, &#64; and \\u0040 are each one."""
    code, following = code_at(chars, at, stop), code_at(chars, at + 1, stop)
    if code == 37:  # %
        value, end = _number_at(chars, at + 1, stop, 16, 2)
        if end == at + 3:
            again, further = _number_at(chars, end, stop, 16, 2)
            return (again, further) if value == 37 and further == end + 2 else (value, end)
    elif code == 92 and following == 117:  # \u
        value, end = _number_at(chars, at + 2, stop, 16, 4)
        if end == at + 6:
            return value, end
    elif code == 38 and following == 35:  # &#
        is_hex = code_at(chars, at + 2, stop) == 120
        value, end = _number_at(chars, at + 2 + is_hex, stop, 16 if is_hex else 10, 6)
        if code_at(chars, end, stop) == 59:
            return value, end + 1
    elif code == 38 and _spells(chars, at, stop, _NBSP):
        return 32, at + len(_NBSP)
    return code, at + 1


@compiled
def _at_sign_end(chars: Ints1d, at: int, stop: int) -> int:
    """Match @, an escape for it, [at] or (at). Spaces count if they are on both sides."""
    spaced = code_at(chars, at, stop) == 32
    code, end = _unescaped(chars, at + spaced, stop)
    if code != 64:
        end = 0
        for spelling in _AT_SIGNS:
            end = max(end, _spells(chars, at + spaced, stop, spelling))
    if end == 0 or (spaced and code_at(chars, end, stop) != 32):
        return 0
    return end + spaced


@compiled
def any_email_end(chars: Ints1d, at: int, stop: int) -> int:
    """Match an address whose @ or dots are disguised. Gives `at` for none."""
    place, start = at, 0
    while place - at < LONGEST_MAILBOX:
        code = code_at(chars, place, stop)
        if not is_address_letter(code):
            start = _at_sign_end(chars, place, stop)
            if start or code not in _MAILBOX_MARKS:
                break
        place += 1
    end, last_dot = start, 0
    while start and end - start < LONGEST_DOMAIN:
        code, following = _unescaped(chars, end, stop)
        if code == 46 and end > start and is_address_letter(code_at(chars, following, stop)):
            last_dot = following
        elif not is_address_letter(code_at(chars, end, stop)):
            break
        end = following
    # A domain ends in letters, which `3 @ 2.50` does not.
    return end if last_dot and code_at(chars, last_dot, stop) > 57 else at


@compiled
def _gap_end(chars: Ints1d, at: int, stop: int) -> int:
    for _ in range(_LONGEST_GAP):
        code, end = _unescaped(chars, at, stop)
        if code not in _GAP_MARKS:
            break
        at = end
    return at


@compiled
def _grouped_end(chars: Ints1d, at: int, stop: int) -> tuple[int, int]:
    """Match groups of three or more digits whose sizes are those of a phone or an ID number."""
    first_end = digits_end(chars, at, stop)
    first = first_end - at
    if not 3 <= first <= 14:
        return at, 0
    lead, second = code_at(chars, at, stop) - 48, code_at(chars, at + 1, stop) - 48
    end, digits, shape_end, shape = first_end, first, at, 0
    for groups in range(2, _MOST_GROUPS + 1):
        start = _gap_end(chars, end, stop)
        size = digits_end(chars, start, stop) - start
        if size < 3:
            break
        end, digits = start + size, digits + size
        mobile = digits == 11 and lead == 1 and second >= 3
        landline = lead == 0 and first <= 4 and 7 <= digits - first <= 8
        american = groups == 3 and first == 3 and size == 4 and digits == 10
        local = groups == 2 and first <= 4 and size == 4 and not is_year(chars, at, first_end)
        if local:
            local = _unescaped(chars, first_end, stop)[0] in _LOCAL_GAP_MARKS
        has_check_letter = digits == 17 and code_at(chars, end, stop) == 120
        if first in (6, 14) and (digits == 18 or has_check_letter):
            return end + has_check_letter, ID_NUMBER
        if mobile or landline or american or local:
            shape_end, shape = end, PHONE
    return shape_end, shape


@compiled
def _is_code(chars: Ints1d, at: int, stop: int, rules: Ints1d) -> bool:
    size = digits_end(chars, at, stop) - at
    if not FEWEST_CODE_DIGITS <= size <= MOST_CODE_DIGITS or len(rules) == 1:
        return False
    value = 10**size + _number_at(chars, at, stop, 10, size)[0]
    place = 1 + np.searchsorted(rules[1:], value)
    return bool(rules[1] == EVERY_CODE or (place < len(rules) and rules[place] == value))


@compiled
def personal_number_end(
    chars: Ints1d, at: int, stop: int, end: int, shape: int, rules: Ints1d
) -> tuple[int, int]:
    """Revise what the first version matched, `at` to `end`. Gives the end and the kind."""
    grouped_end, grouped_shape = _grouped_end(chars, at, stop)
    if grouped_end > at:
        return (grouped_end, grouped_shape) if grouped_end > end else (end, shape)
    if _is_code(chars, at, stop, rules):
        return at, 0
    # In `line 12 80070005` the first version takes both numbers for one.
    for place in range(at + 1, end if shape == PHONE else at):
        if code_at(chars, place, stop) == 32 and _is_code(chars, place + 1, stop, rules):
            return number_end(chars, at, at, place)
    return end, shape
