"""The public face of a trained model."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from textcnn.artifact.reading import read_model_bytes
from textcnn.base.arrays import Floats2d
from textcnn.base.display import Block, Displayable
from textcnn.errors import ModelFileError, require_extra
from textcnn.inference.engine import Engine
from textcnn.inference.explanation import Explanation, FieldSpan, Span
from textcnn.inference.prediction import Prediction, predictions_in
from textcnn.text.fields import Text, from_caller, plain_texts, split_fields

# Predicting needs none of these, and starts sooner without them. Methods import what they use.
if TYPE_CHECKING:
    from textcnn.artifact.model_file import ModelFile
    from textcnn.artifact.sections import Model
    from textcnn.inference.info import ModelInfo


class Classifier(Displayable):
    """A trained model, which predicts and explains. Any number of threads may share one.

    Get one from `textcnn.train` or `Classifier.load`. It never changes once it is made.
    """

    def __init__(self, file: ModelFile | bytes, name: str = "The model") -> None:
        self._name = name
        self._content = file if isinstance(file, bytes) else file.content
        if not isinstance(file, bytes):
            self.file = file
        try:
            self.engine = Engine(self._content)
        except ValueError as error:
            version = self.file.version  # Reading the sections names most faults more exactly.
            raise ModelFileError(f"{name} ({version}) cannot be opened: {error}.") from None
        self._names = self.engine.labels
        self._fields = self.engine.fields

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
        if fault := classifier.engine.probe_fault:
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

        self.file.save(Path(path).expanduser())

    @property
    def labels(self) -> list[str]:
        """The class names, in the column order of `predict_proba`."""
        return list(self._names)

    @property
    def version(self) -> str:
        """Sixteen characters that identify the model's content, its thresholds included."""
        return self.engine.version

    @property
    def task(self) -> str:
        """`single` if each text gets one label, and `multi` if it may get several."""
        return self.engine.task

    @property
    def fields(self) -> list[str]:
        """The names of its text columns, if it has several. Otherwise it is empty."""
        return list(self._fields)

    def predict(self, texts: Iterable[Text]) -> list[Prediction]:
        """Label each text, and decide whether a person should look at it.

        Args:
            texts: A list of strings, a column of a DataFrame, or the like. If the model has
                `fields`, a DataFrame of those columns, or a dict of them for each text.
                A null is an empty text.

        Returns:
            A `Prediction` for each text, in the same order.

        Example:
            >>> [answer.label for answer in clf.predict(["快递三天了还没到", ""])]
            ['物流', None]
        """
        if type(texts) is list and not self._fields:
            return predictions_in(self.engine.predict(texts))
        return predictions_in(self.engine.predict(plain_texts(texts, self._fields)))

    def predict_table(
        self,
        frame: Any,
        text: str | int | Sequence[str | int] | None = None,
        *,
        top: int | None = None,
    ) -> Any:
        """Add the columns of `textcnn predict --file` to a table. It needs the `tables` extra.

        Args:
            frame: A pandas or Polars DataFrame, or an Arrow table or batch.
            text: The name of the text column, or one for each of `fields`. A number that is no
                column's name counts from 1. By default, the column is found as in a file.
            top: Give this many likeliest classes, in place of a column for every class.

        Returns:
            A new table of the same kind.

        Example:
            >>> import pandas
            >>> scored = clf.predict_table(pandas.DataFrame({"text": ["快递三天了还没到", None]}))
            >>> scored["decision"].tolist()
            ['accept', 'review']
        """
        require_extra("tables")
        from textcnn.workflows.frames import with_answers

        return with_answers(self, frame, text, top)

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
            return self.engine.probabilities(texts)
        return self.engine.probabilities(plain_texts(texts, self._fields))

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
        answers = self.engine.predict([text])
        if label is None:
            numbers = answers.label_numbers[0]
        else:
            numbers = [self.sections.labels.number_of(label)]
        first, *others = [self._explained(text, number, method) for number in numbers or [-1]]
        rule = answers.rule[0]
        return (
            dataclasses.replace(first, others=tuple(others), rule=rule) if others or rule else first
        )

    def _explained(self, text: str, number: int, method: str) -> Explanation:
        """With a `number` of -1, the scores are for the most probable class."""
        figures, placed = self.engine.explain(text, number, gradcam=method == "gradcam")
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

        return ModelInfo.of(self.file)

    def blocks(self) -> Sequence[Block]:
        return self.info().summary()

    def __repr__(self) -> str:
        return f"<Classifier {self.version}: {len(self._names)} classes>"

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        """Lets a process pool copy it. The core opens the file anew."""
        return Classifier, (self._content,)

    def to_bytes(self) -> bytes:
        return self._content

    @cached_property
    def file(self) -> ModelFile:
        """For the other parts of textcnn, as are `sections` and `engine`. It is read lazily."""
        from textcnn.artifact.model_file import ModelFile

        return ModelFile.from_bytes(self._content, self._name)

    @property
    def sections(self) -> Model:
        return self.file.model
