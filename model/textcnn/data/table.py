"""What every form of file is read into."""

import datetime
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Source:
    """A file or folder, and what the user said about it. A column is a name or a number from 1."""

    path: Path
    text: str | None = None
    label: str | None = None
    time: str | None = None
    sheet: str | None = None

    @property
    def name(self) -> str:
        return "standard input" if str(self.path) == "-" else str(self.path)


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it; for JSON and folders, the record's number
    cells: list[Any]


@dataclass
class Table:
    """Rows are streamed, and can be read once. Each has one cell for each column."""

    columns: list[str]
    rows: Iterator[Row]
    has_header: bool = True
    notes: list[str] = field(default_factory=list)  # grows while rows are read


def cell_text(value: Any) -> str:
    """A cell as its author typed it: a whole number has no `.0`, and a missing value is empty."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e21:
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)


def is_blank(value: Any) -> bool:
    return not cell_text(value).strip()
