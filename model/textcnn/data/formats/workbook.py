"""Excel workbooks, xlsx and xls."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from textcnn import limits
from textcnn.data.columns import names_a_column
from textcnn.data.grid import SAMPLE_ROWS, filled, named_header, table_from_grid
from textcnn.data.table import Row, Source, Table, cell_text
from textcnn.errors import DataError
from textcnn.text.labels import label_key

_CELL_WITH_VALUE = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,8})"[^<>/]{0,200}>')


def read_workbook(path: Path, source: Source) -> Table:
    try:
        _check_size(path, source.name)
        with path.open("rb") as file:  # By content: the name may have any ending.
            book = CalamineWorkbook.from_filelike(file)
        name, rows = _choose_sheet(book, source)
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise DataError(
            f"{source.name} cannot be opened as a workbook ({error}). If it is damaged or has a "
            "password, open it in Excel and save it again without one; if it is a ZIP, unpack it."
        ) from error
    table = table_from_grid(iter(rows), source)
    if len(book.sheet_names) > 1:
        table.notes.insert(0, f"Read the sheet '{name}'.")
    return table


def _check_size(path: Path, name: str) -> None:
    remedy = "Save the sheet as CSV."
    if path.stat().st_size > limits.WHOLE_FILE_BYTES:
        limit = limits.WHOLE_FILE_BYTES // 10**6
        raise DataError(f"{name} is larger than the {limit} MB limit for a workbook. {remedy}")
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.UNPACKED_BYTES:
            limit = limits.UNPACKED_BYTES // 10**6
            raise DataError(f"{name} unpacks to more than the limit of {limit} MB. {remedy}")
        # The parser allocates the whole rectangle, so one far-off cell could take all memory.
        for part in (part for part in archive.namelist() if "worksheets/" in part):
            rows, letters = 0, b""
            for cell in _CELL_WITH_VALUE.finditer(archive.read(part)):
                rows = max(rows, int(cell[2]))
                letters = max(letters, cell[1].rjust(3))
            columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(letters.strip())))
            if rows * columns > limits.SHEET_CELLS:
                raise DataError(
                    f"A sheet of {name} spans {rows:,} rows and {columns:,} columns; the limit is "
                    f"{limits.SHEET_CELLS:,} cells. Delete any stray cell far from the table."
                )


def _choose_sheet(book: CalamineWorkbook, source: Source) -> tuple[str, list[Row]]:
    names = book.sheet_names
    offer = f"Its sheets are {', '.join(names)}: choose one with --sheet."
    if source.sheet is not None:
        numbered = {str(i): name for i, name in enumerate(names, 1)}
        asked = (numbered | {label_key(name): name for name in names}).get(label_key(source.sheet))
        if asked is None:
            raise DataError(f"{source.name} has no sheet '{source.sheet}'. {offer}")
        return asked, _rows(book, asked)
    sheets = {
        sheet.name: _rows(book, sheet.name)
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    }
    scores = {name: _likeness(rows, source) for name, rows in sheets.items() if rows}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if not best:
        raise DataError(f"{source.name} is empty.")
    if len(best) > 1 or any(len(rows) > 10 * len(sheets[best[0]]) + 30 for rows in sheets.values()):
        raise DataError(f"More than one sheet of {source.name} could hold the data. {offer}")
    return best[0], sheets[best[0]]


def _likeness(rows: list[Row], source: Source) -> tuple[int, bool]:
    """How much a sheet looks like the data: known column names, then many rows of several cells."""
    sample = rows[:SAMPLE_ROWS]
    at = named_header(sample, source)
    names = [] if at is None else rows[at].cells
    known = sum(names_a_column(cell_text(name), source) for name in names)
    return min(known, 2), known >= 2 or sum(filled(row) > 1 for row in sample) >= 10


def _rows(book: CalamineWorkbook, name: str) -> list[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top < len(grid) and left < len(grid[top]):
            for below in grid[top + 1 : bottom + 1]:  # A label merged down its rows is theirs too.
                if any(cell != "" for cell in below):
                    below[left] = grid[top][left]
    rows = (Row(number, list(map(_as_shown, cells))) for number, cells in enumerate(grid, 1))
    return [row for row in rows if filled(row)]


def _as_shown(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).upper()
    return int(value) if isinstance(value, float) and value.is_integer() else value
