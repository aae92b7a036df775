"""The public face of a trained model."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from textcnn.arrays import Floats
from textcnn.errors import ModelFileError
from textcnn.inference import kernels
from textcnn.inference.decision import REASONS, Scores, decide
from textcnn.inference.explanation import Explanation, Span, exact_spans, gradcam_scores, phrases
from textcnn.inference.model_file import ModelFile
from textcnn.inference.tables import build_tables
from textcnn.text.labels import label_index
from textcnn.text.text_lists import as_text_list, chunks
from textcnn.text.tokenizer import Tokenizer, code_points, text_lengths
from textcnn.text.vocabulary import Vocabulary

Method = Literal["exact", "gradcam"]
_PROBE_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Prediction:
    label: str | None  # None if the text has nothing to go on
    probabilities: dict[str, float]
    decision: Literal["accept", "review"]
    reason: str | None  # why it is to be reviewed
    oov_rate: float

    @property
    def confidence(self) -> float | None:
        return None if self.label is None else self.probabilities[self.label]

    def as_dict(self) -> dict[str, Any]:
        return dict(vars(self))


class Classifier:
    """Predicts and explains. One instance may be shared by any number of threads.

    >>> clf = Classifier.load("feedback.textcnn")  # doctest: +SKIP
    >>> clf.predict(["快递三天了还没到"])[0].label  # doctest: +SKIP
    '物流'
    """

    def __init__(self, model: ModelFile) -> None:
        self.model = model
        self.tokenizer = Tokenizer(dict(zip(*model.script_table, strict=True)), model.shape_rules)
        self.vocabulary = Vocabulary(model.vocabulary)
        self.tables = build_tables(model, self.vocabulary)
        characters, rules = self.tokenizer.characters, self.tokenizer.packed_rules
        self._arrays = characters.index, characters.pool, rules, *self.tables
        self._thresholds = model.policy.thresholds(model.labels)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Classifier":
        """Read a model file, and refuse it unless its probes give the answers that it recorded."""
        classifier = cls(ModelFile.read(Path(path)))
        if fault := classifier._probe_fault():
            raise ModelFileError(
                f"{path} fails its probes: {fault}. Its answers here would differ from training. "
                "Use the textcnn version that exported it, or train again."
            )
        return classifier

    def __reduce__(self) -> tuple[type, tuple[ModelFile]]:
        """Lets a process pool copy it. The tables and the tokeniser's lock are built anew."""
        return Classifier, (self.model,)

    @property
    def labels(self) -> list[str]:
        """Class names, in the column order of `predict_proba`."""
        return list(self.model.labels)

    @property
    def version(self) -> str:
        return self.model.version

    def predict_proba(self, texts: Iterable[str]) -> Floats:
        """Calibrated probabilities, of shape (texts, classes)."""
        return self._classify(texts)[0]

    def scores(self, texts: Iterable[str]) -> Scores:
        return Scores(*self._classify(texts))

    def predict(self, texts: Iterable[str]) -> list[Prediction]:
        return self.predictions(self.scores(texts))

    def predictions(self, scores: Scores) -> list[Prediction]:
        labels, (probabilities, signals) = self.model.labels, scores
        chosen, reasons = decide(probabilities, signals, self._thresholds).tolist()
        return [
            Prediction(
                labels[label] if label >= 0 else None,
                dict(zip(labels, row, strict=True)),
                "review" if reason else "accept",
                REASONS[reason],
                unknown / (tokens or 1),
            )
            for label, reason, row, (tokens, unknown, _) in zip(
                chosen, reasons, probabilities.tolist(), signals.tolist(), strict=True
            )
        ]

    def explain(
        self, text: str, *, method: Method = "exact", label: str | None = None
    ) -> Explanation:
        """Score each part of `text` for the predicted label, or for `label`."""
        if not isinstance(text, str):
            raise TypeError(f"explain takes one text, not {type(text).__name__}. Call it for each.")
        if method not in ("exact", "gradcam"):
            raise ValueError(f"method is 'exact' or 'gradcam', not {method!r}")
        labels, (probabilities, signals) = self.model.labels, self._classify([text])
        chosen = decide(probabilities, signals, self._thresholds).item(0)
        chosen = chosen if label is None else label_index(labels, label)
        target = chosen if chosen >= 0 else int(probabilities.argmax())
        logit, starts, ends, scores = exact_spans(code_points(text), target, *self._arrays)
        if method == "gradcam" and len(scores):
            found = self.tokenizer.scan([text])
            starts, ends, scores = phrases(found, gradcam_scores(self.tables, found, target))
        spans = zip(starts.tolist(), ends.tolist(), scores.tolist(), strict=True)
        return Explanation(
            labels[chosen] if chosen >= 0 else None,
            probabilities.item(target),
            logit,
            self.tables.affine.item(1, target),
            [Span(text[start:end], start, end, score) for start, end, score in spans],
            method,
        )

    def _classify(self, texts: Iterable[str]) -> tuple[Floats, Floats]:
        if type(texts) is not list:
            texts = as_text_list(texts)
        probabilities = np.empty((len(texts), len(self.model.labels)))
        signals = np.empty((len(texts), 3))
        try:
            if len(texts) == 1:
                self._fill(texts, probabilities, signals)
            else:
                for part in chunks(texts):
                    self._fill(texts[part], probabilities[part], signals[part])
        except TypeError:
            for at, text in enumerate(texts):
                if not isinstance(text, str):
                    raise TypeError(f"Text {at} is {type(text).__name__}, not str.") from None
            raise
        return probabilities, signals

    def _fill(self, texts: list[str], probabilities: Floats, signals: Floats) -> None:
        joined = "".join(texts)
        codes, lengths = code_points(joined), text_lengths(texts)
        while not kernels.classify(codes, lengths, probabilities, signals, *self._arrays):
            self.tokenizer.characters.learn(joined)

    def _probe_fault(self) -> str | None:
        model = self.model
        texts = sorted(model.probe_tokens)
        for text in texts:
            if [token.text for token in self.tokenizer.tokenize(text)] != model.probe_tokens[text]:
                return f"{text[:40]!r} is split into other tokens"
        if not texts or model.probe_probabilities.shape != (len(texts), len(model.labels)):
            return "it has none"
        gap = np.abs(self.predict_proba(texts) - model.probe_probabilities).max()
        return None if gap <= _PROBE_TOLERANCE else f"a probability is off by {gap:.4f}"
