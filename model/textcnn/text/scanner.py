"""The compiled tokeniser: code points in, token hashes and offsets out."""

from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import Bools1d, Hashes1d, Ints1d
from textcnn.base.jit import compiled
from textcnn.text.characters import (
    CLASS_SHIFT,
    CODE_MASK,
    DIGIT,
    KIND_MASK,
    KIND_SHIFT,
    LENGTH_BITS,
    LENGTH_MASK,
    LETTER,
    MARK,
    SPACE,
)
from textcnn.text.disguises import any_email_end, personal_number_end
from textcnn.text.hashing import SEED, extend, hash_token
from textcnn.text.shapes import EMAIL, PHONE, SHAPE_NAMES, date_end, email_end, mask_end, number_end

_SHAPE_HASHES = tuple(np.uint64(hash_token(name)) for name in SHAPE_NAMES.values())
_MAY_BEGIN_AT_SIGN = np.array([chr(code) in "@%&\\[(" for code in range(128)])
_LONGEST_MARK_RUN = 30  # Unicode's own bound for stream-safe text


class Scan(NamedTuple):
    """The tokens of several texts, end to end."""

    offsets: Ints1d  # (texts + 1,) where each text's tokens begin
    hashes: Hashes1d  # (tokens,)
    kinds: Ints1d  # (tokens,) a kind from `characters` or `shapes`
    first: Ints1d  # (tokens,) where the token begins in `chars`
    last: Ints1d  # (tokens,) and where it ends, exclusive
    chars: Ints1d  # folded characters
    origins: Ints1d  # for each of `chars`, its offset in the original text


@compiled
def folded_size(codes: Ints1d, index: Ints1d) -> int:
    """How many characters `codes` fold to at most, or -1 if the table lacks one of them."""
    size = 0
    for code in codes:
        if index[code] == 0:
            return -1
        size += index[code] & LENGTH_MASK
    return size


@compiled
def _fold(
    codes: Ints1d, lengths: Ints1d, index: Ints1d, pool: Ints1d, size: int
) -> tuple[Ints1d, Ints1d, Ints1d, Bools1d]:
    """Fold each text, make each run of spaces one space, and put marks in canonical order."""
    chars, origins = np.empty(size, np.uint32), np.empty(size, np.int32)
    stops, has_at_sign = np.empty(len(lengths), np.int64), np.zeros(len(lengths), np.bool_)
    source, used = 0, 0
    for text in range(len(lengths)):
        begin, after_space, at_sign = used, True, False
        for offset in range(lengths[text]):
            entry = index[codes[np.uint64(source + offset)]]
            for part in range(entry & LENGTH_MASK):
                char = pool[np.uint64((entry >> LENGTH_BITS) + part)]
                is_space = char == 32
                if is_space & after_space:
                    continue
                after_space = is_space
                at_sign |= (char & CODE_MASK < 128) & _MAY_BEGIN_AT_SIGN[char & 127]
                at, order = used, char >> CLASS_SHIFT
                if order:
                    floor = max(begin, used - _LONGEST_MARK_RUN)
                    while at > floor and chars[at - 1] >> CLASS_SHIFT > order:
                        chars[at] = chars[at - 1]
                        at -= 1
                chars[np.uint64(at)] = char
                origins[np.uint64(used)] = offset
                used += 1
        source += lengths[text]
        stops[text], has_at_sign[text] = used, at_sign
    return chars, origins, stops, has_at_sign


@compiled
def scan_texts(
    codes: Ints1d, lengths: Ints1d, index: Ints1d, pool: Ints1d, rules: Ints1d, size: int
) -> Scan:
    """Split texts into words, single characters and shapes. `size` comes from `folded_size`.

    `rules` is from `ShapeRules.packed`.
    """
    chars, origins, stops, has_at_sign = _fold(codes, lengths, index, pool, size)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    hashes, kinds = np.empty(size, np.uint64), np.empty(size, np.uint8)
    first, last = np.empty(size, np.int32), np.empty(size, np.int32)
    at, count = 0, 0
    for text in range(len(lengths)):
        begin, stop = at, stops[text]
        plain_until = at  # Digits before this are known not to begin a shape.
        while at < stop:
            char = chars[np.uint64(at)]
            kind = int((char >> KIND_SHIFT) & KIND_MASK)
            if kind == SPACE:
                at += 1
                continue
            start, state = at, SEED
            in_word = (kind == LETTER) | (kind == DIGIT)
            if in_word and has_at_sign[text]:
                at = email_end(chars, start, stop)
                if at == start and rules[0] >= 2:
                    at = any_email_end(chars, start, stop)
                if at > start:
                    kind, state = EMAIL, _SHAPE_HASHES[EMAIL - PHONE]
            elif char & CODE_MASK == 60:  # <
                at, shape = mask_end(chars, start, stop)
                if at > start:
                    kind, state = shape, _SHAPE_HASHES[shape - PHONE]
            previous = SPACE
            while kind < PHONE and at < stop:
                char = chars[np.uint64(at)]
                here = int((char >> KIND_SHIFT) & KIND_MASK)
                joins = (here == MARK) | (in_word & ((here == LETTER) | (here == DIGIT)))
                if (at > start) & (not joins):
                    break
                if here == DIGIT and previous != DIGIT and at >= plain_until:
                    plain_until = date_end(chars, at, stop)
                    end, shape = at, 0
                    if plain_until == at:
                        end, shape = number_end(chars, begin, at, stop)
                        if rules[0] >= 2:
                            end, shape = personal_number_end(chars, at, stop, end, shape, rules)
                    if end > at:
                        if at == start:
                            at, kind, state = end, shape, _SHAPE_HASHES[shape - PHONE]
                        break
                state = extend(state, np.uint64(char & CODE_MASK))
                previous = here
                at += 1
            slot = np.uint64(count)
            hashes[slot], kinds[slot], first[slot], last[slot] = state, kind, start, at
            count += 1
        offsets[text + 1] = count
    return Scan(offsets, hashes[:count], kinds[:count], first[:count], last[:count], chars, origins)
