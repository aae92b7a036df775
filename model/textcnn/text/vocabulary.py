"""The tokens that have an embedding."""

from collections.abc import Iterable

import numpy as np

from textcnn.arrays import Array, Hashes
from textcnn.jit import compiled
from textcnn.text.hashing import build_slots, find_rows, hash_token
from textcnn.text.scanner import Scan
from textcnn.text.tokenizer import spellings

PAD, UNK = 0, 1
RESERVED = ("<pad>", "<unk>")
LONGEST_WORD = 40  # Longer runs are keys, digests and other things that must not be stored.


@compiled
def token_ids(slots: Hashes, hashes: Hashes) -> Array:
    ids = find_rows(slots, hashes)
    for i in range(len(ids)):
        ids[i] = max(ids[i], UNK)
    return ids


class Vocabulary:
    """Token spellings in id order, after PAD and UNK."""

    def __init__(self, tokens: Iterable[str]) -> None:
        self.tokens = tuple(dict.fromkeys((*RESERVED, *tokens)))
        self.hashes = np.array([hash_token(token) for token in self.tokens], np.uint64)
        self.slots = build_slots(self.hashes)

    @classmethod
    def count(cls, found: Scan, *, min_freq: int, max_size: int) -> "Vocabulary":
        """The commonest tokens of `found`, commonest first."""
        _, places, counts = np.unique(found.hashes, return_index=True, return_counts=True)
        usable = (counts >= min_freq) & (found.last[places] - found.first[places] <= LONGEST_WORD)
        order = np.argsort(-counts[usable], kind="stable")[: max_size - len(RESERVED)]
        return cls(spellings(found, places[usable][order]))

    def __len__(self) -> int:
        return len(self.tokens)

    def ids(self, found: Scan) -> Array:
        return token_ids(self.slots, found.hashes)
