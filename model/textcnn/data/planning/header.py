"""Finding the header, if there is one, among the rows of a sheet or a delimited file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textcnn.data.column_names import is_asked_for, name_rank, names_a_column
from textcnn.data.source import Source
from textcnn.data.table import Row, Table, cell_text, filled, is_blank
from textcnn.errors import DataError

_TITLE_ROWS = 30
_SHAPES = {  # The first that fits counts. Anything else is a text.
    "number": re.compile(r"[-+]?[\d.,:/ -]*\d"),
    "code": re.compile(r"(?=.*\d)[!-~]+"),
    "word": re.compile(r"[A-Za-z_]+"),
    "short": re.compile(r"\w{1,4}"),
}
_WORD = re.compile(r"[\u3400-\u9fff]|[^\s\u3400-\u9fff]+")
_PROMPT = re.compile(r"[?？:：]\s*$|^\d+[、.]|^请|您|^(what|why|how|please)\b|\byour?\b", re.I)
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
            return None if _looks_like_data(row, sample[at + 1 :]) else at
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
        # A title as wide as the table takes two names to show, or the only name that there is.
        if not names or (titles and names < 2 and not (len(cells) == exact and at < 4)):
            continue
        # Neither a header nor a title above it shares labels with the data.
        is_sure = exact > 1 or any(cell == "text" or is_asked_for(cell, source) for cell in cells)
        if not any(_has_a_label(own, sample) for own in (titles if is_sure else [*titles, row])):
            scores[at] = min(names, 2), filled(row) >= usual
    return max(scores, key=scores.__getitem__, default=None)


def _endings_in(cells: Sequence[str]) -> int:
    """Return 2 if names such as 反馈内容 mark both a text and a label, and 1 for one short name.

    A long cell alone does not count, since texts too end in words like 问题.
    """
    texts, labels = (
        [cell for cell in cells if name_rank(cell, role, whole=False) is not None]
        for role in ("text", "label")
    )
    return 2 if texts and labels else any(map(_SHORT_NAME.fullmatch, texts + labels))


def _columns(row: Row, below: Sequence[Row]) -> Iterator[tuple[str, Counter[str]]]:
    """Each filled cell of `row`, with the values under it."""
    others = [other.cells for other in below if other.cells != row.cells]  # A header may repeat.
    for at, cell in enumerate(row.cells[:200]):
        values = (cell_text(cells[at]).strip() for cells in others if at < len(cells))
        if not is_blank(cell) and (counts := Counter(filter(None, values))):
            yield cell_text(cell).strip(), counts


def _repeated_share(values: Counter[str]) -> float:
    return sum(count for count in values.values() if count > 1) / values.total()


def _has_a_label(row: Row, others: Sequence[Row]) -> bool:
    """Whether a cell recurs in a column whose values mostly do."""
    return len(row.cells) > 1 and any(
        cell in values and _repeated_share(values + Counter([cell])) > 0.5
        for cell, values in _columns(row, others)
    )


def _shape(cell: str) -> str:
    return next((name for name, shape in _SHAPES.items() if shape.fullmatch(cell[:200])), "text")


def _looks_like_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` has a label or a number as the rows below do, or nothing sets it apart."""
    if _has_a_label(row, below):
        return True
    stands_out = has_statement = False
    new_labels = 0
    for cell, values in _columns(row, below):
        shapes = Counter(map(_shape, values.elements()))
        shape, rows = _shape(cell), values.total()
        is_rare = shapes[shape] <= rows / 20 and cell not in values
        if shape == "number" and shapes[shape] > rows / 2:
            return True
        if is_rare and shapes["number"] + shapes["code"] > 0.9 * rows:
            stands_out = True
        elif _is_statement(cell):
            has_statement = True
        elif len(row.cells) > 1 and _repeated_share(values) > 0.8:
            new_labels += 1
        elif is_rare and shape not in ("text", "number") and rows >= 5:
            stands_out = True
    # Beside a statement, one label that no other row has is taken for a rare class.
    return not stands_out and new_labels <= has_statement


def _is_statement(cell: str) -> bool:
    return len(_WORD.findall(cell[:200])) > 8 - 5 * cell.isascii() and not _PROMPT.search(cell)
