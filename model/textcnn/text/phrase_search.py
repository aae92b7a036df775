"""Finding the first of many phrases that a text has, as whole tokens, in one pass over it.

The table is one array. It starts with a bit for the first one or two tokens of each phrase, which
rules most positions out at once. Then come the slots of a hash table of every phrase's beginnings:
a hash, and above and below bit 32, one plus the first phrase that must occur and must be equal.
"""

from collections.abc import Sequence

import numpy as np

from textcnn.base.arrays import Hashes1d, Ints1d
from textcnn.base.jit import compiled
from textcnn.text.characters import CODE_MASK
from textcnn.text.hashing import SEED, extend
from textcnn.text.scanner import Scan
from textcnn.text.shapes import PHONE

_FILTER_WORDS = 1 << 11
_NONE = 1 << 31
_HALF, _LOW = np.uint64(32), np.uint64(0xFFFFFFFF)


@compiled
def _exact_hashes(scan: Scan) -> Hashes1d:
    """A rule about one long number is about that number, and not about all that get its mask."""
    hashes = scan.hashes.copy()
    for token in range(len(hashes)):
        if scan.kinds[token] >= PHONE:
            hashes[token] = SEED
            for char in scan.chars[scan.first[token] : scan.last[token]]:
                hashes[token] = extend(hashes[token], np.uint64(char & CODE_MASK))
    return hashes


@compiled
def _longer(state: np.uint64, token: np.uint64) -> np.uint64:
    return extend(state * np.uint64(3), token)


@compiled
def _bit(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    return state >> np.uint64(6) & np.uint64(_FILTER_WORDS - 1), np.uint64(1) << (
        state & np.uint64(63)
    )


@compiled
def _slot(table: Hashes1d, state: np.uint64) -> int:
    """Where `state` is, or the empty slot where it would go."""
    mask = (len(table) - _FILTER_WORDS) // 2 - 1
    at = int(np.int64(state >> _HALF)) & mask
    while table[_FILTER_WORDS + 2 * at] not in (np.uint64(0), state):
        at = (at + 1) & mask
    return _FILTER_WORDS + 2 * at


def phrase_table(phrases: Scan, equals: Sequence[bool]) -> Hashes1d:
    if not len(phrases.hashes):
        return np.zeros(0, np.uint64)
    table = np.zeros(_FILTER_WORDS + (8 << len(phrases.hashes).bit_length()), np.uint64)
    _fill(table, _exact_hashes(phrases), phrases.offsets, np.array(equals, np.int64))
    return table


@compiled
def _fill(table: Hashes1d, hashes: Hashes1d, offsets: Ints1d, equals: Ints1d) -> None:
    for phrase in range(len(equals)):
        low, high, state = offsets[phrase], offsets[phrase + 1], SEED
        for at in range(low, high):
            state = hashes[at] if at == low else _longer(state, hashes[at])
            slot = _slot(table, state)
            table[slot] = state
            if at == min(low + 1, high - 1):
                word, bit = _bit(state)
                table[word] |= bit
            shift = np.uint64(0) if equals[phrase] else _HALF
            if at == high - 1 and not table[slot + 1] >> shift & _LOW:
                table[slot + 1] |= np.uint64(phrase + 1) << shift


@compiled
def first_phrases(table: Hashes1d, scan: Scan) -> Ints1d:
    """For each text, the lowest number of a phrase that it has, or -1."""
    found = np.full(len(scan.offsets) - 1, -1, np.int64)
    if not len(table):
        return found
    hashes = _exact_hashes(scan)
    for text in range(len(found)):
        low, high, best = scan.offsets[text], scan.offsets[text + 1], _NONE
        for start in range(low, high):
            state = hashes[np.uint64(start)]
            one, two = (
                _bit(state),
                _bit(_longer(state, hashes[np.uint64(min(start + 1, high - 1))])),
            )
            if not (table[one[0]] & one[1]) | (table[two[0]] & two[1]):
                continue
            for at in range(start, high):
                state = state if at == start else _longer(state, hashes[at])
                slot = _slot(table, state)
                if not table[slot]:
                    break
                best = min(best, int(np.int64(table[slot + 1] >> _HALF)) or _NONE)
                if start == low and at == high - 1:
                    best = min(best, int(np.int64(table[slot + 1] & _LOW)) or _NONE)
        found[text] = best - 1 if best < _NONE else -1
    return found
