"""Predicting for every row of a file, a chunk at a time."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from textcnn.base import limits
from textcnn.base.threads import usable_cores
from textcnn.data.output.copies import ChangedRow, losses, write_copy
from textcnn.data.output.new_table import check_ending
from textcnn.data.reader import OpenTable, open_table
from textcnn.data.source import FILE_OPTIONS, LABEL_OPTIONS, Source
from textcnn.data.table import Row, Table, in_chunks
from textcnn.errors import DataError, require_extra
from textcnn.inference.answer_columns import answer_columns
from textcnn.inference.answers import Answers
from textcnn.inference.classifier import Classifier
from textcnn.text.fields import plain_texts
from textcnn.workflows.batch_scoring import write_in_batches

Answering = Callable[[list[str]], Answers]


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
    source.refuse_options((*LABEL_OPTIONS, "time"), "predicting reads only the texts")
    if texts:
        source.refuse_options(("text", *FILE_OPTIONS), "it is for reading a file")
        table = Table.of(["text"], zip(typed_texts(classifier, texts)))
        yield OpenTable.of_texts(Source(Path("the arguments")), table, [0])
    else:
        with open_table(source.for_model(classifier), need_label=False) as opened:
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


def predict_rows(answer: Answering, opened: OpenTable) -> Iterator[tuple[list[Row], Answers]]:
    """An answer for each row, blank ones too, so that the answers stay in step with the file."""
    for rows in in_chunks(opened.table.rows_in_step()):
        yield rows, answer(list(map(opened.text_of, rows)))


def write_predictions(
    output: Path,
    opened: OpenTable,
    answer: Answering,
    top: int | None = None,
    *,
    in_order: bool = False,
) -> ScoredFile:
    """Write the user's columns and then ours. Unless `in_order`, threads share `answer`."""
    table = opened.table
    check_ending(output, ".xlsm", ".parquet")
    ending = output.suffix.lower()
    if ending == ".parquet":
        require_extra("parquet")
    if ending in (".csv", ".tsv", ".parquet"):
        threads = 1 if in_order else usable_cores()
        rows, accepted = write_in_batches(output, opened, answer, top, threads)
        return ScoredFile(rows, accepted, rows - accepted, losses(table, output))

    scored = ScoredFile()
    nested = "json" in ending

    def changed() -> Iterator[ChangedRow]:
        for rows, answers in predict_rows(answer, opened):
            columns = map(_as_cells, answer_columns(answers, top, nested=nested).values())
            for row, reason, *cells in zip(rows, answers.reason, *columns, strict=True):
                if reason == "empty" and row.is_gap:
                    yield row, {}
                    continue
                scored.rows += 1
                scored.accept += reason is None
                yield row, dict(enumerate(cells, len(table.columns)))

    names = list(answer_columns(answer([]), top, nested=nested))
    scored.notes += write_copy(table, names, changed(), output)
    scored.review = scored.rows - scored.accept
    return scored


def _as_cells(column: Any) -> list[Any]:
    return column if isinstance(column, list) else list(np.where(np.isnan(column), None, column))
