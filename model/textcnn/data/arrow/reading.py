"""Having Arrow read a Parquet or CSV file. The cells are those of the row reader, but sooner."""

import itertools
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from textcnn.base import limits
from textcnn.data.arrow.column_types import as_array
from textcnn.data.arrow.plain_csv import are_blank, plain_csv_batches
from textcnn.data.formats.parquet import parquet_errors, python_values
from textcnn.data.reader import OpenTable
from textcnn.data.surveys import NO_ANSWER, answer_in
from textcnn.errors import DataError
from textcnn.text.fields import join_fields

_PARQUET_ROWS = 4_096


def arrow_batches(
    opened: OpenTable, *, typed: bool
) -> Iterator[tuple[list[str], list[pa.Array], list[int]] | None]:
    """Give each batch's texts, columns and gaps. None says that the rest is for the row reader."""
    is_parquet = opened.plan.layout.container == "parquet"
    for batch in _parquet_batches(opened) if is_parquet else plain_csv_batches(opened):
        if batch is None:
            yield None
            return
        may_have_gaps = is_parquet and batch.num_columns > 1
        gaps = pc.indices_nonzero(are_blank(batch)).to_pylist() if may_have_gaps else []
        columns = batch.columns if typed else list(map(_as_strings, batch.columns))
        yield _texts_in(batch, opened), columns, gaps


def _parquet_batches(opened: OpenTable) -> Iterator[pa.RecordBatch]:
    for row in opened.table.sample:
        opened.text_of(row)  # It refuses what is no text.
    with parquet_errors(opened.source.name):
        file = pa.parquet.ParquetFile(opened.table.file, pre_buffer=False)
        batches = file.iter_batches(_PARQUET_ROWS, use_threads=False)
        yield from itertools.chain([pa.RecordBatch.from_pylist([], file.schema_arrow)], batches)


def _as_strings(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_integer(kind):
        return column.cast(pa.string()).fill_null("")
    return as_array(python_values(column), pa.string()).fill_null("")


def _texts_in(batch: pa.RecordBatch, opened: OpenTable) -> list[str]:
    parts = []
    for column in (_as_strings(batch.column(at)) for at in opened.plan.texts):
        if (pc.max(pc.utf8_length(column)).as_py() or 0) > limits.TEXT_CHARACTERS:
            raise DataError(
                f"A text of {opened.source.name} is longer than the limit of "
                f"{limits.TEXT_CHARACTERS:,} characters. Shorten or split it."
            )
        has_blanks = pc.is_in(column, pa.array(list(NO_ANSWER))).true_count
        texts = column.to_pylist()
        parts.append(list(map(answer_in, texts)) if has_blanks else texts)
    return list(map(join_fields, zip(*parts, strict=True))) if len(parts) > 1 else parts[0]
