"""Writing Arrow batches as CSV, TSV or Parquet. What can be done on any thread is `encoded`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from textcnn.base.files import atomic_path
from textcnn.data.arrow.guards import with_guards

Encoded = Any  # a batch for Parquet, and otherwise a buffer of lines
_ROW_GROUP_BYTES = 32_000_000


def keeps_types(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def encoded(batch: pa.RecordBatch, path: Path) -> Encoded:
    if keeps_types(path):
        return batch
    columns = [with_guards(x) if pa.types.is_string(x.type) else x for x in batch.columns]
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    options = pa.csv.WriteOptions(include_header=False, delimiter=separator, eol="\r\n")
    pa.csv.write_csv(
        pa.record_batch(columns, batch.schema.names), sink := pa.BufferOutputStream(), options
    )
    return sink.getvalue()


def write_encoded(path: Path, names: Sequence[str], parts: Iterable[Encoded]) -> None:
    """There must be at least one part."""
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        if keeps_types(path):
            _write_parquet(file, names, iter(parts))
            return
        file.write("\ufeff".encode())  # Excel takes a file for UTF-8 only by this mark.
        file.write(encoded(pa.record_batch([[name] for name in names], names), path))
        for part in parts:
            file.write(part)


def _write_parquet(file: BinaryIO, names: Sequence[str], batches: Iterator[pa.RecordBatch]) -> None:
    first = next(batches).rename_columns(names)
    # Probabilities hardly repeat, so a dictionary of them would only take time.
    repeating = [x.name for x in first.schema if not pa.types.is_floating(x.type)]
    with pa.parquet.ParquetWriter(file, first.schema, use_dictionary=repeating) as writer:
        group = [first]
        size = 0
        for batch in batches:
            if size > _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group = []
                size = 0
            group.append(batch.rename_columns(names))
            size += batch.nbytes
        writer.write_table(pa.Table.from_batches(group))
