"""Writing rows as CSV, TSV, xlsx or JSON Lines, so that a spreadsheet shows them and runs none."""

import csv
import datetime as dt
import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO

import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from textcnn.data.formulas import with_guard
from textcnn.data.table import cell_text
from textcnn.errors import DataError
from textcnn.files import atomic_path
from textcnn.text.labels import label_key

Rows = Iterable[Sequence[Any]]
ENDINGS = (".csv", ".tsv", ".xlsx", ".jsonl", ".json")
CELL_CHARACTERS = 32_767
_SHEET_ROWS = 1_048_576


def unique_names(names: Iterable[str]) -> list[str]:
    """`names`, with a number added to any that repeats an earlier one."""
    result, seen = [], set()
    for name in names:
        candidate, number = name, 1
        while label_key(candidate) in seen:
            number += 1
            candidate = f"{name}_{number}"
        seen.add(label_key(candidate))
        result.append(candidate)
    return result


def write_table(path: Path, columns: Sequence[str], rows: Rows) -> None:
    """Stream `rows` to `path`, in the form that its ending names."""
    ending = path.suffix.lower()
    if ending not in ENDINGS:
        raise DataError(
            f"Cannot tell what form {path} should have. End it in {', '.join(ENDINGS)}."
        )
    with atomic_path(path) as temporary:
        if ending == ".xlsx":
            with open_workbook(temporary) as book:
                write_sheet(book, book.add_worksheet(), columns, rows)
            return
        # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
        encoding = "utf-8" if "json" in ending else "utf-8-sig"
        with temporary.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
            if "json" in ending:
                _write_json(file, unique_names(columns), rows, as_array=ending == ".json")
            else:
                writer = csv.writer(file, delimiter="\t" if ending == ".tsv" else ",")
                writer.writerow(map(_inert, columns))
                writer.writerows(map(_inert, row) for row in rows)


def _inert(value: Any) -> str:
    return with_guard(cell_text(value))


def _write_json(file: TextIO, columns: Sequence[str], rows: Rows, *, as_array: bool) -> None:
    file.write("[\n" if as_array else "")
    for number, row in enumerate(rows):
        cells = (None if isinstance(c, float) and not math.isfinite(c) else c for c in row)
        record = dict(zip(columns, cells, strict=True))
        file.write("," if as_array and number else "")
        file.write(json.dumps(record, ensure_ascii=False, default=cell_text) + "\n")
    file.write("]\n" if as_array else "")


def open_workbook(path: Path) -> xlsxwriter.Workbook:
    return xlsxwriter.Workbook(path, {"constant_memory": True, "remove_timezone": True})


def write_sheet(
    book: xlsxwriter.Workbook, sheet: Worksheet, columns: Sequence[str], rows: Rows
) -> None:
    bold = book.add_format({"bold": True})
    day = book.add_format({"num_format": "yyyy-mm-dd"})
    moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(columns):
        _write_string(sheet, 0, column, name, bold)
    for number, row in enumerate(rows, 1):
        if number >= _SHEET_ROWS:
            raise DataError(f"A sheet holds {_SHEET_ROWS:,} rows. Write .csv or .jsonl instead.")
        for column, value in enumerate(row):
            if type(value) in (int, float) and abs(value) < 1e15:  # Excel keeps 15 digits.
                sheet.write_number(number, column, value)
            elif isinstance(value, dt.date):
                style = moment if isinstance(value, dt.datetime) else day
                sheet.write_datetime(number, column, value, style)
            elif text := cell_text(value):
                _write_string(sheet, number, column, text)


def _write_string(sheet: Worksheet, row: int, column: int, text: str, *style: Any) -> None:
    if len(text) > CELL_CHARACTERS:
        raise DataError(
            f"A cell for row {row + 1} has {len(text):,} characters, and Excel holds "
            f"{CELL_CHARACTERS:,}. Write .csv or .jsonl instead."
        )
    text = text.encode("utf-8", "replace").decode()
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its markup.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text, *style)
