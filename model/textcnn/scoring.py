"""Predicting for every row of a file, a chunk at a time."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from textcnn.data.reader import OpenTable
from textcnn.data.table import Row
from textcnn.data.writer import unique_names, write_table
from textcnn.inference.classifier import Classifier, Prediction

_CHUNK_ROWS, _CHUNK_CHARACTERS = 1_000, 1_000_000
_ADDED = ("predicted_label", "confidence", "decision", "reason", "oov_rate")


def predict_rows(classifier: Classifier, opened: OpenTable) -> Iterator[tuple[Row, Prediction]]:
    rows: list[Row] = []
    texts: list[str] = []
    characters = 0
    for row in opened.table.rows:
        rows.append(row)
        texts.append(opened.text_of(row))
        characters += len(texts[-1])
        if len(rows) == _CHUNK_ROWS or characters > _CHUNK_CHARACTERS:
            yield from zip(rows, classifier.predict(texts), strict=True)
            rows, texts, characters = [], [], 0
    yield from zip(rows, classifier.predict(texts), strict=True)


def write_predictions(
    output: Path, theirs: list[str], labels: list[str], answers: Iterable[tuple[Row, Prediction]]
) -> dict[str, int]:
    """Write the user's columns and then ours. Gives how many rows there were, and how decided."""
    counts = {"rows": 0, "accept": 0, "review": 0}
    nested = "json" in output.suffix.lower()
    tail = ["probabilities"] if nested else [f"p_{label}" for label in labels]
    ours = unique_names([*theirs, *_ADDED, *tail])[len(theirs) :]

    def rows() -> Iterator[list[Any]]:
        for row, answer in answers:
            counts["rows"] += 1
            counts[answer.decision] += 1
            shares = {label: round(p, 6) for label, p in answer.probabilities.items()}
            yield [
                *row.cells,
                answer.label,
                None if answer.label is None else shares[answer.label],
                answer.decision,
                answer.reason,
                round(answer.oov_rate, 4),
                *([shares] if nested else shares.values()),
            ]

    write_table(output, [*theirs, *ours], rows())
    return counts
