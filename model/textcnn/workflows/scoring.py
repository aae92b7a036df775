"""Predicting for every row of a file, a chunk at a time."""

import dataclasses
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from textcnn.base import limits
from textcnn.data.origins import PREDICTED_LABEL
from textcnn.data.output.copies import ChangedRow, write_copy
from textcnn.data.reader import OpenTable, open_table
from textcnn.data.source import Source
from textcnn.data.table import Row, Table, is_blank
from textcnn.errors import DataError
from textcnn.inference.classifier import Classifier
from textcnn.inference.prediction import Prediction
from textcnn.text.fields import plain_texts

_CHUNK_ROWS = 1_000
_CHUNK_CHARACTERS = 1_000_000
_ADDED = (PREDICTED_LABEL, "confidence", "decision", "reason", "oov_rate")


@dataclass
class ScoredFile:
    """How many rows were answered, and how they were decided."""

    rows: int = 0
    accept: int = 0
    review: int = 0
    notes: list[str] = field(default_factory=list)  # on what the output could not keep


@contextmanager
def open_texts(classifier: Classifier, texts: Sequence[str], source: Source) -> Iterator[OpenTable]:
    """`texts`, as they were typed on a command line, or if there are none, the file."""
    if texts:
        table = Table.of(["text"], zip(typed_texts(classifier, texts)))
        yield OpenTable.of_texts(Source(Path("the arguments")), table, [0])
    else:
        source = dataclasses.replace(
            source, label=None, label_names=None, class_map=None
        ).for_model(classifier)
        with open_table(source, need_label=False) as opened:
            yield opened


def typed_texts(classifier: Classifier, texts: Sequence[str]) -> list[str]:
    """For a model with several fields, each text is a JSON object of them."""
    if not classifier.fields:
        return list(texts)
    try:
        return plain_texts(list(map(limits.parse_json, texts)), classifier.fields)
    except ValueError:
        example = json.dumps(dict.fromkeys(classifier.fields, "..."), ensure_ascii=False)
        raise DataError(
            f"The model has several fields. Give them by name, as in '{example}'."
        ) from None


def predict_rows(classifier: Classifier, opened: OpenTable) -> Iterator[tuple[Row, Prediction]]:
    """An answer for each row, blank ones too, so that the answers stay in step with the file."""
    rows: list[Row] = []
    texts: list[str] = []
    characters = 0
    for row in opened.table.rows_in_step():
        rows.append(row)
        texts.append(opened.text_of(row))
        characters += len(texts[-1])
        if len(rows) == _CHUNK_ROWS or characters > _CHUNK_CHARACTERS:
            yield from zip(rows, classifier.predict(texts), strict=True)
            rows = []
            texts = []
            characters = 0
    yield from zip(rows, classifier.predict(texts), strict=True)


def write_predictions(
    output: Path, table: Table, classifier: Classifier, answers: Iterable[tuple[Row, Prediction]]
) -> ScoredFile:
    """Write the user's columns and then ours."""
    scored = ScoredFile()
    nested = "json" in output.suffix.lower()
    several = not classifier.sections.labels.task.is_exclusive
    has_tree = bool(classifier.sections.labels.tree)
    tail = ["probabilities"] if nested else [f"p_{label}" for label in classifier.labels]
    tail = (
        ["predicted_labels"] * several
        + ["sure_parent"] * has_tree
        + ["rule"] * bool(classifier.sections.rules)
        + tail
    )

    def rows() -> Iterator[ChangedRow]:
        for row, answer in answers:
            # In a list of texts a blank is an empty text. In a wider table it is only a gap.
            if answer.reason == "empty" and len(row.cells) > 1 and all(map(is_blank, row.cells)):
                yield row, {}
                continue
            scored.rows += 1
            scored.accept += answer.decision == "accept"
            scored.review += answer.decision == "review"
            shares = {label: round(p, 6) for label, p in answer.probabilities.items()}
            cells = [
                answer.label,
                None if answer.label is None else shares[answer.label],
                answer.decision,
                answer.reason,
                round(answer.oov_rate, 4),
                *[answer.labels if nested else " | ".join(answer.labels)] * several,
                *[getattr(answer, "sure_parent", None)] * has_tree,
                *[answer.rule] * bool(classifier.sections.rules),
                *([shares] if nested else shares.values()),
            ]
            yield row, dict(enumerate(cells, len(table.columns)))

    scored.notes += write_copy(table, [*_ADDED, *tail], rows(), output)
    return scored
