"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from textcnn.base import limits
from textcnn.data.formats.file import DataFile
from textcnn.data.table import Row, Table
from textcnn.errors import DataError, require_extra


@contextmanager
def parquet_errors(name: str) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, OSError) as error:
        raise DataError(f"{name} is a damaged Parquet file ({error}). Export it again.") from error


def python_values(column: Any) -> list[Any]:
    """Return an Arrow column's cells. A date that Python cannot hold comes as Arrow writes it."""
    try:
        return list(column.to_pylist())
    except OverflowError:
        if len(column) == 1:
            array = column.combine_chunks() if hasattr(column, "chunks") else column
            return [array.to_string(top_level_indent=0, skip_new_lines=True)[1:-1]]
        half = len(column) // 2
        return python_values(column[:half]) + python_values(column[half:])


def read_parquet(data: DataFile) -> Table:
    require_extra("parquet")
    import pyarrow
    import pyarrow.parquet

    with parquet_errors(data.name):
        file = pyarrow.parquet.ParquetFile(data.path)
    sizes = (file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
    if max(sizes, default=0) > limits.UNPACKED_BYTES:
        raise DataError(
            f"A row group of {data.name} unpacks to more than the limit of "
            f"{limits.UNPACKED_BYTES // 10**6} MB. Write it with smaller row groups."
        )

    columns = file.schema_arrow.names
    metadata = None if data.source.label_names else file.schema_arrow.metadata
    classes = [_class_names(metadata, column) for column in columns]

    def cells() -> Iterator[tuple[object, ...]]:
        with parquet_errors(data.name):
            for batch in file.iter_batches(1024):
                values = (python_values(column) for column in batch.columns)
                yield from zip(*map(_named, values, classes), strict=True)

    return Table(
        columns,
        lambda: (Row(n, list(row)) for n, row in enumerate(cells(), 1)),
        file=None if any(classes) else data.path,
    )


def _class_names(metadata: Any, column: str) -> dict[int, str]:
    """Of a column that Hugging Face wrote as a ClassLabel, or as a list of those."""
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        feature = limits.parse_json(metadata[b"huggingface"].decode())["info"]["features"][column]
        feature = feature[0] if isinstance(feature, list) else feature
        return dict(enumerate(feature.get("feature", feature)["names"]))
    return {}


def _named(value: Any, names: dict[int, str]) -> Any:
    if names and isinstance(value, list):
        return [_named(x, names) for x in value]
    return names.get(value) if names and isinstance(value, int) else value  # -1 is no label
