"""How a file is read. This is decided once, in `planning/`, and then only carried out."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from textcnn.data.label_cells import LabelCells
from textcnn.data.label_columns import LabelColumns
from textcnn.data.label_syntax import LabelSyntax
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

    @property
    def roles(self) -> dict[str, list[str]]:
        """The names of the columns that are taken."""
        time = () if self.time is None else (self.time,)
        places = {"text": self.texts, "label": self.labels.columns.places, "time": time}
        return {role: [self.columns[at] for at in x] for role, x in places.items() if x}

    def options(self) -> PlanOptions:
        """Each part, under the name of the option that overrides it."""
        labels = self.labels
        separator = labels.syntax.separators[0] if labels.syntax.separators else None
        task = labels.task if labels.columns.places else None
        return asdict(self.layout) | self.roles | {"task": task, "label_separator": separator}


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
