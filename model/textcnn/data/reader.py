"""The one way into a user's file: open it, whatever its form, and choose its columns."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial

from textcnn.base import limits
from textcnn.data.columns import choose_columns, label_if_any
from textcnn.data.formats.detection import read_any_form
from textcnn.data.grid import SAMPLE_ROWS
from textcnn.data.label_cells import label_in_cell
from textcnn.data.label_names import as_code, read_label_names
from textcnn.data.table import Row, Source, Table, cell_text
from textcnn.data.unpacking import on_disk
from textcnn.errors import DataError


@dataclass(frozen=True)
class OpenTable:
    """A table with the positions of its text, label and time."""

    source: Source
    table: Table
    text: int
    label: int | None
    time: int | None
    label_names: Mapping[str, str] = field(default_factory=dict)  # class number: name

    @property
    def choice(self) -> dict[str, str]:
        roles = {"text": self.text, "label": self.label, "time": self.time}
        return {role: self.table.columns[at] for role, at in roles.items() if at is not None}

    @property
    def notes(self) -> list[str]:
        taken = ", ".join(f"{role} from column '{name}'" for role, name in self.choice.items())
        header = "" if self.table.has_header else " (no header)"
        return [f"{self.source.name}{header}: {taken}.", *self.table.notes]

    def with_any_label(self, known: Sequence[str]) -> "OpenTable":
        """With the label column, if the user named one or one holds `known` labels."""
        if self.label is not None:
            return self
        label = label_if_any(self.table, self.table.sample(SAMPLE_ROWS), self.text, known)
        return dataclasses.replace(self, label=label)

    def text_of(self, row: Row) -> str:
        value = row.cells[self.text]
        if isinstance(value, list | dict):
            raise DataError(
                f"Row {row.number} of {self.source.name} has a list or an object in column "
                f"'{self.choice['text']}', where a text should be. Write one record for each "
                "text or, if the text is in another column, choose that with --text."
            )
        text = cell_text(value)
        if len(text) > limits.TEXT_CHARACTERS:
            raise DataError(
                f"The text in row {row.number} of {self.source.name} has {len(text):,} characters; "
                f"the limit is {limits.TEXT_CHARACTERS:,}. Shorten or split it."
            )
        return text

    def label_of(self, row: Row) -> str:
        """The row's label as it was typed, or its name from --label-names. Empty if it has none."""
        if self.label is None:
            return ""
        label = label_in_cell(row.cells[self.label], row.number, self.source.name)
        return self.label_names.get(as_code(label), label) if self.label_names else label


@contextmanager
def open_table(source: Source, *, need_label: bool) -> Iterator[OpenTable]:
    """Open any supported form. Where no label is needed, plain lines are a form too."""
    need_label = need_label or source.label_names is not None
    with ExitStack() as stack:
        try:
            read = partial(read_any_form, on_disk(source, stack), source, need_label=need_label)
            opened = with_columns(read, source, need_label=need_label)
        except OSError as error:
            raise DataError(f"Cannot read {source.name}: {error.strerror or error}.") from error
        yield opened


def with_columns(read: Callable[[], Table], source: Source, *, need_label: bool) -> OpenTable:
    """Choose the columns of the table that `read` gives. It may be called a second time."""
    table = read()
    columns = choose_columns(table, table.sample(SAMPLE_ROWS), source, need_label=need_label)
    opened = OpenTable(source, table, *columns)
    if not source.label_names:
        return opened
    labels = set(map(opened.label_of, table.rows))  # These show whether numbers start at 0 or 1.
    names = read_label_names(source.label_names, labels, source.name)
    opened = dataclasses.replace(opened, table=read(), label_names=names)
    pairs = (f"{number} is {name}" for number, name in itertools.islice(names.items(), 3))
    opened.table.notes.append(f"Label names from {source.label_names}: {', '.join(pairs)}.")
    return opened
