"""Which training rows taught a model to give a text its label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textcnn.base.display import Block, Displayable, Grid, Line
from textcnn.base.progress import Note, OnProgress
from textcnn.data.dataset import Dataset
from textcnn.errors import DataError
from textcnn.inference.classifier import Classifier
from textcnn.inference.explanation import Explanation
from textcnn.inference.fingerprints import trained_on
from textcnn.labels.names import written
from textcnn.text.fields import all_parts, readable
from textcnn.training.ngrams.head import NgramMatrix


@dataclass(frozen=True)
class TeachingRow:
    row: int
    text: str  # masked
    label: str
    score: float


@dataclass(frozen=True)
class ExplanationWithRows(Displayable):
    """An explanation, with the rows behind it."""

    explanation: Explanation
    examples: list[TeachingRow]

    def as_dict(self) -> dict[str, Any]:
        return self.explanation.as_dict() | {"examples": list(map(vars, self.examples))}

    def blocks(self) -> Sequence[Block]:
        rows = [(x.row, x.label, f"{x.score:.2f}", x.text[:80]) for x in self.examples]
        heading = f"The rows that most pushed this text towards {self.explanation.label}:"
        listed: list[Block] = [
            Line(heading, "heading"),
            Grid(["row", "label", "push", "text"], rows, [0, 2]),
        ]
        return [
            *self.explanation.blocks(),
            *(listed if rows else [Line("No row is like this text and has its label.")]),
        ]


def teaching_rows(
    classifier: Classifier, text: str, label: str, data: Dataset, most: int, on_progress: OnProgress
) -> list[TeachingRow]:
    """The model holds no rows, so its SVM for `label` is fitted to them again."""
    rows = data.take(np.flatnonzero(trained_on(classifier.file, data.texts)))
    if not len(rows):
        raise DataError(
            f"The model trained on no row of {data.name}. Give its training rows with --data."
        )
    if len(rows) < len(data):
        on_progress(
            Note(f"{len(data) - len(rows):,} row(s) are left out: the model did not train on them.")
        )
    labels = classifier.sections.labels.extended(rows.labels)
    targets = np.pad(labels.targets(labels.numbers(rows.labels)), ((0, 1), (0, 0)))
    parts = classifier.sections.text.scan(all_parts([*rows.texts, text], len(classifier.fields)))
    pushes = NgramMatrix(parts, targets, labels).pushes(
        np.arange(len(rows)), labels.number_of(label), len(rows)
    )
    return [
        TeachingRow(
            rows.rows[at],
            readable(classifier.sections.text.mask(rows.texts[at])),
            written(rows.labels[at]),
            float(pushes[at]),
        )
        for at in np.argsort(-pushes, kind="stable")[: min(most, np.count_nonzero(pushes > 0))]
    ]
