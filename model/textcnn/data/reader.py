"""The one way into a user's file: make a plan for it, and give its rows as that plan says."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from textcnn.base import limits
from textcnn.base.file_kinds import LOG_SEGMENT
from textcnn.data.origins import LabelOrigin, OriginColumns, only_model_answers
from textcnn.data.plan import Layout, ReadPlan
from textcnn.data.planning.columns import best_named, choose_columns
from textcnn.data.planning.known_labels import KnownClasses
from textcnn.data.planning.labels import plan_labels
from textcnn.data.planning.layout import open_rows
from textcnn.data.source import SIDE_FILES, Source
from textcnn.data.surveys import answer_in
from textcnn.data.table import Row, Table
from textcnn.errors import DataError
from textcnn.labels.names import Label
from textcnn.text.fields import join_fields


@dataclass(frozen=True)
class OpenTable:
    source: Source
    table: Table
    plan: ReadPlan

    @classmethod
    def of_texts(cls, source: Source, table: Table, places: Sequence[int]) -> "OpenTable":
        return cls(source, table, ReadPlan(Layout(), tuple(table.columns), tuple(places)))

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of the text columns, if there are several."""
        if self.source.model:
            return tuple(self.source.model.text.fields)
        return tuple(self.plan.roles["text"]) if len(self.plan.texts) > 1 else ()

    @property
    def chosen_text_column(self) -> str | None:
        """The name of the one text column, if it had to be asked for."""
        texts = list(self.plan.texts)
        if len(texts) > 1 or not self.table.has_header or best_named(self.table, "text") == texts:
            return None
        is_asked = self.source.text or (self.source.model and self.source.model.text_column)
        return self.table.columns[texts[0]] if is_asked else None

    @property
    def notes(self) -> list[str]:
        taken = ", ".join(
            f"{role} from column{'s' * (len(names) > 1)} "
            + ", ".join(f"'{name}'" for name in names[:12])
            + ", ..." * (len(names) > 12)
            + self.plan.labels.columns.description * (role == "label")
            for role, names in self.plan.roles.items()
        )
        encoding = self.plan.layout.encoding or "utf"
        remarks = [encoding] * ("utf" not in encoding) + ["no header"] * (not self.table.has_header)
        form = f" ({', '.join(remarks)})" if remarks else ""
        return [f"{self.source.name}{form}: {taken}.", *dict.fromkeys(self.table.notes)]

    def text_of(self, row: Row) -> str:
        if len(self.plan.texts) == 1:
            return self._text_in(row, self.plan.texts[0])
        return join_fields(self._text_in(row, at) for at in self.plan.texts)

    def _text_in(self, row: Row, place: int) -> str:
        value = row.cells[place]
        if isinstance(value, list | dict):
            raise DataError(
                f"Row {row.number} of {self.source.name} has a list or an object in column "
                f"'{self.table.columns[place]}', where a text should be. Write one record for each "
                "text, and join a list of words into one string. If the text is in another column, "
                "choose that with --text."
            )
        text = answer_in(value)
        if len(text) > limits.TEXT_CHARACTERS:
            raise DataError(
                f"The text in row {row.number} of {self.source.name} has {len(text):,} characters; "
                f"the limit is {limits.TEXT_CHARACTERS:,}. Shorten or split it."
            )
        return text

    def label_of(self, row: Row) -> Label | None:
        labels = self.plan.labels
        return labels.meanings.get(labels.columns.read(row, self.source.name))

    def origin_of(self, row: Row) -> LabelOrigin:
        return self.origin_columns.read(row)

    @cached_property
    def origin_columns(self) -> OriginColumns:
        return OriginColumns.of(self.table, self.plan.labels.columns.places)


@contextmanager
def open_table(
    source: Source, *, need_label: bool, known: KnownClasses | None = None
) -> Iterator[OpenTable]:
    """Where no label is needed, labels are still read from columns that hold `known` classes."""
    need_label = need_label or source.label_names is not None
    if need_label and any(LOG_SEGMENT.fullmatch(x.name) for x in source.path.glob("traffic-*")):
        raise only_model_answers(f"the traffic log {source.name}")
    with open_rows(source, need_label=need_label) as (layout, table):
        yield with_plan(source, layout, table, need_label=need_label, known=known)


def texts_in(source: Source) -> Iterator[str]:
    with open_table(source, need_label=False) as opened:
        yield from map(opened.text_of, opened.table.rows)


def with_plan(
    source: Source,
    layout: Layout,
    table: Table,
    *,
    need_label: bool,
    known: KnownClasses | None = None,
    need_text: bool = True,
) -> OpenTable:
    """Unless `need_text`, a row with a blank text has its label too."""
    if need_label and source.lacks_labels:
        raise DataError(f"This needs the labels of {source.name}, so --label cannot be none.")
    texts, places, time = choose_columns(table, source, need_label=need_label)
    if known and not places and not source.lacks_labels:
        places = known.columns_in(table, texts)
        source = known.settling(source)
    labels = plan_labels(table, texts * need_text, places if need_label or known else [], source)
    files = {name: str(path) for name in SIDE_FILES if (path := getattr(source, name))}
    plan = ReadPlan(layout, tuple(table.columns), tuple(texts), time, labels, files)
    return OpenTable(source, table, plan)
