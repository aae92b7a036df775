"""How a file is read. This is decided once, in `planning/`, and then only carried out."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from textcnn.data.label_cells import LabelCells
from textcnn.data.label_columns import LabelColumns
from textcnn.data.label_syntax import USUAL, LabelSyntax
from textcnn.labels.names import Label, names_of

PlanOptions = dict[str, str | int | list[str] | None]


@dataclass(frozen=True)
class Layout:
    """Where the cells are. A part is None if the container has no such thing."""

    container: str = "memory"
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = None  # 0 if there could be one, and is none


@dataclass(frozen=True)
class LabelPlan:
    columns: LabelColumns = field(default_factory=LabelColumns)
    syntax: LabelSyntax = field(default_factory=LabelSyntax)
    task: str = "single"
    # What each different content of the label cells means. None is a row that is not labelled.
    meanings: Mapping[LabelCells, Label | None] = field(default_factory=dict)
    merged: dict[str, list[str]] = field(default_factory=dict)  # a class: its other spellings
    numbered: Mapping[str, str] = field(default_factory=dict)  # from --label-names

    @property
    def classes(self) -> list[str]:
        labels = self.meanings.values()
        return list(dict.fromkeys(name for label in labels for name in names_of(label or ())))


@dataclass(frozen=True)
class ReadPlan:
    layout: Layout
    columns: tuple[str, ...]
    texts: tuple[int, ...]  # places among the columns
    time: int | None = None
    labels: LabelPlan = field(default_factory=LabelPlan)
    side_files: Mapping[str, str] = field(default_factory=dict)  # by the name of their option

    @property
    def _places(self) -> dict[str, tuple[int, ...]]:
        time = () if self.time is None else (self.time,)
        return {"text": self.texts, "label": self.labels.columns.places, "time": time}

    @property
    def roles(self) -> dict[str, list[str]]:
        """The names of the columns that are taken."""
        return {role: [self.columns[at] for at in x] for role, x in self._places.items() if x}

    def options(self) -> PlanOptions:
        """Each part, under the name of the option that overrides it, and as that would take it."""
        labels = self.labels
        marks = labels.syntax.separators
        kinds = dict.fromkeys(next((x for x in USUAL if mark in list(x)), mark) for mark in marks)
        first_marks = (next(mark for mark in marks if mark in kind) for kind in kinds)
        roles = {role: list(map(self._name_of, x)) for role, x in self._places.items() if x}
        task = labels.task if labels.columns.places else None
        options = {"task": task, "label_separator": "".join(first_marks) or None}
        return asdict(self.layout) | {"label": ["none"]} | roles | options | dict(self.side_files)

    def _name_of(self, place: int) -> str:
        """Its number, if its name is shared, could be a number, or cannot be typed."""
        name = self.columns[place]
        is_clear = self.columns.count(name) == 1 and name.isprintable() and not name.isdecimal()
        return name if is_clear else str(place + 1)


def as_typed(options: PlanOptions) -> str:
    """For a command line."""
    spelled_out = str.maketrans({"\t": "\\t", "\n": "\\n", "\x01": "\\x01"})
    given = [
        f"--{name.replace('_', '-')} {shlex.quote(str(value).translate(spelled_out))}"
        for name, values in options.items()
        for value in (values if isinstance(values, list) else [values])
        if value is not None
    ]
    return " ".join(given).replace("--header-row 0", "--no-header")
