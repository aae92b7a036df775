"""Scoring a file into CSV, TSV or Parquet, a batch of columns at a time, on all cores."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from textcnn.base.threads import mapped
from textcnn.data.batches import Batch, batches_of
from textcnn.data.output.csv_rows import csv_lines, write_csv
from textcnn.data.output.new_table import added_names, unique_names
from textcnn.data.reader import OpenTable
from textcnn.inference.answer_columns import answer_columns
from textcnn.inference.answers import Answers

_CELLS_AT_ONCE = 300_000


def write_in_batches(
    output: Path,
    opened: OpenTable,
    answer: Callable[[list[str]], Answers],
    top: int | None,
    threads: int,
) -> tuple[int, int]:
    """Return how many rows were answered, and how many of those were accepted."""
    table = opened.table
    nothing = answer([])
    added = added_names(table.columns, answer_columns(nothing, top))
    is_parquet = output.suffix.lower() == ".parquet"
    counts = np.zeros(2, int)

    def parts(encode: Callable[[list[Any]], Any]) -> Iterator[Any]:
        def scored(batch: Batch) -> tuple[Any, tuple[int, int]]:
            answers = answer(batch.texts)
            ours = (_emptied(own, batch.gaps) for own in answer_columns(answers, top).values())
            rows = len(batch.texts) - len(batch.gaps)
            return encode([*batch.columns, *ours]), (rows, answers.reason.count(None))

        most = max(_CELLS_AT_ONCE // nothing.names.row_width, 1)
        for part, found in mapped(scored, batches_of(opened, most, typed=is_parquet), threads):
            counts[:] += found
            yield part

    if is_parquet:
        from textcnn.data.output.parquet_file import record_batch, write_parquet

        is_unique = len(set(table.columns)) == len(table.columns)  # as Parquet needs them
        names = [*table.columns, *added] if is_unique else unique_names([*table.columns, *added])
        like = table.file if opened.plan.layout.container == "parquet" else None
        write_parquet(output, parts(lambda columns: record_batch(columns, names)), like)
    else:
        write_csv(output, table.header + added, parts(lambda columns: csv_lines(columns, output)))
    return int(counts[0]), int(counts[1])


def _emptied(column: Any, rows: list[int]) -> Any:
    if rows:
        column = column.copy()
        for row in rows:
            column[row] = None  # NaN, in an array
    return column
