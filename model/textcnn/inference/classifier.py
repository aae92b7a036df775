"""The public face of a trained model."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from textcnn.artifact.reading import read_model_bytes
from textcnn.base.arrays import Bools1d, Floats2d, Ints1d
from textcnn.base.display import Block, Displayable
from textcnn.errors import ModelFileError
from textcnn.inference.engine import LABEL_COUNT, RULE_NUMBER, Engine
from textcnn.inference.explanation import Explanation, FieldSpan, Span
from textcnn.inference.prediction import Prediction, predictions_of
from textcnn.text.fields import SEPARATOR, Text, from_caller, split_fields
from textcnn.text.text_lists import as_text_list

# Predicting needs none of these, and starts sooner without them. Methods import what they use.
if TYPE_CHECKING:
    from textcnn.artifact.model_file import ModelFile
    from textcnn.artifact.sections import Model, TrainingRecord
    from textcnn.inference.info import ModelInfo
    from textcnn.labels.decision import Decisions, Scores
    from textcnn.labels.inheritance import Inheritance
    from textcnn.labels.policy import Policy
    from textcnn.labels.rules import Rule
    from textcnn.labels.space import LabelSpace
    from textcnn.text.scanner import Scan
    from textcnn.text.tokenizer import Tokenizer


class Classifier(Displayable):
    """A trained model, which predicts and explains. Any number of threads may share one.

    Get one from `textcnn.train` or `Classifier.load`. It never changes once it is made.
    """

    def __init__(self, file: ModelFile | bytes, name: str = "The model") -> None:
        self._name, self._content = name, file if isinstance(file, bytes) else file.content
        if not isinstance(file, bytes):
            self._file = file
        try:
            self._engine = Engine(self._content)
        except ValueError as error:
            version = self._file.version  # Reading the sections names most faults more exactly.
            raise ModelFileError(f"{name} ({version}) cannot be opened: {error}.") from None
        self._names, self._fields = self._engine.labels, self._engine.fields

    @cached_property
    def _file(self) -> ModelFile:
        from textcnn.artifact.model_file import ModelFile

        return ModelFile.from_bytes(self._content, self._name)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return self._file.model.text.tokenizer()

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Classifier:
        """Read a model file, and check that it gives the answers that it recorded.

        Args:
            path: A `.textcnn` file of any format.

        Raises:
            TextCNNError: If the file is missing or damaged, or would answer differently here.

        Example:
            >>> Classifier.load("feedback.textcnn").task
            'single'
        """
        if isinstance(path, bytes | bytearray | memoryview):
            raise TypeError("`load` takes a path. For a file's bytes, use Classifier.from_bytes.")
        return cls.from_bytes(read_model_bytes(os.path.expanduser(path)), str(path))  # noqa: PTH111

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "The model") -> Classifier:
        """As `load`, for a file that is in memory. `name` is what error messages call it."""
        classifier = cls(bytes(content), name)
        if fault := classifier._engine.probe_fault:
            raise ModelFileError(
                f"{name} fails its probes: {fault}. Its answers here would differ from training. "
                "Use the textcnn version that exported it, or train again."
            )
        return classifier

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file.

        Args:
            path: Where to write it. A model that is there is replaced; any other file is not.

        Example:
            >>> clf.save("copy.textcnn")
            >>> Classifier.load("copy.textcnn").version == clf.version
            True
        """
        from pathlib import Path

        self._file.save(Path(path).expanduser())

    @property
    def labels(self) -> list[str]:
        """The class names, in the column order of `predict_proba`."""
        return list(self._names)

    @property
    def version(self) -> str:
        """Sixteen characters that identify the model's content, its thresholds included."""
        return self._engine.version

    @property
    def task(self) -> str:
        """`single` if each text gets one label, and `multi` if it may get several."""
        return self._engine.task

    @property
    def fields(self) -> list[str]:
        """The names of its text columns, if it has several. Otherwise it is empty."""
        return list(self._fields)

    def predict(self, texts: Iterable[Text]) -> list[Prediction]:
        """Label each text, and decide whether a person should look at it.

        Args:
            texts: A list of strings, a column of a DataFrame, or the like. If the model has
                `fields`, a DataFrame of those columns, or a dict of them for each text.

        Returns:
            A `Prediction` for each text, in the same order.

        Example:
            >>> [answer.label for answer in clf.predict(["快递三天了还没到", ""])]
            ['物流', None]
        """
        return predictions_of(self._engine, self._engine.predict(self.plain_texts(texts)))

    def predict_proba(self, texts: Iterable[Text]) -> Floats2d:
        """Give the calibrated probability of each class for each text. This is the fastest call.

        Args:
            texts: As for `predict`.

        Returns:
            An array with a row for each text, and a column for each of `labels`.

        Example:
            >>> clf.predict_proba(["快递三天了还没到"]).shape
            (1, 6)
        """
        if type(texts) is list and not self._fields:
            return self._engine.probabilities(texts)
        return self._engine.probabilities(self.plain_texts(texts))

    def explain(
        self, text: Text, *, method: Literal["exact", "gradcam"] = "exact", label: str | None = None
    ) -> Explanation:
        """Score each phrase of a text by how much it speaks for a label.

        Args:
            text: One text, as for `predict`.
            method: With `exact`, the scores add up to the logit. `gradcam` covers only the CNN.
            label: The class to explain. By default, the predicted one. Any further
                predicted labels are then explained in `others`.

        Example:
            >>> why = clf.explain("快递三天了还没到")
            >>> round(why.baseline + sum(span.score for span in why.spans) - why.logit, 3) == 0
            True
        """
        if self._fields:
            row: Any = text
            text = from_caller(dict(row) if hasattr(row, "iloc") else text, self._fields, 0)
        if not isinstance(text, str):
            raise TypeError(f"explain takes one text, not {type(text).__name__}. Call it for each.")
        if method not in ("exact", "gradcam"):
            raise ValueError(f"method is 'exact' or 'gradcam', not {method!r}")
        answers = self._engine.predict([text])
        decisions = answers.decisions[0].tolist()
        if label is None:
            numbers = answers.labels[0, : decisions[LABEL_COUNT]].tolist()
        else:
            numbers = [self.label_space.number_of(label)]
        first, *others = [self._explained(text, number, method) for number in numbers or [-1]]
        rule = self._engine.rules[decisions[RULE_NUMBER]] if decisions[RULE_NUMBER] >= 0 else None
        return (
            dataclasses.replace(first, others=tuple(others), rule=rule) if others or rule else first
        )

    def _explained(self, text: str, number: int, method: str) -> Explanation:
        """With a `number` of -1, the scores are for the most probable class."""
        figures, placed = self._engine.explain(text, number, gradcam=method == "gradcam")
        spans: list[Span | FieldSpan]
        if self._fields:
            parts = split_fields(text, len(self._fields))
            spans = [
                FieldSpan(parts[field][start:end], start, end, score, self._fields[field])
                for score, field, start, end in placed
            ]
        else:
            spans = [Span(text[start:end], start, end, score) for score, _, start, end in placed]
        probability, logit, baseline = figures
        label = self._names[number] if number >= 0 else None
        return Explanation(label, probability, logit, baseline, spans, method)

    def info(self) -> ModelInfo:
        """Say what the model holds and where it came from, as `textcnn info` does.

        Example:
            >>> clf.info().provenance.origin.rows
            290
        """
        from textcnn.inference.info import ModelInfo

        return ModelInfo.of(self._file)

    def blocks(self) -> Sequence[Block]:
        return self.info().summary()

    def __repr__(self) -> str:
        return f"<Classifier {self.version}: {len(self._names)} classes>"

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        """Lets a process pool copy it. The core opens the file anew."""
        return Classifier, (self._content,)

    # The rest is what the other parts of textcnn may ask of a model.

    @property
    def sections(self) -> Model:
        return self._file.model

    @property
    def base_version(self) -> str:
        """The version without thresholds or rules, which do not change the probabilities."""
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
    def text_column(self) -> str | None:
        """The column that it was trained on, if that had to be named. Files are read by it."""
        record = self._file.model.record
        return record.provenance.origin.text_column if record else None

    @property
    def probe_texts(self) -> tuple[str, ...]:
        return self._file.model.probes.texts if self._file.model.probes else ()

    def to_bytes(self) -> bytes:
        return self._content

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self._file.model.rules

    @property
    def inheritance(self) -> Inheritance:
        from textcnn.labels.inheritance import Inheritance

        return Inheritance(self.policy.targets, self.rules or None)

    def with_policy(self, policy: Policy, rules: tuple[Rule, ...] | None = None) -> Classifier:
        rules = self.rules if rules is None else rules
        model = dataclasses.replace(self._file.model, policy=policy, rules=rules)
        return Classifier(self._file.of(model, self.base_version))

    def logits(self, texts: Iterable[str]) -> Floats2d:
        return self._engine.scores(as_text_list(texts), linked=False)[0]

    def scores(self, texts: Iterable[str]) -> Scores:
        from textcnn.labels.decision import Scores

        return Scores(*self._engine.scores(as_text_list(texts)))

    def plain_texts(self, texts: Iterable[Text]) -> list[str]:
        """A caller's texts as the strings that the methods below take."""
        if not self._fields:
            return as_text_list(texts)
        frame: Any = texts
        if hasattr(frame, "iloc") and hasattr(frame, "columns"):
            records = frame.filter(self._fields).astype(object).fillna("").to_dict("records")
            frame = records or [{}] * len(frame)  # Without columns, pandas gives no rows.
        elif isinstance(frame, Mapping) and all(isinstance(x, str) for x in frame.values()):
            raise TypeError("Expected a list of texts, not the fields of one: write [fields].")
        return [from_caller(x, self._fields, at) for at, x in enumerate(as_text_list(frame))]

    def decide(self, scores: Scores) -> Decisions:
        return self.policy.decide(self.label_space, scores, self.rules)

    def predictions(self, scores: Scores) -> list[Prediction]:
        return predictions_of(self._engine, self._engine.decide(*scores))

    def scan(self, texts: Sequence[str]) -> Scan:
        """The tokens of `texts`, as this model splits them."""
        return self._tokenizer.scan(texts)

    def input_ids(self, texts: Sequence[str]) -> dict[str, list[Ints1d]]:
        from textcnn.inference.input_ids import input_ids

        return input_ids(self._file.model, self._tokenizer, texts)

    def mask(self, text: str, most: int | None = None) -> str:
        """Up to `most` characters, with phone numbers, ID numbers and e-mail addresses masked."""
        if not self._fields:
            return self._tokenizer.mask(text, most)
        parts, each = split_fields(text, len(self._fields)), most and most // len(self._fields) - 1
        return SEPARATOR.join(self._tokenizer.mask(part, each) for part in parts)

    def trained_on(self, texts: Sequence[str]) -> Bools1d:
        from textcnn.inference.fingerprints import row_hashes

        return np.isin(row_hashes(self.scan(texts)), self.record.row_hashes)
