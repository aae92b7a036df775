"""Finding the header, if there is one, among the rows of a sheet or a delimited file."""

import dataclasses
import functools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textcnn.base import limits
from textcnn.data.column_names import names_a_column
from textcnn.data.source import Source
from textcnn.data.table import Row, Table, cell_text, filled, is_blank
from textcnn.errors import DataError
from textcnn.labels.names import label_key

_TITLE_ROWS = 30
_NUMBER = re.compile(r"[-+]?[\d.,:/ -]*\d")
_SHORT_NAME = re.compile(r"\w{1,4}|[A-Za-z]{1,20}([ _-][A-Za-z]{1,20})?")
# A few words. Han has no spaces between them, so there it is a few characters.
_NAME_LIKE = re.compile(r"[\w()（）]{1,8}|(?!\d|.*[\u3400-\u9fff])\w{1,31}( \w{1,20}){0,2}")


class Header(NamedTuple):
    row: Row
    names_columns: bool  # If not, it is the first row. Only a header can have a title above it.


def find_header(grid: Table, source: Source) -> Header:
    sample = [row for row in grid.sample if filled(row)]
    if not sample:
        raise DataError(f"{source.name} is empty.")
    if source.header_row:
        if not (stated := [row for row in sample if row.number == source.header_row]):
            raise DataError(
                f"{source.name} has no names in row {source.header_row}. Check --header-row."
            )
        return Header(stated[0], True)
    if not source.lacks_header:
        if (named := named_header(sample, source)) is not None:
            return Header(sample[named], True)
        start = next(at for at, row in enumerate(sample) if filled(row) >= min(_usual(sample), 2))
        if _stands_out(sample[start], sample[start + 1 :]):
            return Header(sample[start], True)
    return Header(sample[0], False)


def _usual(sample: Sequence[Row]) -> int:
    """How many filled cells most rows have."""
    return Counter(map(filled, sample)).most_common(1)[0][0] if sample else 0


def named_header(sample: Sequence[Row], source: Source, *, whole: bool = False) -> int | None:
    """The position in `sample` of a row that has a known name for a column."""
    usual = _usual(sample)
    scores = {}
    for at, row in enumerate(sample[:_TITLE_ROWS]):
        names = _known_names(row, source, whole=whole, is_lone=filled(row) == 1 < usual)
        below = sample[at + 1 :]
        full_rows_above = [above for above in sample[:at] if filled(above) >= usual]
        if not names or (full_rows_above and names < 2):
            continue
        # Neither a header nor a title above it shares values with the data.
        if _recurrences(row, below) > len(below) / 50 * (names > 1):
            continue
        if not any(_recurrences(above, below) > len(below) / 50 for above in full_rows_above):
            scores[at] = min(names, 2), filled(row) >= usual
    return max(scores, key=scores.__getitem__, default=None)


def _known_names(row: Row, source: Source, *, whole: bool, is_lone: bool) -> int:
    """A text, too, can end in a word like 问题. So one such ending counts only in a short cell."""
    cells = [cell_text(cell)[:200] for cell in row.cells[:200]]
    names = [cell for cell in cells if names_a_column(cell, source, whole=whole)]
    if len(names) != 1 or names_a_column(names[0], source, whole=True):
        return len(names)
    return int(not is_lone and bool(_SHORT_NAME.fullmatch(names[0].strip())))


def _recurrences(row: Row, below: Sequence[Row]) -> int:
    """How many other rows have a value of `row` in its column, as they have a label."""
    return sum(
        any(a == b and not is_blank(a) for a, b in zip(row.cells, other.cells, strict=False))
        for other in below
        if other.cells != row.cells
    )


def _stands_out(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row has a word above numbers, or names alone and one above repeating labels."""
    cells = [cell_text(cell).strip() for cell in row.cells]
    if _recurrences(row, below) or any(_NUMBER.fullmatch(cell) for cell in cells):
        return False
    for at, cell in enumerate(cells):
        values = [cell_text(other.cells[at]).strip() for other in below if at < len(other.cells)]
        if cell and values and all(_NUMBER.fullmatch(value) for value in values if value):
            return True
        repeats = sum(count for count in Counter(values).values() if count > 2)
        if cell and repeats > 0.95 * len(values):
            return all(_NAME_LIKE.fullmatch(name) for name in cells if name)
    return False


def under_header(grid: Table, header: Header, source: Source) -> Table:
    """The rows of data, each with one cell for each column."""
    number = header.row.number
    names = [cell_text(cell).strip() for cell in header.row.cells]
    if not header.names_columns:
        widths = Counter(len(row.cells) for row in grid.sample if filled(row))
        names = [""] * widths.most_common(1)[0][0]
    elif not source.header_row and not any(names_a_column(x, source, whole=True) for x in names):
        grid.notes.append(
            f"Row {number} is taken as the header: {', '.join(names)[:80]}. If it is data, give "
            "--no-header."
        )
    if len(names) > limits.COLUMNS:
        raise DataError(
            f"{source.name} has {len(names):,} columns; the limit is {limits.COLUMNS:,}."
        )
    if titles := sum(bool(filled(row)) for row in grid.sample if row.number < number):
        grid.notes.append(f"{titles} title row(s) above row {number} are not data.")
    start = number + header.names_columns
    return dataclasses.replace(
        grid,
        columns=[name or str(place) for place, name in enumerate(names, 1)],
        read=functools.partial(_even_rows, grid, start, names, source),
        has_header=header.names_columns,
        body_start=start if grid.body_start and header.names_columns else grid.body_start,
    )


def _even_rows(grid: Table, start: int, names: list[str], source: Source) -> Iterator[Row]:
    width = len(names)
    keys = list(map(label_key, names))
    previous = blanks = repeats = first_broken = 0
    for number, cells in grid.rows:
        # A line of just "" is how a file of one column writes an empty text, so that is a row.
        if number < start or (cells != [""] and all(map(is_blank, cells))):
            continue
        if not all(map(is_blank, cells[width:])):
            raise DataError(
                f"Row {number} of {source.name} has {len(cells)} cells where the table has "
                f"{width}. Put double quotes around a text that contains the separator or, if "
                "the fields are parted by something else, name that with --separator."
            )
        blanks += number - previous - 1 if previous else 0
        previous = number
        if not first_broken and any(isinstance(x, str) and "\n" in x.strip() for x in cells):
            first_broken = number
        cells = cells[:width] + [""] * (width - len(cells))
        is_short = isinstance(cells[0], str) and len(cells[0]) <= len(names[0]) + 2
        if width > 1 and is_short and [label_key(cell_text(cell)) for cell in cells] == keys:
            repeats += 1
        else:
            yield Row(number, cells)
    remarks = (
        (blanks, f"{blanks} blank row(s) are not data."),
        (
            first_broken,
            f"Cells with a line break, first in row {first_broken}, are read as one text.",
        ),
        (repeats, f"{repeats} row(s) repeat the header and are not data."),
    )
    grid.notes.extend(remark for applies, remark in remarks if applies)
