"""The public face of a trained model."""

import dataclasses
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from textcnn.artifact.model_file import ModelFile
from textcnn.artifact.sections import TrainingRecord
from textcnn.base.arrays import Bools1d, Floats2d
from textcnn.base.display import Block, Displayable
from textcnn.errors import ModelFileError
from textcnn.inference.engine import InputIds
from textcnn.inference.explanation import Explanation
from textcnn.inference.field_engine import engine_for
from textcnn.inference.fingerprints import row_hashes
from textcnn.inference.info import ModelInfo
from textcnn.inference.prediction import Prediction, predictions_of
from textcnn.inference.probes import probe_fault
from textcnn.labels.decision import RULE, Decisions, Scores
from textcnn.labels.legacy import Legacy
from textcnn.labels.policy import Policy
from textcnn.labels.rules import Rule, Ruling
from textcnn.labels.space import LabelSpace
from textcnn.text.fields import SEPARATOR, Text, from_caller, split_fields
from textcnn.text.scanner import Scan
from textcnn.text.text_lists import as_text_list


class Classifier(Displayable):
    """A trained model, which predicts and explains. Any number of threads may share one.

    Get one from `textcnn.train` or `Classifier.load`. It never changes once it is made.
    """

    def __init__(self, file: ModelFile) -> None:
        self._file, self._engine = file, engine_for(file.model)
        self._names, self._task = file.model.labels.names, file.model.labels.task
        self._labels, self._fields = file.model.labels, file.model.text.fields
        self._thresholds = file.model.policy.thresholds(file.model.labels)
        self._ruling = Ruling(file.model.rules, self._labels) if file.model.rules else None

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
        """`single` if each text gets one label, and `multi` if it may get several."""
        return self._task.name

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
        return self.predictions(self.scores(self.plain_texts(texts)))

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
        is_plain = type(texts) is list and not self._fields
        values, signals = self._engine.logits(texts if is_plain else self.plain_texts(texts))  # type: ignore[arg-type]
        self._task.link_in_place(values, signals)
        return self._labels.shown(values) if self._labels.tree else values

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
            text = from_caller(text, self._fields, 0)
        if not isinstance(text, str):
            raise TypeError(f"explain takes one text, not {type(text).__name__}. Call it for each.")
        if method not in ("exact", "gradcam"):
            raise ValueError(f"method is 'exact' or 'gradcam', not {method!r}")
        values, signals = self._engine.logits([text])
        logits, scores = values[0].tolist(), Scores(values, signals)
        self._task.link_in_place(values, signals)
        if label is None:
            (numbers,) = self._task.number_lists(self.decide(scores).labels, scores.probabilities)
        else:
            numbers = [self._labels.number_of(label)]
        first, *others = [
            self._explained(text, x, logits[x], scores, method)
            for x in numbers or [int(scores.probabilities.argmax())]
        ]
        rule = self.rules[at].phrase if (at := int(signals.item(RULE))) >= 0 else None
        if others or rule or not numbers:
            return dataclasses.replace(
                first, label=first.label if numbers else None, others=tuple(others), rule=rule
            )
        return first

    def _explained(
        self, text: str, number: int, logit: float, scores: Scores, method: str
    ) -> Explanation:
        spans = self._engine.spans(text, number, gradcam=method == "gradcam")
        probability, baseline = scores.probabilities.item(number), self._engine.baseline(number)
        return Explanation(self._names[number], probability, logit, baseline, spans, method)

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
    def probe_texts(self) -> tuple[str, ...]:
        return self._file.model.probes.texts if self._file.model.probes else ()

    def to_bytes(self) -> bytes:
        return self._file.content

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self._file.model.rules

    @property
    def legacy(self) -> Legacy:
        return Legacy(self.policy.targets, self.rules)

    def with_policy(self, policy: Policy, rules: tuple[Rule, ...] | None = None) -> "Classifier":
        rules = self.rules if rules is None else rules
        model = dataclasses.replace(self._file.model, policy=policy, rules=rules)
        return Classifier(ModelFile.of(model, self.base_version))

    def logits(self, texts: Iterable[str]) -> Floats2d:
        return self._engine.logits(as_text_list(texts))[0]

    def scores(self, texts: Iterable[str]) -> Scores:
        values, signals = self._engine.logits(texts if type(texts) is list else as_text_list(texts))
        self._task.link_in_place(values, signals)
        return Scores(values, signals)

    def plain_texts(self, texts: Iterable[Text]) -> list[str]:
        """A caller's texts as the strings that the methods below take."""
        if not self._fields:
            return as_text_list(texts)
        frame: Any = texts
        if hasattr(frame, "iloc") and hasattr(frame, "columns"):
            frame = frame.filter(self._fields).astype(object).fillna("").to_dict("records")
        return [from_caller(x, self._fields, at) for at, x in enumerate(as_text_list(frame))]

    def decide(self, scores: Scores) -> Decisions:
        decisions = self._labels.decide(scores, self._thresholds)
        if not self._ruling or scores.signals[:, RULE].max(initial=-1) < 0:
            return decisions
        return self._ruling.applied(scores, decisions, trusted=not self.policy.doubts_rules)

    def predictions(self, scores: Scores) -> list[Prediction]:
        return predictions_of(self._labels, self.policy, self.rules, scores, self.decide(scores))

    def warm_up(self) -> None:
        """Compile every kernel now, so that no caller waits for it."""
        self.explain(dict.fromkeys(self._fields, "warm up") or "warm up")

    def scan(self, texts: Sequence[str]) -> Scan:
        """The tokens of `texts`, as this model splits them."""
        return self._engine.tokenizer.scan(texts)

    def input_ids(self, texts: Sequence[str]) -> InputIds:
        return self._engine.input_ids(texts)

    def mask(self, text: str, most: int | None = None) -> str:
        """Up to `most` characters, with phone numbers, ID numbers and e-mail addresses masked."""
        if not self._fields:
            return self._engine.tokenizer.mask(text, most)
        parts, each = split_fields(text, len(self._fields)), most and most // len(self._fields) - 1
        return SEPARATOR.join(self._engine.tokenizer.mask(part, each) for part in parts)

    def trained_on(self, texts: Sequence[str]) -> Bools1d:
        return np.isin(row_hashes(self.scan(texts)), self.record.row_hashes)
