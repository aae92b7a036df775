"""Workbooks: xlsx, xls and ods."""

import functools
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from textcnn.base import limits
from textcnn.data.formats.file import DataFile
from textcnn.data.table import SAMPLE_ROWS, Part, Row, SheetOrigin, Table, as_shown, filled
from textcnn.errors import DataError

_TOTALS = re.compile(r"[汇匯][总總]|[合总總小][计計]|(grand |sub)?total", re.IGNORECASE)
_CELL_WITH_VALUE = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,8})"[^<>/]{0,200}>')
# A formula with no result after it. An empty text as its result is marked t="str".
_UNCALCULATED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>')


def read_workbook(file: DataFile) -> list[Part]:
    file.check_size("a workbook")
    with _explained(file), file.path.open("rb") as content:  # The name may have any ending.
        notes = list(_inspected(file)) if zipfile.is_zipfile(content) else []
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
    return [
        Part(
            sheet.name,
            functools.partial(_read_sheet, book, file, sheet.name, notes[:1]),
            sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet,
        )
        for sheet in book.sheets_metadata
    ]


@contextmanager
def _explained(file: DataFile) -> Iterator[None]:
    try:
        yield
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise DataError(
            f"{file.name} cannot be opened as a workbook ({error}). If it is damaged or has a "
            "password, open it in Excel and save it again without one."
        ) from error


def _inspected(file: DataFile) -> Iterator[str]:
    """Refuse a workbook that is too large, and give notes on what cannot be read from it."""
    with zipfile.ZipFile(file.path) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.UNPACKED_BYTES:
            raise DataError(
                f"{file.name} unpacks to more than the limit of {limits.UNPACKED_BYTES // 10**6} "
                "MB. Save the sheet as CSV."
            )
        if "content.xml" in archive.namelist():
            check_sheet_size(*_ods_extent(archive.read("content.xml")), file.name)
        for sheet in (archive.read(part) for part in archive.namelist() if "worksheets/" in part):
            # The parser allocates the whole rectangle, so one far-off cell could take all memory.
            rows = 0
            letters = b""
            for cell in _CELL_WITH_VALUE.finditer(sheet):
                rows = max(rows, int(cell[2]))
                letters = max(letters, cell[1].rjust(3))
            columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(letters.strip())))
            check_sheet_size(rows, columns, file.name)
            if b"</f>" in sheet and _UNCALCULATED.search(sheet):
                yield (
                    "Some formulas have no stored result, and are read as empty. Open the workbook "
                    "in Excel and save it, which stores them."
                )


def _ods_extent(content: bytes) -> tuple[int, int]:
    """The rows and columns up to the last value. A cell or a row can say that it repeats."""
    row = column = last_row = last_column = 0
    for tag, attributes in re.findall(
        rb"<table:(table-row|table-cell|table)(?!-)([^<>]*)>", content
    ):
        times = int((re.findall(rb'-repeated="(\d{1,12})', attributes) or [1])[0])
        row = 0 if tag == b"table" else row + times * (tag == b"table-row")
        column = column + times if tag == b"table-cell" else 0
        if b"value-type" in attributes:
            last_row = max(last_row, row)
            last_column = max(last_column, column)
    return last_row, last_column


def check_sheet_size(rows: int, columns: int, name: str) -> None:
    if rows * columns > limits.SHEET_CELLS or columns > limits.COLUMNS:
        raise DataError(
            f"A sheet of {name} spans {rows:,} rows and {columns:,} columns; the limits are "
            f"{limits.SHEET_CELLS:,} cells and {limits.COLUMNS:,} columns. Delete any stray cell "
            "far from the table."
        )


def _read_sheet(book: CalamineWorkbook, file: DataFile, name: str, notes: list[str]) -> Table:
    with _explained(file):
        merged = []
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges or []
        except MergedCellsNotSupported:  # in ods
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in merged:
        if left == right and top < len(grid) and left < len(grid[top]):
            for below in grid[top + 1 : bottom + 1]:  # A label merged down its rows is theirs too.
                if any(cell != "" for cell in below):
                    below[left] = grid[top][left]
    rows = (Row(number, list(map(as_shown, cells))) for number, cells in enumerate(grid, 1))
    return sheet_table([row for row in rows if filled(row)], file, name, notes)


def sheet_table(rows: list[Row], file: DataFile, sheet: str, notes: Sequence[str] = ()) -> Table:
    totals = {row.number for row in rows if _is_totals(row, rows)}
    notes = [*notes, *(f"Row {x} holds totals, and is not data." for x in sorted(totals)[:1])]
    kept = [row for row in rows if row.number not in totals]
    return Table([], lambda: kept, notes=notes, body_start=1, origin=SheetOrigin(file.path, sheet))


def _is_totals(row: Row, rows: Sequence[Row]) -> bool:
    """A word such as 合计, and then only numbers. A number that other rows have is a label."""
    (_, name), *figures = [x for x in enumerate(row.cells) if x[1] not in ("", None)] or [(0, "")]
    if not (figures and isinstance(name, str) and _TOTALS.fullmatch(name.strip(" :："))):
        return False
    others = [other.cells for other in rows[:SAMPLE_ROWS] if other is not row]
    return all(
        type(figure) in (int, float) and not any(cells[at : at + 1] == [figure] for cells in others)
        for at, figure in figures
    )
