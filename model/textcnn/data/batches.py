"""A table in batches of columns, for `predict --file`. Arrow reads it, where it can."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from textcnn.data.reader import OpenTable
from textcnn.data.table import in_chunks
from textcnn.errors import has_extra

_WORTH_ARROW_BYTES = 1_000_000  # A smaller file is read before Arrow has been imported.
_ROWS_AT_ONCE = 500  # Each thread holds a batch.


class Batch(NamedTuple):
    texts: list[str]
    columns: Sequence[Any]  # each a list of cells, or an Arrow array
    gaps: list[int]  # the places of the rows that get no answer

    def part(self, start: int, stop: int) -> "Batch":
        gaps = [row - start for row in self.gaps if start <= row < stop]
        return Batch(self.texts[start:stop], [own[start:stop] for own in self.columns], gaps)


def batches_of(opened: OpenTable, most_rows: int, *, typed: bool) -> Iterator[Batch]:
    """Give the rows of `Table.rows_in_step`, in at least one batch.

    With `typed`, each column is an Arrow array of its own type.
    """
    for batch in _batches(opened, typed=typed):
        for start in range(0, len(batch.texts) or 1, most_rows):
            yield batch.part(start, start + most_rows)


def _batches(opened: OpenTable, *, typed: bool) -> Iterator[Batch]:
    done = 0
    file = opened.table.file
    if file and (typed or (file.stat().st_size > _WORTH_ARROW_BYTES and has_extra("parquet"))):
        from textcnn.data.arrow.reading import arrow_batches

        for parts in arrow_batches(opened, typed=typed):
            if parts is None:
                break
            yield (batch := Batch(*parts))
            done += len(batch.texts)
        else:
            return
    if typed:
        from textcnn.data.arrow.column_types import as_array, types_in

        types = types_in(opened)
    rows = itertools.islice(opened.table.rows_in_step(), done, None)
    for chunk in itertools.chain([[]], in_chunks(rows, _ROWS_AT_ONCE)):
        columns = [[row.cells[at] for row in chunk] for at in range(len(opened.table.columns))]
        texts = list(map(opened.text_of, chunk))
        gaps = [at for at, row in enumerate(chunk) if row.is_gap]
        yield Batch(texts, list(map(as_array, columns, types)) if typed else columns, gaps)
