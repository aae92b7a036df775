"""A table as Arrow batches, with the same cells as `Table.rows_in_step` gives, but sooner."""

import datetime
import itertools
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from textcnn.data.arrow.plain_csv import plain_csv_batches
from textcnn.data.formats.parquet import parquet_errors
from textcnn.data.reader import OpenTable
from textcnn.data.table import cell_text, in_chunks

_MOST_COLUMNS = 200  # of a CSV file, for the pattern that checks its rows
_PARQUET_ROWS = 4_096
# For a column whose cells are all of these kinds. The first that fits counts.
_TYPES = (
    ({"bool"}, pa.bool_()),
    ({"int", "long int"}, pa.int64()),
    ({"int", "float"}, pa.float64()),
    ({"date"}, pa.date32()),
    ({"date", "datetime"}, pa.timestamp("us")),
)


def arrow_batches(opened: OpenTable, *, typed: bool) -> Iterator[pa.RecordBatch]:
    """The columns are named by their places. Unless `typed`, each holds what `cell_text` gives."""
    layout = opened.plan.layout
    names = list(map(str, range(len(opened.table.columns))))
    done = 0
    if opened.table.file and layout.container == "parquet":
        yield from _of_parquet(opened, names, typed=typed)
        return
    if opened.table.file and layout.separator in (None, *",;|\t") and len(names) <= _MOST_COLUMNS:
        for batch in plain_csv_batches(opened, names):
            if batch is None:
                break
            done += len(batch)
            yield batch
        else:
            return
    has_types = typed and layout.container != "csv"
    types = _types_in(opened) if has_types else [pa.string()] * len(names)
    rows = itertools.islice(opened.table.rows_in_step(), done, None)
    for chunk in in_chunks(rows):
        for row in chunk:
            opened.text_of(row)  # It refuses what is no text.
        columns = zip(*(row.cells for row in chunk), strict=True)
        yield pa.record_batch(list(map(_array, columns, types)), names)


def as_strings(column: pa.Array) -> pa.Array:
    if pa.types.is_string(column.type):
        return column
    if pa.types.is_large_string(column.type) or pa.types.is_integer(column.type):
        return column.cast(pa.string())
    return _array(column.to_pylist(), pa.string())


def _array(cells: Any, kind: pa.DataType) -> pa.Array:
    if pa.types.is_timestamp(kind):  # A workbook gives midnight as a date.
        cells = [x and datetime.datetime.fromisoformat(x.isoformat()) for x in cells]
    if kind != pa.string():
        return pa.array([None if cell == "" else cell for cell in cells], kind)
    texts = [cell if cell is None or type(cell) is str else cell_text(cell) for cell in cells]
    try:
        return pa.array(texts, kind)
    except UnicodeEncodeError:  # JSON can hold half of a character.
        return pa.array([x and x.encode("utf-8", "backslashreplace") for x in texts], kind)


def _types_in(opened: OpenTable) -> list[pa.DataType]:
    """A column keeps its type if all of its cells have the same. Any other becomes text."""
    found: list[set[str]] = [set() for _ in opened.table.columns]
    for row in opened.table.rows:
        for kinds, cell in zip(found, row.cells, strict=True):
            if type(cell) is int and abs(cell) > 2**53:  # A float would lose digits of it.
                kinds.add("long int" if abs(cell) < 2**63 else "str")
            elif cell is not None and cell != "":
                kinds.add(type(cell).__name__)
    return [
        next((x for fits, x in _TYPES if kinds and kinds <= fits), pa.string()) for kinds in found
    ]


def _of_parquet(opened: OpenTable, names: list[str], *, typed: bool) -> Iterator[pa.RecordBatch]:
    assert opened.table.file
    for row in opened.table.sample:
        opened.text_of(row)
    with parquet_errors(opened.source.name):
        file = pa.parquet.ParquetFile(opened.table.file, pre_buffer=False)
        batches = file.iter_batches(_PARQUET_ROWS, use_threads=False)
        for batch in itertools.chain([pa.RecordBatch.from_pylist([], file.schema_arrow)], batches):
            yield pa.record_batch(
                batch.columns if typed else list(map(as_strings, batch.columns)), names
            )
