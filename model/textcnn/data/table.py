"""What every container is read into."""

import datetime
import itertools
import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

SAMPLE_ROWS = 2_000
_CHUNK_CHARACTERS = 1_000_000
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}
_SPLIT = re.compile(
    r"(.*[._-])?(train|test|dev|val|valid|validation|eval|训练集|测试集|验证集)(_?(set|data)|_?\d*)",
    re.IGNORECASE,
)


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it; for JSON and folders, the record's number
    cells: list[Any]

    @property
    def is_gap(self) -> bool:
        """In a list of texts, a blank is an empty text. In a wider table it is only a gap."""
        return len(self.cells) > 1 and all(map(is_blank, self.cells))


class SheetOrigin(NamedTuple):
    """The workbook and the sheet that a table was read from."""

    path: Path
    sheet: str


class SheetBoolean(str):
    """TRUE or FALSE from a spreadsheet: a text to us, and a Boolean again in a workbook."""


@dataclass(frozen=True)
class Table:
    """Rows that can be read again and again, each time as a stream."""

    columns: list[str]  # An adapter leaves this empty if the header is among the rows.
    read: Callable[[], Iterable[Row]]
    header_row: int | None = None  # 0 if there could be one, and is none
    unnamed: frozenset[int] = frozenset()  # columns whose header is blank. They go by number.
    notes: list[str] = field(default_factory=list)  # grows while rows are read
    # The number of the first row of data. None where numbers count records.
    body_start: int | None = None
    origin: SheetOrigin | None = None
    file: Path | None = None  # if it is one that Arrow can read too

    @classmethod
    def of(cls, columns: list[str], records: Iterable[Iterable[Any]], first: int = 1) -> "Table":
        rows = [Row(number, list(cells)) for number, cells in enumerate(records, first)]
        return cls(columns, lambda: rows)

    @property
    def has_header(self) -> bool:
        return self.header_row != 0

    @property
    def header(self) -> list[str]:
        """The columns' names as the file has them."""
        return ["" if at in self.unnamed else name for at, name in enumerate(self.columns)]

    @property
    def rows(self) -> Iterator[Row]:
        return iter(self.read())

    @cached_property
    def sample(self) -> list[Row]:
        return list(itertools.islice(self.rows, SAMPLE_ROWS))

    def rows_in_step(self) -> Iterator[Row]:
        """The rows, and a blank one for each gap, so that answers line up with the user's file."""
        expected = self.body_start
        for row in self.rows:
            if expected is not None:
                yield from (
                    Row(gap, [""] * len(self.columns)) for gap in range(expected, row.number)
                )
                expected = row.number + 1
            yield row


class Part(NamedTuple):
    """A sheet of a workbook, a table of a page, or a key of a JSON file."""

    name: str
    read: Callable[[], Table]
    visible: bool = True


def in_chunks(rows: Iterable[Row], most_rows: int = 2_000) -> Iterator[list[Row]]:
    """Of bounded size, however long or wide the rows are."""
    chunk: list[Row] = []
    size = 0
    for row in rows:
        chunk.append(row)
        size += sum(len(cell) if type(cell) is str else 8 for cell in row.cells)
        if len(chunk) == most_rows or size > _CHUNK_CHARACTERS:
            yield chunk
            chunk = []
            size = 0
    if chunk:
        yield chunk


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


def filled(row: Row) -> int:
    return sum(not is_blank(cell) for cell in row.cells)


def is_visible(text: str) -> bool:
    return any(not c.isspace() and unicodedata.category(c) not in ("Cc", "Cf", "Mn") for c in text)


def as_shown(value: Any) -> Any:
    """A workbook's value as the spreadsheet shows it."""
    if isinstance(value, bool):
        return SheetBoolean(str(value).upper())
    return int(value) if isinstance(value, float) and value.is_integer() else value


def is_hidden(file_name: str) -> bool:
    return file_name.startswith((".", "~$")) or file_name.lower() in _SYSTEM_FILES


def is_about_the_data(name: str) -> bool:
    """Of a file or a sheet that stands beside the classes."""
    return bool(re.fullmatch(r"readme.*|licen[sc]e.*|说明", name, re.IGNORECASE))


def names_a_split(name: str) -> bool:
    """Whether a file, a folder or a key is called train, test or the like."""
    return bool(_SPLIT.fullmatch(name[:100]))
