"""What monitoring measures of each text. The drift reference and the traffic log hold these."""

import ctypes
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textcnn.artifact.sections import TEXT_FEATURES
from textcnn.base.arrays import Bytes1d, Floats2d, Ints2d, Records1d
from textcnn.base.native import call, core, end_to_end, pointer
from textcnn.inference.answers import Answers
from textcnn.inference.classifier import Classifier
from textcnn.inference.engine import Engine
from textcnn.labels.decision import LabelArray, Scores
from textcnn.labels.policy import Policy
from textcnn.labels.space import LabelSpace
from textcnn.text.damage import SUSPICIOUS, damage_flags, suspicion_marks
from textcnn.text.scripts import SCRIPT_OF
from textcnn.text.text_lists import chunks

_END_CHARACTERS = 2_000
_READABLE = np.array([[1.0, 0.0, 0.0, -1.0]])  # the `Scores.signals` of a text with a known token


# The features in the order in which core/python/features.c writes them
COUNTS = ("characters", "tokens", "script", "damage", "opening", "closing", "predicted")
SHARES = ("oov_rate", "unseen_bigram_rate", "confidence")


class Measured(NamedTuple):
    counts: Ints2d  # (texts, COUNTS)
    shares: Floats2d  # (texts, SHARES)
    have_shapes: list[int]  # whether the model masks a part of the text, or of a long one's ends

    @property
    def features(self) -> Records1d:
        features = np.empty(len(self.counts), TEXT_FEATURES)
        for name, column in zip(COUNTS + SHARES, (*self.counts.T, *self.shares.T), strict=True):
            features[name] = column
        return features


class Meter:
    """Measures texts for one model. `seen_ngrams` is from the drift reference."""

    def __init__(self, engine: Engine, labels: LabelSpace, seen_ngrams: Bytes1d) -> None:
        self._engine = engine
        self._labels = labels
        self._arrays = np.array(seen_ngrams), SCRIPT_OF, suspicion_marks()
        addresses = (array.ctypes.data for array in self._arrays)
        self._tables = (ctypes.c_void_p * 5)(*addresses, len(seen_ngrams), len(SCRIPT_OF))

    def answer_and_measure(self, texts: list[str]) -> tuple[Answers, Measured]:
        """In one pass, unless they are too long for that."""
        engine = self._engine
        count = len(texts)
        if max(map(len, texts), default=0) > 2 * _END_CHARACTERS:
            scores = engine.scores(texts)
            return engine.decide(*scores), self.measure(texts, scores)
        scores = Scores(np.empty((count, len(engine.labels))), np.empty((count, 4)))
        rows = np.empty((count, engine.names.row_width))
        return Answers(engine.names, rows), self._measured(texts, scores, rows)

    def measure(self, texts: Sequence[str], scores: Scores) -> Measured:
        if tuple(x.shape for x in scores) != ((len(texts), len(self._labels)), (len(texts), 4)):
            raise ValueError("These scores are not of these texts.")
        given = Scores(*(np.array(x, np.float64, order="C") for x in scores))
        measured = self._measured(list(map(_abridged, texts)), given, None)
        measured.counts[:, COUNTS.index("characters")] = [len(text.strip()) for text in texts]
        return measured

    def _measured(self, texts: list[str], scores: Scores, answers: Floats2d | None) -> Measured:
        counts = np.empty((len(texts), len(COUNTS)), np.int32)
        shares = np.empty((len(texts), len(SHARES)), np.float32)
        signs = np.empty((len(texts), 2), np.int32)
        for part in chunks(texts):
            arrays = (
                x if x is None else pointer(x[part])
                for x in (*scores, answers, counts, shares, signs)
            )
            call(
                core.tools_measure,
                self._engine.model,
                self._tables,
                *end_to_end(texts[part]),
                *arrays,
            )
        suspicions, have_shapes = signs.T.tolist()
        for at, suspicion in enumerate(suspicions):
            if suspicion >= SUSPICIOUS:
                counts[at, COUNTS.index("damage")] = damage_flags(texts[at])
        if not (task := self._labels.task).is_exclusive:
            plain = plain_answers(self._labels, scores.probabilities)
            shares[:, SHARES.index("confidence")] = task.confidence(scores.probabilities, plain)
        return Measured(counts, shares, have_shapes)


def meter_for(classifier: Classifier) -> Meter:
    seen_ngrams = classifier.file.record.drift_reference.seen_ngrams
    return Meter(classifier.engine, classifier.sections.labels, seen_ngrams)


def plain_answers(labels: LabelSpace, probabilities: Floats2d) -> LabelArray:
    """Without the policy, so that models that differ only by theirs give the same measurements."""
    scores = Scores(probabilities, _READABLE.repeat(len(probabilities), 0))
    return Policy().decide(labels, scores).labels


def _abridged(text: str) -> str:
    """The two ends of a long text stand for it, which bounds the time and memory of measuring."""
    if len(text) <= 2 * _END_CHARACTERS:
        return text
    text = text.strip()
    return text[:_END_CHARACTERS] + text[_END_CHARACTERS:][-_END_CHARACTERS:]
