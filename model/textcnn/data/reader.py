"""The one way into a user's file: open it, whatever its form, and choose its columns."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial

from textcnn.base import limits
from textcnn.base.file_kinds import LOG_SEGMENT
from textcnn.base.files import IN_USE
from textcnn.data.columns import best_named, choose_columns
from textcnn.data.formats.detection import read_any_form
from textcnn.data.grid import SAMPLE_ROWS
from textcnn.data.label_cells import Written
from textcnn.data.label_columns import (
    FlagColumns,
    LabelColumns,
    label_columns,
)
from textcnn.data.label_names import read_label_names
from textcnn.data.labelling import Labelling, read_labelling
from textcnn.data.optional_labels import LabelSearch
from textcnn.data.origins import LabelOrigin, OriginColumns, only_model_answers
from textcnn.data.table import Row, Source, Table, cell_text
from textcnn.data.unpacking import on_disk
from textcnn.errors import DataError
from textcnn.labels.names import Label
from textcnn.labels.tree import steps_of
from textcnn.text.fields import join_fields


@dataclass(frozen=True)
class OpenTable:
    """A table with the positions of its texts, labels and time."""

    source: Source
    table: Table
    texts: Sequence[int]
    labels: LabelColumns | None = None
    time: int | None = None
    label_names: Mapping[str, str] = field(default_factory=dict)  # class number: name

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of the text columns, if there are several."""
        if self.source.model:
            return tuple(self.source.model.fields)
        return tuple(self.table.columns[at] for at in self.texts) if len(self.texts) > 1 else ()

    @property
    def chosen_text_column(self) -> str | None:
        """The name of the one text column, if it had to be asked for."""
        is_plain = len(self.texts) > 1 or not self.table.has_header
        if is_plain or best_named(self.table, "text", set()) == list(self.texts):
            return None
        is_asked = self.source.text or (self.source.model and self.source.model.text_column)
        return self.table.columns[self.texts[0]] if is_asked else None

    @property
    def choice(self) -> dict[str, str]:
        return {role: ", ".join(names) for role, names in self._roles().items()}

    @property
    def notes(self) -> list[str]:
        taken = ", ".join(
            f"{role} from column{'s' * (len(names) > 1)} "
            + ", ".join(f"'{name}'" for name in names[:12])
            + ", ..." * (len(names) > 12)
            + (self.labels.description if role == "label" and self.labels else "")
            for role, names in self._roles().items()
        )
        header = "" if self.table.has_header else " (no header)"
        return [f"{self.source.name}{header}: {taken}.", *self.table.notes]

    def _roles(self) -> dict[str, list[str]]:
        places = {
            "text": self.texts,
            "label": self.labels.places if self.labels else (),
            "time": () if self.time is None else [self.time],
        }
        return {role: [self.table.columns[at] for at in x] for role, x in places.items() if x}

    def with_any_label(self, known: Sequence[str], *, knows_all: bool = True) -> "OpenTable":
        """With the label columns, if the user named them or some hold `known` labels."""
        if self.labels:
            return self
        table, sample, source = self.table, self.table.sample(SAMPLE_ROWS), self.source
        search = LabelSearch(table, sample, self.texts, known)
        if not (places := search.columns() or ([] if knows_all else search.columns_by_name())):
            return self
        if source.model and source.model.label_space.task.is_exclusive:
            source = dataclasses.replace(
                source, task="single"
            )  # A guess must not stop the command.
        labels = label_columns(table, sample, places, source)
        return dataclasses.replace(self, source=source, labels=labels)

    def text_of(self, row: Row) -> str:
        if len(self.texts) == 1:
            return self._text_in(row, self.texts[0])
        return join_fields(self._text_in(row, at) for at in self.texts)

    def _text_in(self, row: Row, place: int) -> str:
        value = row.cells[place]
        if isinstance(value, list | dict):
            raise DataError(
                f"Row {row.number} of {self.source.name} has a list or an object in column "
                f"'{self.table.columns[place]}', where a text should be. Write one record for each "
                "text, and join a list of words into one string. If the text is in another column, "
                "choose that with --text."
            )
        text = cell_text(value)
        if len(text) > limits.TEXT_CHARACTERS:
            raise DataError(
                f"The text in row {row.number} of {self.source.name} has {len(text):,} characters; "
                f"the limit is {limits.TEXT_CHARACTERS:,}. Shorten or split it."
            )
        return text

    def written_of(self, row: Row) -> Written:
        return self.labels.read(row, self.source.name) if self.labels else Written()

    def origin_of(self, row: Row) -> LabelOrigin:
        return self.origin_columns.read(row)

    @cached_property
    def origin_columns(self) -> OriginColumns:
        return OriginColumns.of(self.table, tuple(self.labels.places) if self.labels else ())

    def labelled_rows(self) -> Iterator[tuple[Row, Label | None]]:
        """Each row with its label, a few thousand at a time. The model says how to read them."""
        while rows := list(itertools.islice(self.table.rows, SAMPLE_ROWS if self.labels else 1)):
            written, numbers = list(map(self.written_of, rows)), [row.number for row in rows]
            yield from zip(
                rows,
                self.labelling(written, numbers).labels if self.labels else [None],
                strict=True,
            )

    def labelling(self, written: Sequence[Written], rows: Sequence[int]) -> Labelling:
        """What the label cells of some rows mean. That can only be told from them together."""
        has_flags = isinstance(
            self.labels, FlagColumns
        )  # An empty list alone may be a row not done yet.
        return read_labelling(
            written, rows, self.source, self.label_names, none_is_an_answer=has_flags
        )


