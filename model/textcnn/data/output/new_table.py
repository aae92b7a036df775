"""Writing rows as CSV, TSV, xlsx or JSON Lines, so that a spreadsheet shows them and runs none."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, TextIO

from textcnn.base.files import atomic_path
from textcnn.data.output.csv_rows import csv_lines, write_csv
from textcnn.data.output.new_workbook import new_workbook, write_sheet
from textcnn.data.table import Row, cell_text, in_chunks
from textcnn.errors import DataError
from textcnn.labels.names import label_key

Rows = Iterable[Sequence[Any]]
ENDINGS = (".csv", ".tsv", ".xlsx", ".jsonl", ".json")
_SHEET_NAME = re.compile(r"(?!')[^\[\]:*?/\\]{1,31}(?<!')")  # as Excel allows


def unique_names(names: Iterable[str]) -> list[str]:
    """`names`, with a number added to any that repeats an earlier one."""
    result = []
    seen = set()
    for name in names:
        candidate = name
        number = 1
        while label_key(candidate) in seen:
            number += 1
            candidate = f"{name}_{number}"
        seen.add(label_key(candidate))
        result.append(candidate)
    return result


def added_names(theirs: Sequence[str], ours: Iterable[str]) -> list[str]:
    """`ours`, with a number added to any that is in use."""
    return unique_names([*theirs, *ours])[len(theirs) :]


def check_ending(path: Path, *others: str) -> None:
    """`others` are further endings that the caller can write."""
    if path.suffix.lower() not in (endings := (*ENDINGS, *others)):
        raise DataError(
            f"Cannot tell what form {path} should have. End it in {', '.join(endings)}."
        )


def write_table(path: Path, columns: Sequence[str], rows: Rows, sheet: str | None = None) -> None:
    """Stream `rows` to `path`, in the form that its ending names."""
    check_ending(path)
    ending = path.suffix.lower()
    if ending == ".xlsx":
        with new_workbook(path) as book:
            name = sheet if _SHEET_NAME.fullmatch(sheet or "") else None
            write_sheet(book, book.add_worksheet(name), columns, rows)
        return
    if "json" in ending:
        with (
            atomic_path(path) as temporary,
            temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        ):
            _write_json(file, unique_names(columns), rows, as_array=ending == ".json")
        return
    chunks = in_chunks(Row(0, list(cells)) for cells in rows)
    by_column = (list(zip_longest(*(row.cells for row in chunk))) for chunk in chunks)
    write_csv(path, columns, (csv_lines(own, path) for own in by_column))


def _write_json(file: TextIO, columns: Sequence[str], rows: Rows, *, as_array: bool) -> None:
    file.write("[\n" if as_array else "")
    for number, row in enumerate(rows):
        cells = (None if isinstance(c, float) and not math.isfinite(c) else c for c in row)
        record = dict(zip(columns, cells, strict=True))
        file.write("," if as_array and number else "")
        file.write(json.dumps(record, ensure_ascii=False, default=cell_text) + "\n")
    file.write("]\n" if as_array else "")
