"""A model's tokeniser and tables, and the calls into the kernels. Only `Classifier` holds one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textcnn.artifact.sections import Model
from textcnn.base.arrays import Floats2d, Ints1d
from textcnn.inference.attribution import exact_spans, gradcam_scores, phrases
from textcnn.inference.explanation import Span
from textcnn.inference.kernels import fill_logits
from textcnn.inference.tables import build_tables
from textcnn.text.hashing import find_rows
from textcnn.text.ngrams import ngrams
from textcnn.text.scanner import Scan
from textcnn.text.text_lists import chunks
from textcnn.text.tokenizer import code_points, text_lengths
from textcnn.text.vocabulary import token_ids


class Engine:
    def __init__(self, model: Model) -> None:
        self.tokenizer, self.tables = model.text.tokenizer(), build_tables(model)
        characters, self._classes = self.tokenizer.characters, len(model.labels)
        self._arrays = characters.index, characters.pool, self.tokenizer.packed_rules, *self.tables

    def logits(self, texts: list[str]) -> tuple[Floats2d, Floats2d]:
        """(texts, classes) logits, and `Scores.signals` with the token counts filled in."""
        logits, signals = np.empty((len(texts), self._classes)), np.empty((len(texts), 3))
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

    def spans(self, text: str, label: int, *, gradcam: bool) -> tuple[float, list[Any]]:
        """The logit of `label`, and the phrases of `text`.

        `logits` must have seen `text`, so that the table has its characters.
        """
        logit, starts, ends, scores = exact_spans(code_points(text), label, *self._arrays)
        if gradcam and len(scores):
            scan = self.tokenizer.scan([text])
            starts, ends, scores = phrases(scan, gradcam_scores(self.tables, scan, label, 0))
        columns = zip(starts.tolist(), ends.tolist(), scores.tolist(), strict=True)
        return logit, [Span(text[start:end], start, end, score) for start, end, score in columns]

    def input_ids(self, texts: Sequence[str]) -> tuple[list[Ints1d], list[Ints1d]]:
        """For each text: the id of each token, and the row of each n-gram, or -1 if it is new."""
        scan = self.tokenizer.scan(texts)
        return self._token_ids(scan), self._ngram_rows(scan, np.uint32(0))

    def _token_ids(self, scan: Scan) -> list[Ints1d]:
        return np.split(token_ids(self.tables.token_slots, scan.hashes), scan.offsets[1:-1])

    def _ngram_rows(self, scan: Scan, salt: np.uint32) -> list[Ints1d]:
        grams = ngrams(scan)
        return np.split(find_rows(self.tables.ngram_slots, grams.keys ^ salt), grams.offsets[1:-1])

    def baseline(self, label: int) -> float:
        """The logit of `label` for a text with nothing in it."""
        return float(self.tables.affine.item(1, label))

    def _fill(self, texts: list[str], logits: Floats2d, signals: Floats2d) -> None:
        joined = "".join(texts)
        codes, lengths = code_points(joined), text_lengths(texts)
        while not fill_logits(codes, lengths, logits, signals, *self._arrays):
            self.tokenizer.characters.learn(joined)
