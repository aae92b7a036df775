"""The public face of a trained model."""

import dataclasses
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np

from textcnn.artifact.model_file import ModelFile
from textcnn.artifact.sections import TrainingRecord
from textcnn.base.arrays import Bools1d, Floats2d, Ints1d
from textcnn.base.display import Block, Displayable
from textcnn.errors import ModelFileError
from textcnn.inference.engine import Engine
from textcnn.inference.explanation import Explanation, Span
from textcnn.inference.fingerprints import row_hashes
from textcnn.inference.info import ModelInfo
from textcnn.inference.prediction import Prediction
from textcnn.inference.probes import probe_fault
from textcnn.labels.decision import REASONS, Decisions, Scores
from textcnn.labels.policy import Policy
from textcnn.labels.space import LabelSpace
from textcnn.text.hashing import find_rows
from textcnn.text.ngrams import ngrams
from textcnn.text.scanner import Scan
from textcnn.text.text_lists import as_text_list
from textcnn.text.vocabulary import token_ids


class Classifier(Displayable):
    """A trained model, which predicts and explains. Any number of threads may share one.

    Get one from `textcnn.train` or `Classifier.load`. It never changes once it is made.
    """

    def __init__(self, file: ModelFile) -> None:
        self._file, self._engine = file, Engine(file.model)
        self._names, self._task = file.model.labels.names, file.model.labels.task
        self._thresholds = file.model.policy.thresholds(file.model.labels)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Classifier":
        """Read a model file, and check that it gives the answers that it recorded.

        Args:
            path: A `.textcnn` file of any format.

        Raises:
            TextCNNError: If the file is missing or damaged, or would answer differently here.

        Example:
            >>> Classifier.load("feedback.textcnn").task
            'single'
        """
        return cls._checked(ModelFile.read(Path(path)), str(path))

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "The model") -> "Classifier":
        """As `load`, for a file that is in memory. `name` is what error messages call it."""
        return cls._checked(ModelFile.from_bytes(content, name), name)

    @classmethod
    def _checked(cls, file: ModelFile, name: str) -> "Classifier":
        classifier = cls(file)
        if fault := probe_fault(file.model, classifier._engine):
            raise ModelFileError(
                f"{name} fails its probes: {fault}. Its answers here would differ from training. "
                "Use the textcnn version that exported it, or train again."
            )
        return classifier

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file.

        Args:
            path: Where to write it. A model that is there is replaced; any other file is not.

        Example:
            >>> clf.save("copy.textcnn")
            >>> Classifier.load("copy.textcnn").version == clf.version
            True
        """
        self._file.save(Path(path))

    @property
    def labels(self) -> list[str]:
        """The class names, in the column order of `predict_proba`."""
        return list(self._names)

    @property
    def version(self) -> str:
        """Sixteen characters that identify the model's content, its thresholds included."""
        return self._file.version

    @property
    def task(self) -> str:
        """`single`: each text gets one label."""
        return self._task.name

    def predict(self, texts: Iterable[str]) -> list[Prediction]:
        """Label each text, and decide whether a person should look at it.

        Args:
            texts: A list of strings, a column of a DataFrame, or the like.

        Returns:
            A `Prediction` for each text, in the same order.

        Example:
            >>> [answer.label for answer in clf.predict(["快递三天了还没到", ""])]
            ['物流', None]
        """
        return self.predictions(self.scores(texts))

    def predict_proba(self, texts: Iterable[str]) -> Floats2d:
        """Give the calibrated probability of each class for each text. This is the fastest call.

        Args:
            texts: As for `predict`.

        Returns:
            An array with a row for each text, and a column for each of `labels`.

        Example:
            >>> clf.predict_proba(["快递三天了还没到"]).shape
            (1, 6)
        """
        values, signals = self._engine.logits(texts if type(texts) is list else as_text_list(texts))
        self._task.link_in_place(values, signals)
        return values

    def explain(
        self, text: str, *, method: Literal["exact", "gradcam"] = "exact", label: str | None = None
    ) -> Explanation:
        """Score each phrase of a text by how much it speaks for a label.

        Args:
            text: One text.
            method: With `exact`, the scores add up to the logit. `gradcam` covers only the CNN.
            label: The class to explain. By default, the predicted one.

        Example:
            >>> why = clf.explain("快递三天了还没到")
            >>> round(why.baseline + sum(span.score for span in why.spans) - why.logit, 3) == 0
            True
        """
        if not isinstance(text, str):
            raise TypeError(f"explain takes one text, not {type(text).__name__}. Call it for each.")
        if method not in ("exact", "gradcam"):
            raise ValueError(f"method is 'exact' or 'gradcam', not {method!r}")
        scores = self.scores([text])
        chosen = self._task.decide(scores, self._thresholds).item(0)
        chosen = chosen if label is None else self.label_space.number_of(label)
        target = chosen if chosen >= 0 else int(scores.probabilities.argmax())
        logit, *columns = self._engine.spans(text, target, gradcam=method == "gradcam")
        spans = zip(*(column.tolist() for column in columns), strict=True)
        return Explanation(
            self._names[chosen] if chosen >= 0 else None,
            scores.probabilities.item(target),
            logit,
            self._engine.baseline(target),
            [Span(text[start:end], start, end, score) for start, end, score in spans],
            method,
        )

    def info(self) -> ModelInfo:
        """Say what the model holds and where it came from, as `textcnn info` does.

        Example:
            >>> clf.info().provenance.origin.rows
            290
        """
        return ModelInfo.of(self._file)

    def blocks(self) -> Sequence[Block]:
        return self.info().summary()

    def __repr__(self) -> str:
        return f"<Classifier {self.version}: {len(self._names)} classes>"

    def __reduce__(self) -> tuple[type, tuple[ModelFile]]:
        """Lets a process pool copy it. The tables and the tokeniser's lock are built anew."""
        return Classifier, (self._file,)

    # The rest is what the other parts of textcnn may ask of a model. None of it hands out the
    # weights, the tables or the tokeniser.

    @property
    def base_version(self) -> str:
        """The version without the thresholds. Models that share it give the same probabilities."""
        return self._file.base_version

    @property
    def label_space(self) -> LabelSpace:
        return self._file.model.labels

    @property
    def policy(self) -> Policy:
        return self._file.model.policy

    @property
    def record(self) -> TrainingRecord:
        return self._file.record

    @property
    def probe_texts(self) -> tuple[str, ...]:
        return self._file.model.probes.texts if self._file.model.probes else ()

    def to_bytes(self) -> bytes:
        return self._file.content

    def with_policy(self, policy: Policy) -> "Classifier":
        model = dataclasses.replace(self._file.model, policy=policy)
        return Classifier(ModelFile.of(model, self.base_version))

    def logits(self, texts: Iterable[str]) -> Floats2d:
        return self._engine.logits(as_text_list(texts))[0]

    def scores(self, texts: Iterable[str]) -> Scores:
        values, signals = self._engine.logits(texts if type(texts) is list else as_text_list(texts))
        self._task.link_in_place(values, signals)
        return Scores(values, signals)

    def decide(self, scores: Scores) -> Decisions:
        return Decisions(*self._task.decide(scores, self._thresholds))

    def predictions(self, scores: Scores) -> list[Prediction]:
        names, (probabilities, signals) = self._names, scores
        chosen, reasons = self._task.decide(scores, self._thresholds).tolist()
        return [
            Prediction(
                names[label] if label >= 0 else None,
                dict(zip(names, row, strict=True)),
                "review" if reason else "accept",
                REASONS[reason],
                unknown / (tokens or 1),
            )
            for label, reason, row, (tokens, unknown, _) in zip(
                chosen, reasons, probabilities.tolist(), signals.tolist(), strict=True
            )
        ]

    def scan(self, texts: Sequence[str]) -> Scan:
        """The tokens of `texts`, as this model splits them."""
        return self._engine.tokenizer.scan(texts)

    def input_ids(self, texts: Sequence[str]) -> tuple[list[Ints1d], list[Ints1d]]:
        """For each text: the id of each token, and the row of each n-gram, or -1 if it is new."""
        scan, tables = self.scan(texts), self._engine.tables
        grams = ngrams(scan)
        return (
            np.split(token_ids(tables.token_slots, scan.hashes), scan.offsets[1:-1]),
            np.split(find_rows(tables.ngram_slots, grams.keys), grams.offsets[1:-1]),
        )

    def mask(self, text: str, most: int | None = None) -> str:
        """Up to `most` characters, with phone numbers, ID numbers and e-mail addresses masked."""
        return self._engine.tokenizer.mask(text, most)

    def trained_on(self, texts: Sequence[str]) -> Bools1d:
        return np.isin(row_hashes(self.scan(texts)), self.record.row_hashes)