@contextmanager
def open_table(source: Source, *, need_label: bool) -> Iterator[OpenTable]:
    """Open any supported form. Where no label is needed, plain lines are a form too."""
    need_label = need_label or source.label_names is not None
    if need_label and any(LOG_SEGMENT.fullmatch(x.name) for x in source.path.glob("traffic-*")):
        raise only_model_answers(f"the traffic log {source.name}")
    with ExitStack() as stack:
        with _explained(source):
            read = partial(read_any_form, on_disk(source, stack), source, need_label=need_label)
            opened = with_columns(read, source, need_label=need_label)
        yield opened


@contextmanager
def open_rows(source: Source) -> Iterator[Table]:
    """A table whose columns the caller chooses. `source.text` has names that mark its header."""
    with ExitStack() as stack:
        with _explained(source):
            table = read_any_form(on_disk(source, stack), source, need_label=True)
        yield table


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise DataError(f"Cannot read {source.name}: {error.strerror}. {IN_USE}") from error
    except OSError as error:
        raise DataError(f"Cannot read {source.name}: {error.strerror or error}.") from error


def with_columns(read: Callable[[], Table], source: Source, *, need_label: bool) -> OpenTable:
    """Choose the columns of the table that `read` gives. It may be called a second time."""
    table = read()
    sample = table.sample(SAMPLE_ROWS)
    texts, places, time = choose_columns(table, sample, source, need_label=need_label)
    columns = label_columns(table, sample, places, source) if places else None
    opened = OpenTable(source, table, texts, columns, time)
    if not source.label_names:
        return opened
    first_rows = {opened.written_of(row): row.number for row in table.rows}
    labelling = opened.labelling(list(first_rows), list(first_rows.values()))
    labels = {
        step for name in labelling.names for step in steps_of(name)
    }  # Do they start at 0 or 1?
    names = read_label_names(source.label_names, labels, source.name)
    opened = dataclasses.replace(opened, table=read(), label_names=names)
    pairs = (f"{number} is {name}" for number, name in itertools.islice(names.items(), 3))
    opened.table.notes.append(f"Label names from {source.label_names}: {', '.join(pairs)}.")
    return opened
