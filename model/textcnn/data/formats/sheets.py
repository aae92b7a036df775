"""Choosing among the sheets of a workbook, the tables of a page, or the parts of a JSON file."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from textcnn.base import limits
from textcnn.data.columns import names_a_column
from textcnn.data.grid import SAMPLE_ROWS, filled, named_header, table_from_grid
from textcnn.data.table import Row, Source, Table, cell_text
from textcnn.errors import DataError
from textcnn.labels.names import label_key

_TOTALS = {
    "汇总",
    "合计",
    "总计",
    "小计",
    "匯總",
    "合計",
    "總計",
    "total",
    "grand total",
    "subtotal",
}


class Sheet(NamedTuple):
    name: str
    read: Callable[[], list[Row]]  # the rows that are not blank
    visible: bool = True


class MarkupCell(NamedTuple):
    """A cell of an HTML or XML table, which may cover several columns and rows."""

    value: Any
    across: int = 1
    down: int = 1
    column: int | None = None  # from 0, if the cell states its place


def offer(names: Sequence[str], noun: str) -> str:
    return (
        f"Its {noun}s are {', '.join(name[:40] for name in names[:40])}: choose one with --sheet."
    )


def asked_name(names: Sequence[str], source: Source, noun: str) -> str:
    """The one of `names` that --sheet means, by name or by number from 1."""
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    asked = (numbered | {label_key(name): name for name in names}).get(
        label_key(source.sheet or "")
    )
    if asked is None:
        raise DataError(f"{source.name} has no {noun} '{source.sheet}'. {offer(names, noun)}")
    return asked


def table_from_sheets(
    sheets: Sequence[Sheet], source: Source, noun: str = "sheet"
) -> tuple[str, Table]:
    """The name and the table of the sheet that was asked for, or that looks like the data."""
    names = [sheet.name for sheet in sheets]
    if source.sheet is None:
        name, rows = _likeliest(sheets, source, noun)
    else:
        name = asked_name(names, source, noun)
        rows = sheets[names.index(name)].read()
    totals = {row.number for row in rows if _is_totals(row, rows)}
    table = table_from_grid((row for row in rows if row.number not in totals), source)
    if totals:
        table.notes.append(f"Row {min(totals)} holds totals, and is not data.")
    if len(sheets) > 1:
        table.notes.insert(0, f"Read the {noun} '{name}'.")
    return name, table


def _is_totals(row: Row, rows: Sequence[Row]) -> bool:
    """A word such as 合计, and then only numbers. A number that other rows have is a label."""
    (_, name), *figures = [x for x in enumerate(row.cells) if x[1] not in ("", None)] or [(0, "")]
    if not (figures and isinstance(name, str) and name.strip(" :：").casefold() in _TOTALS):
        return False
    others = [other.cells for other in rows[:SAMPLE_ROWS] if other is not row]
    return all(
        type(figure) in (int, float) and not any(cells[at : at + 1] == [figure] for cells in others)
        for at, figure in figures
    )


def _likeliest(sheets: Sequence[Sheet], source: Source, noun: str) -> tuple[str, list[Row]]:
    contents = {sheet.name: sheet.read() for sheet in sheets if sheet.visible}
    scores = {name: _likeness(rows, source) for name, rows in contents.items() if rows}
    top = max(scores.values(), default=None)
    best = [name for name, score in scores.items() if score == top]
    if not best:
        raise DataError(f"{source.name} is empty.")
    chosen = contents[best[0]]
    if len(best) > 1 or any(len(rows) > 10 * len(chosen) + 30 for rows in contents.values()):
        choices = offer([sheet.name for sheet in sheets], noun)
        raise DataError(f"More than one {noun} of {source.name} could hold the data. {choices}")
    return best[0], chosen


def _likeness(rows: list[Row], source: Source) -> tuple[int, bool]:
    """How much a sheet looks like the data: known column names, then many rows of several cells."""
    sample = rows[:SAMPLE_ROWS]
    at = named_header(sample, source)
    names = [] if at is None else rows[at].cells
    known = sum(names_a_column(cell_text(name), source) for name in names)
    return min(known, 2), known >= 2 or sum(filled(row) > 1 for row in sample) >= 10


def check_sheet_size(rows: int, columns: int, name: str) -> None:
    if rows * columns > limits.SHEET_CELLS or columns > limits.COLUMNS:
        raise DataError(
            f"A sheet of {name} spans {rows:,} rows and {columns:,} columns; the limits are "
            f"{limits.SHEET_CELLS:,} cells and {limits.COLUMNS:,} columns. Delete any stray cell "
            "far from the table."
        )


def lay_out(rows: Iterable[tuple[int, Iterable[MarkupCell]]], name: str) -> list[Row]:
    """Put the cells of numbered rows in their columns. A cell merged down belongs to each row."""
    grid: list[Row] = []
    covered: dict[int, tuple[int, Any]] = {}  # column: the last row that is covered, and by what
    width = 0
    for number, cells in rows:
        covered = {column: cover for column, cover in covered.items() if cover[0] >= number}
        values, has_own_value = {column: value for column, (_, value) in covered.items()}, False
        column = 0
        for cell in cells:
            column = column if cell.column is None else cell.column
            while column in values:
                column += 1
            width = max(width, column + cell.across)
            check_sheet_size(number, width, name)
            values[column], has_own_value = cell.value, has_own_value or cell.value != ""
            if cell.down > 1:
                cover = number + cell.down - 1, cell.value if cell.across == 1 else ""
                covered |= dict.fromkeys(range(column, column + cell.across), cover)
            column += cell.across
        if has_own_value:
            grid.append(Row(number, [values.get(at, "") for at in range(max(values) + 1)]))
    used = max((len(row.cells) for row in grid), default=0)
    return [Row(number, cells + [""] * (used - len(cells))) for number, cells in grid]


def whole_number(attribute: str | None, default: int) -> int:
    """An attribute such as `rowspan`. As in a browser, one that makes no sense is ignored."""
    digits = (attribute or "").strip()
    return max(int(digits[:12]), default) if digits.isascii() and digits.isdigit() else default
