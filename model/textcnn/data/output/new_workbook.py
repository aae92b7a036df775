"""Writing a new xlsx workbook, in which every text stays a text."""

import datetime as dt
import io
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from textcnn.base.files import atomic_path
from textcnn.data.output.excel_limits import check_cell, check_sheet
from textcnn.data.table import SheetBoolean, cell_text

_DATE_FORMATS = {
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.date: "yyyy-mm-dd",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}


@contextmanager
def new_workbook(path: Path) -> Iterator[xlsxwriter.Workbook]:
    """A workbook that is saved to `path` if the block finishes. Nothing else is left behind."""
    # XlsxWriter keeps the rows in files of its own, which it does not remove if it fails.
    with atomic_path(path) as temporary, tempfile.TemporaryDirectory(prefix="textcnn-") as scratch:
        options = {"constant_memory": True, "remove_timezone": True, "tmpdir": scratch}
        book = xlsxwriter.Workbook(packed := io.BytesIO(), options)
        yield book
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError
        temporary.write_bytes(packed.getbuffer())


def write_sheet(
    book: xlsxwriter.Workbook,
    sheet: Worksheet,
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
) -> None:
    check_sheet(1, len(columns))
    bold = book.add_format({"bold": True})
    dates = {kind: book.add_format({"num_format": form}) for kind, form in _DATE_FORMATS.items()}
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(columns):
        _write_string(sheet, 0, column, name, bold)
    for number, row in enumerate(rows, 1):
        check_sheet(number + 1, len(row))
        for column, value in enumerate(row):
            if isinstance(value, bool | SheetBoolean):
                sheet.write_boolean(number, column, value in (True, "TRUE"))
            elif type(value) in (int, float) and abs(value) < 1e15:  # Excel keeps 15 digits.
                sheet.write_number(number, column, value)
            elif style := next((dates[kind] for kind in dates if isinstance(value, kind)), None):
                sheet.write_datetime(number, column, value, style)
            elif text := cell_text(value):
                _write_string(sheet, number, column, text)


def _write_string(sheet: Worksheet, row: int, column: int, text: str, *style: Any) -> None:
    check_cell(text, row + 1)
    text = text.encode("utf-8", "replace").decode()
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its markup.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text, *style)
