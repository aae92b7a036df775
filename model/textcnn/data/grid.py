"""Finding the header, if there is one, in the rows of a sheet or a delimited file."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from textcnn.base import limits
from textcnn.data.columns import names_a_column
from textcnn.data.table import Row, Source, Table, cell_text, is_blank
from textcnn.errors import DataError
from textcnn.labels.names import label_key

SAMPLE_ROWS = 2_000
_TITLE_ROWS = 30
_NUMBER = re.compile(r"[-+]?[\d.,:/ -]*\d")
_SHORT_NAME = re.compile(r"\w{1,4}|[A-Za-z]{1,20}([ _-][A-Za-z]{1,20})?")
_NAME_LIKE = re.compile(r"[\w()（）]{1,8}|[A-Za-z][A-Za-z\d_]{0,30}( [A-Za-z\d]{1,20}){0,2}")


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
        # A text, too, can end in a word like 问题, so one such ending counts only in a short cell.
        # A lone cell above wider rows is a title, unless it is exactly a name.
        fitting = (
            c for c in cells if _SHORT_NAME.fullmatch(c.strip()) and not filled(row) == 1 < usual
        )
        sure = named >= 2 or any(names_a_column(cell, source, whole=True) for cell in cells)
        if not (sure or any(names_a_column(cell, source, whole=whole) for cell in fitting)):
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
    # A line of just "" is how a file of one column writes an empty text, so that is a row.
    rows = (row for row in rows if row.cells == [""] or not all(map(is_blank, row.cells)))
    sample = list(
        itertools.islice(itertools.dropwhile(lambda row: not filled(row), rows), SAMPLE_ROWS)
    )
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
    if has_header and not any(names_a_column(name, source, whole=True) for name in names):
        notes.append(f"Row {header.number} is taken as the header: {', '.join(names)[:80]}.")
    table = Table([name or str(i) for i, name in enumerate(names, 1)], rows, has_header, notes)
    table.body_start = header.number + 1 if has_header else header.number if start else 1
    table.rows = _even_rows(itertools.chain(body, rows), names, source, notes)
    return table


def _usual_width(rows: Sequence[Row]) -> int:
    return Counter(len(row.cells) for row in rows).most_common(1)[0][0]


def _even_rows(
    rows: Iterator[Row], names: list[str], source: Source, notes: list[str]
) -> Iterator[Row]:
    width, keys, repeats = len(names), [label_key(name) for name in names], 0
    previous, blanks, broken = 0, 0, 0
    for row in rows:
        cells: list[Any] = row.cells
        if len(cells) > width and extent(row) > width:
            raise DataError(
                f"Row {row.number} of {source.name} has {extent(row)} cells where the table has "
                f"{width}. Put double quotes around a text that contains the separator or, if "
                "the fields are parted by something else, name that with --separator."
            )
        blanks, previous = blanks + (row.number - previous - 1 if previous else 0), row.number
        if not broken and any(isinstance(cell, str) and "\n" in cell.strip() for cell in cells):
            broken = row.number
        cells = cells[:width] + [""] * (width - len(cells))
        short = isinstance(cells[0], str) and len(cells[0]) <= len(names[0]) + 2
        if width > 1 and short and [label_key(cell_text(cell)) for cell in cells] == keys:
            repeats += 1
        else:
            yield Row(row.number, cells)
    if blanks:
        notes.append(f"{blanks} blank row(s) are not data.")
    if broken:
        notes.append(f"Cells with a line break, first in row {broken}, are read as one text.")
    if repeats:
        notes.append(f"{repeats} row(s) repeat the header and are not data.")
