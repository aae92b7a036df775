"""The tokens that have an embedding."""

from collections.abc import Iterable

import numpy as np

from textcnn.base.arrays import Ints1d
from textcnn.text.hashing import find_rows, hash_tokens
from textcnn.text.scanner import Scan
from textcnn.text.tokenizer import spellings

PAD = 0
UNK = 1
RESERVED = ("<pad>", "<unk>")
LONGEST_WORD = 40  # Longer runs are keys, digests and other things that must not be stored.


class Vocabulary:
    """Token spellings in id order, after PAD and UNK."""

    def __init__(self, tokens: Iterable[str]) -> None:
        self.tokens = tuple(dict.fromkeys((*RESERVED, *tokens)))
        self.hashes = hash_tokens(self.tokens)

    @classmethod
    def count(cls, scan: Scan, *, min_freq: int, max_size: int) -> "Vocabulary":
        """The commonest tokens of `scan`, commonest first."""
        _, places, counts = np.unique(scan.hashes, return_index=True, return_counts=True)
        usable = (counts >= min_freq) & (scan.last[places] - scan.first[places] <= LONGEST_WORD)
        order = np.argsort(-counts[usable], kind="stable")[: max_size - len(RESERVED)]
        return cls(spellings(scan, places[usable][order]))

    def __len__(self) -> int:
        return len(self.tokens)

    def ids(self, scan: Scan) -> Ints1d:
        return np.maximum(find_rows(self.hashes, scan.hashes), UNK)
