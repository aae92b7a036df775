"""Writing columns as Parquet."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from textcnn.base.files import atomic_path

_ROW_GROUP_BYTES = 32_000_000


def record_batch(columns: Sequence[Any], names: Sequence[str]) -> pa.RecordBatch:
    """A column is an Arrow array, a list of strings, or a NumPy array in which NaN is null."""
    arrays = [
        pa.array(column, pa.string())
        if isinstance(column, list)
        else pa.array(column, from_pandas=True)
        if isinstance(column, np.ndarray)
        else column
        for column in columns
    ]
    return pa.record_batch(arrays, list(names))


def write_parquet(path: Path, batches: Iterator[pa.RecordBatch], like: Path | None) -> None:
    """There must be at least one batch. `like` is the Parquet file that the rows came from."""
    first = next(batches)
    schema = first.schema.with_metadata(_pandas_metadata(like) if like else {})
    # Probabilities hardly repeat, so a dictionary of them would only take time.
    repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with (
        atomic_path(path) as temporary,
        pa.parquet.ParquetWriter(temporary, schema, use_dictionary=repeating) as writer,
    ):
        group = [first]
        size = 0
        for batch in batches:
            if size > _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group = []
                size = 0
            group.append(batch)
            size += batch.nbytes
        writer.write_table(pa.Table.from_batches(group))


def _pandas_metadata(path: Path) -> Mapping[str, str]:
    """What pandas needs to give back its own types and its index."""
    if not (about := pa.parquet.read_schema(path).pandas_metadata):
        return {}
    # If the columns were numbers, pandas would try to read the names of ours as numbers too.
    return {"pandas": json.dumps(about | {"column_indexes": []})}
