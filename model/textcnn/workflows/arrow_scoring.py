"""Scoring a large file in Arrow batches, on all cores."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textcnn.base import limits
from textcnn.base.arrays import Bools1d
from textcnn.base.threads import mapped
from textcnn.data.arrow.batches import arrow_batches, as_strings
from textcnn.data.arrow.plain_csv import are_blank
from textcnn.data.output.arrow_files import Encoded, encoded, keeps_types, write_encoded
from textcnn.data.output.new_table import unique_names
from textcnn.data.reader import OpenTable
from textcnn.errors import DataError
from textcnn.inference.answer_columns import answer_columns
from textcnn.inference.answers import Answers
from textcnn.text.fields import join_fields

_CELLS_AT_ONCE = 300_000


def write_with_arrow(
    output: Path,
    opened: OpenTable,
    answer: Callable[[list[str]], Answers],
    top: int | None,
    threads: int,
) -> tuple[int, int]:
    """Gives how many rows were answered, and how many of those were accepted."""
    nothing = answer([])
    names = unique_names([*opened.table.columns, *answer_columns(nothing, top)])
    counts = np.zeros(2, int)

    def scored(batch: pa.RecordBatch) -> tuple[Encoded, tuple[int, int]]:
        answers = answer(_texts_in(batch, opened))
        gaps = None
        if batch.num_columns > 1 and "empty" in answers.reason:  # A blank row is only a gap.
            gaps = are_blank(batch).to_numpy(zero_copy_only=False)
        added = [_array(column, gaps) for column in answer_columns(answers, top).values()]
        rows = len(batch) - (0 if gaps is None else int(gaps.sum()))
        whole = pa.record_batch([*batch.columns, *added], names)
        return encoded(whole, output), (rows, answers.reason.count(None))

    def parts() -> Iterator[Encoded]:
        most = max(_CELLS_AT_ONCE // nothing.names.row_width, 1)
        batches = arrow_batches(opened, typed=keeps_types(output))
        empty = pa.record_batch(
            [pa.array([], pa.string())] * len(opened.table.columns), opened.table.columns
        )
        whole = itertools.chain([next(batches, empty)], batches)
        slices = (x.slice(at, most) for x in whole for at in range(0, len(x) or 1, most))
        for part, found in mapped(scored, slices, threads):
            counts[:] += found
            yield part

    write_encoded(output, names, parts())
    return int(counts[0]), int(counts[1])


def _array(column: Any, gaps: Bools1d | None) -> pa.Array:
    if isinstance(column, list):
        return pa.array(column, pa.string(), gaps)
    return pa.array(column if gaps is None else np.where(gaps, np.nan, column), from_pandas=True)


def _texts_in(batch: pa.RecordBatch, opened: OpenTable) -> list[str]:
    columns = [as_strings(batch.column(at)).fill_null("") for at in opened.plan.texts]
    if any((pc.max(pc.utf8_length(x)).as_py() or 0) > limits.TEXT_CHARACTERS for x in columns):
        raise DataError(
            f"A text of {opened.source.name} is longer than the limit of "
            f"{limits.TEXT_CHARACTERS:,} characters. Shorten or split it."
        )
    parts = [column.to_pylist() for column in columns]
    return list(map(join_fields, zip(*parts, strict=True))) if len(parts) > 1 else parts[0]
