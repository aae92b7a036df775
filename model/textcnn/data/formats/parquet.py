"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterator
from pathlib import Path

from textcnn.base import limits
from textcnn.data.table import Row, Table
from textcnn.errors import DataError, require_extra


def read_parquet(path: Path, name: str) -> Table:
    require_extra("parquet")
    import pyarrow
    import pyarrow.parquet

    def damaged(error: Exception) -> DataError:
        return DataError(f"{name} is a damaged Parquet file ({error}). Export it again.")

    try:
        file = pyarrow.parquet.ParquetFile(path)
    except (pyarrow.ArrowException, OSError) as error:
        raise damaged(error) from error
    sizes = (file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
    if max(sizes, default=0) > limits.UNPACKED_BYTES:
        raise DataError(
            f"A row group of {name} unpacks to more than the limit of "
            f"{limits.UNPACKED_BYTES // 10**6} MB. Write it with smaller row groups."
        )

    def cells() -> Iterator[tuple[object, ...]]:
        try:
            for batch in file.iter_batches(1024):
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
        except (pyarrow.ArrowException, OSError) as error:
            raise damaged(error) from error

    rows = (Row(number, list(row)) for number, row in enumerate(cells(), 1))
    return Table(file.schema_arrow.names, rows)
