"""Choosing the words that a model stores. How common each is comes from jieba's dictionary."""

import importlib.util
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from textcnn.artifact.sections import WordSection
from textcnn.base.arrays import Bytes1d, Ints1d, Keys1d
from textcnn.text.hashing import find_rows
from textcnn.text.scanner import Scan
from textcnn.text.scripts import share_of_chinese
from textcnn.text.tokenizer import default_tokenizer
from textcnn.text.words import COST_UNIT, Words, segment, word_keys
from textcnn.training.budget import Budget
from textcnn.training.corpus import Corpus

_WORD_BYTES = 5
_LEXICON_SHARE = 0.12  # of the bytes for weights
_RARE_COST = round(16.8 * COST_UNIT)  # of a word that the dictionary lacks


@dataclass(frozen=True)
class Lexicon:
    """Words in order of worth."""

    keys: Keys1d
    costs: Bytes1d

    @classmethod
    def of(cls, keys: Keys1d, scan: Scan) -> "Lexicon":
        """For these words, which are to be found in texts like `scan`."""
        if not has_chinese(scan):
            return cls(keys, np.full(len(keys), _RARE_COST, np.uint8))
        known = dictionary()
        return cls(
            keys,
            np.append(known.costs, np.uint8(_RARE_COST))[find_rows(known.keys, keys)],
        )

    def segment(self, scan: Scan) -> Words:
        return segment(scan, self.keys, self.costs)

    def best(self, count: int, scan: Scan, least: int) -> Ints1d:
        """The places of `count` words: those that `scan` has `least` times, and then the first."""
        uses = np.bincount(self.segment(scan).entries + 1, minlength=len(self.keys) + 1)[1:]
        return np.argsort(-uses * (uses >= least), kind="stable")[:count]


def has_chinese(scan: Scan) -> bool:
    return share_of_chinese(scan) >= 0.05


def dictionary_words() -> tuple[list[str], Ints1d]:
    """The words and how often each occurs. Only jieba's file is read: none of its code runs."""
    package = importlib.util.find_spec("jieba")
    assert package
    assert package.origin
    cells = Path(package.origin).with_name("dict.txt").read_text("utf-8").split()
    return cells[::3], np.array(cells[1::3], np.int64)  # The third cell of a line is a tag.


@cache
def dictionary() -> Lexicon:
    """The commonest first."""
    words, counts = dictionary_words()
    keys, usable = word_keys(default_tokenizer().scan(words))
    keys, place = np.unique(keys[usable], return_inverse=True)  # Traditional spellings fold.
    shares = np.bincount(place, counts[usable]) / counts.sum()
    order = np.argsort(-shares, kind="stable")
    return Lexicon(keys[order], np.rint(-COST_UNIT * np.log(shares[order])).astype(np.uint8))


def plain_lexicon(corpus: Corpus, budget: Budget) -> WordSection | None:
    """For a model without word vectors, which needs words only to explain itself in them."""
    if not has_chinese(corpus.scan):
        return None
    words = dictionary()
    kept = words.best(int(budget.weight_bytes * _LEXICON_SHARE) // _WORD_BYTES, corpus.parts, 1)
    kept = kept[np.argsort(words.keys[kept])]  # so that their order says nothing of the rows
    return WordSection(words.keys[kept], words.costs[kept], np.zeros(0, np.uint16))


def lexicon_bytes(lexicon: WordSection | None) -> int:
    return _WORD_BYTES * len(lexicon.keys) + lexicon.ids.nbytes if lexicon else 0
