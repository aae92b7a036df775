"""Finding the header, if there is one, in the rows of a sheet or a delimited file."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from textcnn import limits
from textcnn.data.columns import names_a_column
from textcnn.data.table import Row, Source, Table, cell_text, is_blank
from textcnn.errors import DataError
from textcnn.text.labels import label_key

SAMPLE_ROWS = 2_000
_TITLE_ROWS = 30
_NUMBER = re.compile(r"[-+]?[\d.,:/ -]*\d")
_SHORT_NAME = re.compile(r"\w{1,4}|[A-Za-z]{1,20}([ _-][A-Za-z]{1,20})?")
_NAME_LIKE = re.compile(r"[^,.!?;，。！？；]{1,30}")


def filled(row: Row) -> int:
    return sum(not is_blank(cell) for cell in row.cells)


def extent(row: Row) -> int:
    return max((i for i, cell in enumerate(row.cells, 1) if not is_blank(cell)), default=0)


def named_header(sample: Sequence[Row], source: Source, *, whole: bool = False) -> int | None:
    """The position in `sample` of a row of column names, at least one of them a known name."""
    usual = Counter(map(filled, sample)).most_common(1)[0][0] if sample else 0
    best, best_score = None, (0, False)
    for at, row in enumerate(sample[:_TITLE_ROWS]):
        cells = [cell_text(cell)[:200] for cell in row.cells[:200]]
        named = sum(names_a_column(cell, source, whole=whole) for cell in cells)
        # A lone cell is a title or a text, unless it is exactly a name, or short and over its like.
        lone = filled(row) == 1 and (usual > 1 or not _SHORT_NAME.fullmatch("".join(cells).strip()))
        if not named or (lone and not names_a_column("".join(cells), source, whole=True)):
            continue
        score = min(named, 2), filled(row) >= usual
        rows_above = sum(filled(above) >= usual for above in sample[:at])
        plausible = named >= 2 or not rows_above
        if plausible and score > best_score and not _recurs(row, sample[at + 1 :], named):
            best, best_score = at, score
    return best


def _recurs(row: Row, below: Sequence[Row], named: int) -> bool:
    """Whether a value of `row` turns up again in its column, as a label does and a name doesn't."""
    again = sum(
        any(a == b and not is_blank(a) for a, b in zip(row.cells, other.cells, strict=False))
        for other in below
        if other.cells != row.cells
    )
    return again > (len(below) / 50 if named >= 2 else 0)


def _looks_like_header(row: Row, below: Sequence[Row]) -> bool:
    cells = [cell_text(cell).strip() for cell in row.cells]
    if _recurs(row, below, 0) or any(_NUMBER.fullmatch(cell) for cell in cells):
        return False
    for at, cell in enumerate(cells):
        values = [cell_text(other.cells[at]).strip() for other in below if at < len(other.cells)]
        if cell and values and all(_NUMBER.fullmatch(value) for value in values if value):
            return True
        repeats = sum(count for count in Counter(values).values() if count > 2)
        if cell and repeats > 0.95 * len(values):  # a column of labels, but not this value
            return all(_NAME_LIKE.fullmatch(name) for name in cells if name)
    return False


def table_from_grid(rows: Iterator[Row], source: Source) -> Table:
    rows = (row for row in rows if not all(map(is_blank, row.cells)))
    sample = list(itertools.islice(rows, SAMPLE_ROWS))
    if not sample:
        raise DataError(f"{source.name} is empty.")
    start = named_header(sample, source)
    has_header = start is not None
    if start is None:
        usual = Counter(map(filled, sample)).most_common(1)[0][0]
        start = next(at for at, row in enumerate(sample) if filled(row) >= min(usual, 2))
        has_header = _looks_like_header(sample[start], sample[start + 1 :])
    header, body = sample[start], sample[start + has_header :]
    width = max(len(header.cells), 1) if has_header else _usual_width(body)
    if width > limits.COLUMNS:
        raise DataError(f"{source.name} has {width:,} columns; the limit is {limits.COLUMNS:,}.")
    names = [cell_text(cell).strip() for cell in header.cells] if has_header else [""] * width
    notes = [f"{start} title row(s) above row {header.number} are not data."] if start else []
    table = Table([name or str(i) for i, name in enumerate(names, 1)], rows, has_header, notes)
    table.rows = _even_rows(itertools.chain(body, rows), names, source, notes)
    return table


def _usual_width(rows: Sequence[Row]) -> int:
    return Counter(len(row.cells) for row in rows).most_common(1)[0][0]


def _even_rows(
    rows: Iterator[Row], names: list[str], source: Source, notes: list[str]
) -> Iterator[Row]:
    width, keys, repeats = len(names), [label_key(name) for name in names], 0
    for row in rows:
        cells: list[Any] = row.cells
        if len(cells) > width and extent(row) > width:
            raise DataError(
                f"Row {row.number} of {source.name} has {extent(row)} cells where the table has "
                f"{width}. Put double quotes around a text that contains the separator."
            )
        cells = cells[:width] + [""] * (width - len(cells))
        short = isinstance(cells[0], str) and len(cells[0]) <= len(names[0]) + 2
        if width > 1 and short and [label_key(cell_text(cell)) for cell in cells] == keys:
            repeats += 1
        else:
            yield Row(row.number, cells)
    if repeats:
        notes.append(f"{repeats} row(s) repeat the header and are not data.")
