"""What every form of file is read into."""

import dataclasses
import datetime
import itertools
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypedDict

from textcnn.labels.space import LabelSpace

_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}
_SPLIT = re.compile(
    r"(.*[._-])?(train|test|dev|val|valid|validation|eval|训练集|测试集|验证集)(_?(set|data)|_?\d*)",
    re.IGNORECASE,
)


Columns = str | Sequence[str] | None


class ModelShape(Protocol):
    """What reading a file needs to know of the model that it is read for."""

    @property
    def fields(self) -> list[str]: ...

    @property
    def label_space(self) -> LabelSpace: ...

    @property
    def text_column(self) -> str | None: ...


class DataOptions(TypedDict, total=False):
    """What a user may say about a file. `Source` takes these by name."""

    text: Columns
    label: Columns
    time: str | None
    sheet: str | None
    separator: str | None
    label_names: Path | None
    task: str | None
    label_separator: str | None


@dataclass(frozen=True)
class Source:
    """A file or folder, and what the user said about it. A column is a name or a number from 1."""

    path: Path
    text: Columns = None
    label: Columns = None
    time: str | None = None
    sheet: str | None = None
    separator: str | None = None
    label_names: Path | None = None
    task: str | None = None
    label_separator: str | None = None
    title: str | None = None  # what messages call it, if the path means nothing to the user
    model: ModelShape | None = None

    def for_model(self, model: ModelShape | None) -> "Source":
        """To be read for `model`, whose fields and classes settle what would be in doubt."""
        fields = tuple(model.fields) if model else ()
        return dataclasses.replace(self, text=self.text or fields or None, model=model)

    def asked(self, role: str) -> tuple[str, ...]:
        """The columns that the user named for the text, the label or the time."""
        stated = getattr(self, role)
        return (stated,) if isinstance(stated, str) else tuple(stated or ())

    @property
    def name(self) -> str:
        return self.title or ("standard input" if str(self.path) == "-" else str(self.path))


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it; for JSON and folders, the record's number
    cells: list[Any]


class SheetOrigin(NamedTuple):
    """The workbook and the sheet that a table was read from."""

    path: Path
    sheet: str


class SheetBoolean(str):
    """TRUE or FALSE from a spreadsheet: a text to us, and a Boolean again in a workbook."""


@dataclass
class Table:
    """Rows are streamed, and can be read once. Each has one cell for each column."""

    columns: list[str]
    rows: Iterator[Row]
    has_header: bool = True
    notes: list[str] = field(default_factory=list)  # grows while rows are read
    # The number of the first row under the header. None where numbers count records.
    body_start: int | None = None
    origin: SheetOrigin | None = None

    def sample(self, count: int) -> list[Row]:
        """The first rows, which can still be read afterwards."""
        first = list(itertools.islice(self.rows, count))
        self.rows = itertools.chain(first, self.rows)
        return first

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


def as_shown(value: Any) -> Any:
    """A workbook's value as the spreadsheet shows it."""
    if isinstance(value, bool):
        return SheetBoolean(str(value).upper())
    return int(value) if isinstance(value, float) and value.is_integer() else value


def is_hidden(file_name: str) -> bool:
    return file_name.startswith((".", "~$")) or file_name.lower() in _SYSTEM_FILES


def names_a_split(name: str) -> bool:
    """Whether a file, a folder or a key is called train, test or the like."""
    return bool(_SPLIT.fullmatch(name[:100]))
