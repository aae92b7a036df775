"""Finding the header, if there is one, among the rows of a sheet or a delimited file."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from textcnn.data.column_names import is_asked_for, name_rank, names_a_column
from textcnn.data.planning.data_rows import has_a_label, looks_like_data, shape_of
from textcnn.data.source import Source
from textcnn.data.table import Row, Table, cell_text, filled, is_blank
from textcnn.errors import DataError

_TITLE_ROWS = 30
_SHORT_NAME = re.compile(r"\w{1,4}|[A-Za-z]{1,20}([ _-][A-Za-z]{1,20})?")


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
    at = None if source.lacks_header else header_in(sample, source)
    return Header(sample[at or 0], at is not None)


def header_in(sample: Sequence[Row], source: Source) -> int | None:
    """Return the header's position: the first row under any titles, unless that looks like data."""
    if (named := named_header(sample, source)) is not None:
        return named
    usual = _usual(sample)
    for at, row in enumerate(sample):
        # pandas gives its index no name, and numbers the columns that have none.
        names = [cell_text(cell) for cell in row.cells[is_blank(row.cells[0]) :]]
        if at == 0 and names == list(map(str, range(len(names)))):
            return 0
        if filled(row) + is_blank(row.cells[0]) * (len(names) == 1) >= min(usual, 2):
            return None if looks_like_data(row, sample[at + 1 :]) else at
    return None


def _usual(sample: Sequence[Row]) -> int:
    """How many filled cells most rows have."""
    return Counter(map(filled, sample)).most_common(1)[0][0] if sample else 0


def named_header(sample: Sequence[Row], source: Source, *, whole: bool = False) -> int | None:
    """The position in `sample` of a row that has a known name for a column."""
    usual = _usual(sample)
    scores = {}
    for at, row in enumerate(sample[:_TITLE_ROWS]):
        cells = [cell_text(cell)[:200].strip() for cell in row.cells[:200]]
        exact = sum(names_a_column(cell, source, whole=True) for cell in cells)
        names = exact if whole or filled(row) == 1 < usual else max(exact, _endings_in(cells))
        titles = [above for above in sample[:at] if filled(above) >= usual]
        is_sure = exact > 1 or any(cell == "text" or is_asked_for(cell, source) for cell in cells)
        # Under a title as wide as the table, one name counts only if nothing else could be meant.
        are_dated = all(
            any(shape_of(cell_text(x)) == "number" for x in own.cells) for own in titles
        )
        is_plain = at < 4 and (len(cells) == exact or (is_sure and are_dated))
        if not names or (titles and names < 2 and not is_plain):
            continue
        # Neither a header nor a title above it shares labels with the data. But a column may be
        # named after a class, as in `message,spam`.
        is_sure |= at == 0 and any(_names_the_text(cell, sample[1:]) for cell in cells)
        if not any(has_a_label(own, sample) for own in (titles if is_sure else [*titles, row])):
            scores[at] = min(names, 2), filled(row) >= usual
    return max(scores, key=scores.__getitem__, default=None)


def _names_the_text(cell: str, below: Sequence[Row]) -> bool:
    """Whether a cell is a usual name for the text, and not a label such as 反馈."""
    is_usual = name_rank(cell, "text", whole=True) == 1
    return is_usual and not any(cell in row.cells for row in below)


def _endings_in(cells: Sequence[str]) -> int:
    """Return 2 if names such as 反馈内容 mark both a text and a label, and 1 for one short name.

    A long cell alone does not count, since texts too end in words like 问题.
    """
    texts, labels = (
        [cell for cell in cells if name_rank(cell, role, whole=False) is not None]
        for role in ("text", "label")
    )
    return 2 if texts and labels else any(map(_SHORT_NAME.fullmatch, texts + labels))
