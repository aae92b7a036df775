"""A model's tokeniser and tables, and the calls into the kernels. Only `Classifier` holds one."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textcnn.artifact.sections import Model
from textcnn.base.arrays import Bytes1d, Floats1d, Floats2d, Hashes1d, Ints1d
from textcnn.inference.attribution import add_word_scores, exact_scores, gradcam_scores
from textcnn.inference.explanation import Span
from textcnn.inference.kernels import fill_logits, fill_logits_with_words
from textcnn.inference.phrases import phrases
from textcnn.inference.tables import build_tables, build_word_tables
from textcnn.text.hashing import build_slots, find_rows
from textcnn.text.ngrams import ngrams
from textcnn.text.scanner import Scan
from textcnn.text.text_lists import chunks
from textcnn.text.tokenizer import code_points, text_lengths
from textcnn.text.vocabulary import token_ids
from textcnn.text.words import segment


class InputIds(NamedTuple):
    """For each text, or each of its fields."""

    tokens: list[Ints1d]
    words: list[Ints1d]  # empty without a word network
    ngrams: list[Ints1d]  # -1 for one that is new


class Engine:
    def __init__(self, model: Model) -> None:
        self.tokenizer = model.text.tokenizer()
        self.tables = build_tables(model, self.tokenizer)
        self.words = build_word_tables(model)
        characters, self._classes = self.tokenizer.characters, len(model.labels)
        self._arrays: tuple[Any, ...] = (
            characters.index,
            characters.pool,
            self.tokenizer.packed_rules,
            *self.tables,
            *(self.words or ()),
        )
        self._kernel = fill_logits_with_words if self.words else fill_logits
        self._lexicon = model.words

    @cached_property
    def _lexicon_tables(self) -> tuple[Hashes1d, Bytes1d]:
        """Without a word network only explanations need these, so they are built on first use."""
        if self.words:
            return self.words.slots, self.words.costs
        if self._lexicon:
            return build_slots(self._lexicon.keys), self._lexicon.costs.copy()
        return build_slots(np.zeros(0, np.uint32)), np.zeros(0, np.uint8)

    def logits(self, texts: list[str]) -> tuple[Floats2d, Floats2d]:
        """(texts, classes) logits, and `Scores.signals` with all but the familiarity filled in."""
        logits, signals = np.empty((len(texts), self._classes)), np.empty((len(texts), 4))
        try:
            if len(texts) == 1:
                self._fill(texts, logits, signals)
            else:
                for part in chunks(texts):
                    self._fill(texts[part], logits[part], signals[part])
        except TypeError:
            for position, text in enumerate(texts):
                if not isinstance(text, str):
                    raise TypeError(f"Text {position} is {type(text).__name__}, not str.") from None
            raise
        return logits, signals

    def spans(self, text: str, label: int, *, gradcam: bool) -> list[Any]:
        """The phrases of `text`, with their scores for `label`."""
        scan = self.tokenizer.scan([text])
        scores = None if gradcam else exact_scores(self.tables, scan, label)
        return [
            Span(text[start:end], start, end, x)
            for start, end, x in self._phrases(scan, scores, label, 0)
        ]

    def _phrases(
        self, scan: Scan, scores: Floats1d | None, label: int, field: int
    ) -> Iterator[tuple[int, int, float]]:
        """`scores` are those of the CNN and the n-gram head, or None for Grad-CAM."""
        words = segment(scan, *self._lexicon_tables)
        if scores is None:
            scores = (
                gradcam_scores(self.tables, scan, label, field) if len(scan.hashes) else np.zeros(0)
            )
        elif self.words:
            add_word_scores(self.words, words, label, field, scores)
        starts, ends, totals = phrases(scan, words, self._lexicon_tables[1], scores)
        return zip(starts.tolist(), ends.tolist(), totals.tolist(), strict=True)

    def input_ids(self, texts: Sequence[str]) -> InputIds:
        scan = self.tokenizer.scan(texts)
        return InputIds(
            self._token_ids(scan), self._word_ids(scan), self._ngram_rows(scan, np.uint32(0))
        )

    def _word_ids(self, scan: Scan) -> list[Ints1d]:
        if not self.words:
            return []
        words = segment(scan, self.words.slots, self.words.costs)
        return np.split(self.words.ids[words.entries], words.offsets[1:-1])

    def _token_ids(self, scan: Scan) -> list[Ints1d]:
        return np.split(token_ids(self.tables.token_slots, scan.hashes), scan.offsets[1:-1])

    def _ngram_rows(self, scan: Scan, salt: np.uint32) -> list[Ints1d]:
        grams = ngrams(scan)
        return np.split(find_rows(self.tables.ngram_slots, grams.keys ^ salt), grams.offsets[1:-1])

    def baseline(self, label: int) -> float:
        """The logit of `label` for a text with nothing in it."""
        return float(sum(x.affine.item(1, label) for x in (self.tables, self.words) if x))

    def _fill(self, texts: list[str], logits: Floats2d, signals: Floats2d) -> None:
        joined = "".join(texts)
        codes, lengths = code_points(joined), text_lengths(texts)
        while not self._kernel(codes, lengths, logits, signals, *self._arrays):
            self.tokenizer.characters.learn(joined)
