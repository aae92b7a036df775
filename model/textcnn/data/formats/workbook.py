"""Excel workbooks, xlsx and xls."""

import functools
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from textcnn.base import limits
from textcnn.data.formats.sheets import Sheet, check_sheet_size, table_from_sheets
from textcnn.data.grid import filled
from textcnn.data.table import Row, SheetOrigin, Source, Table, as_shown
from textcnn.errors import DataError

_CELL_WITH_VALUE = re.compile(
    rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,8})"[^<>/]{0,200}>'
)  # A formula with no result after it. An empty text as its result is marked t="str".
_UNCALCULATED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>')


def read_workbook(path: Path, source: Source) -> Table:
    try:
        _check_size(path, source.name)
        with path.open("rb") as file:  # By content: the name may have any ending.
            book = CalamineWorkbook.from_filelike(file)
        sheets = [
            Sheet(
                sheet.name,
                functools.partial(_rows, book, sheet.name),
                sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet,
            )
            for sheet in book.sheets_metadata
        ]
        name, table = table_from_sheets(sheets, source)
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise DataError(
            f"{source.name} cannot be opened as a workbook ({error}). If it is damaged or has a "
            "password, open it in Excel and save it again without one."
        ) from error
    if _has_uncalculated_formulas(path):
        table.notes.append(
            "Some formulas have no stored result, and are read as empty. Open the workbook in "
            "Excel and save it, which stores them."
        )
    table.origin = SheetOrigin(path, name)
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
            check_sheet_size(rows, columns, name)


def _has_uncalculated_formulas(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        sheets = (archive.read(part) for part in archive.namelist() if "worksheets/" in part)
        return any(b"</f>" in sheet and _UNCALCULATED.search(sheet) for sheet in sheets)


def _rows(book: CalamineWorkbook, name: str) -> list[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top < len(grid) and left < len(grid[top]):
            for below in grid[top + 1 : bottom + 1]:  # A label merged down its rows is theirs too.
                if any(cell != "" for cell in below):
                    below[left] = grid[top][left]
    rows = (Row(number, list(map(as_shown, cells))) for number, cells in enumerate(grid, 1))
    return [row for row in rows if filled(row)]
