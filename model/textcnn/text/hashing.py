"""The hash of a token, and a table from hashes to row numbers. Model files depend on both."""

import numpy as np

from textcnn.base.arrays import Hashes1d, Ints1d
from textcnn.base.jit import compiled
from textcnn.text.unicode_table import unicode_table

SEED = np.uint64(0xCBF29CE484222325)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_LOW = np.uint64(0xFFFFFFFF)


@compiled
def extend(state: np.uint64, value: np.uint64) -> np.uint64:
    """Add a code point or another hash to a running hash."""
    mixed = (state ^ np.uint64(value)) * _MULTIPLIER
    mixed = (mixed ^ (mixed >> _HALF)) * _MULTIPLIER
    return mixed ^ (mixed >> _HALF)


def hash_token(token: str) -> int:
    """The hash that the scanner gives to a token with this folded spelling."""
    state = int(SEED)
    for char in unicode_table().decomposed(token):
        state ^= ord(char)
        for _ in range(2):
            state = state * int(_MULTIPLIER) & 0xFFFFFFFFFFFFFFFF
            state ^= state >> 32
    return state


@compiled
def build_slots(keys: Ints1d) -> Hashes1d:
    """An open-address table, at most half full. A slot is a 32-bit key above its row plus one."""
    size = 2
    while size < 2 * len(keys):
        size *= 2
    slots = np.zeros(size, np.uint64)
    mask = np.uint64(size - 1)
    for row in range(len(keys)):
        key = np.uint64(keys[row]) & _LOW
        at = key & mask
        while slots[at]:
            at = (at + np.uint64(1)) & mask
        slots[at] = key << _HALF | np.uint64(row + 1)
    return slots


@compiled
def find_rows(slots: Hashes1d, keys: Ints1d) -> Ints1d:
    """The row of each key's low 32 bits, or -1."""
    rows = np.empty(len(keys), np.int32)
    mask = np.uint64(len(slots) - 1)
    first = np.empty(len(keys), np.uint64)
    for i in range(len(keys)):  # A loop with no branch lets the cache misses overlap.
        first[i] = slots[np.uint64(keys[i]) & mask]
    for i in range(len(keys)):
        key, slot = np.uint64(keys[i]) & _LOW, first[i]
        at = key & mask
        while (slot != 0) & (slot >> _HALF != key):
            at = (at + np.uint64(1)) & mask
            slot = slots[at]
        rows[i] = np.int64(slot & _LOW) - 1
    return rows
