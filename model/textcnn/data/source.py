"""A file, and what its user has said about it."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypedDict

from textcnn.artifact.sections import Model
from textcnn.errors import DataError

Columns = str | Sequence[str] | None
SIDE_FILES = ("label_names", "class_map")  # the options that name a file
FILE_OPTIONS = ("container", "encoding", "separator", "sheet", "header_row", "no_header")
LABEL_OPTIONS = ("label", *SIDE_FILES, "out_of_scope", "task", "label_separator")


class ModelShape(Protocol):
    """A classifier, as far as reading a file for it goes."""

    @property
    def sections(self) -> Model: ...


class DataOptions(TypedDict, total=False):
    """What a user may say about a file. `Source` takes these by name."""

    text: Columns
    label: Columns
    time: str | None
    sheet: str | None
    separator: str | None
    label_names: Path | None
    class_map: Path | None
    out_of_scope: str | None
    task: str | None
    label_separator: str | None
    container: str | None
    encoding: str | None
    header_row: int | None
    no_header: bool | None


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
    container: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    no_header: bool | None = None
    class_map: Path | None = None
    out_of_scope: str | None = None  # the label that means none of the classes
    title: str | None = None  # what messages call it, if the path means nothing to the user
    model: Model | None = None
    header_names: Sequence[str] = ()  # further names by which to find the header
    shares_options: bool = False  # They were given for another file, so some may not apply.

    def for_model(self, classifier: ModelShape | None) -> "Source":
        """To be read for a model, whose fields and classes settle what would be in doubt."""
        model = classifier.sections if classifier else None
        fields = model.text.fields if model else ()
        return dataclasses.replace(self, text=self.text or fields or None, model=model)

    def asked(self, role: str) -> tuple[str, ...]:
        """The columns that the user named for the text, the label or the time."""
        stated = None if role == "label" and self.lacks_labels else getattr(self, role)
        return (stated,) if isinstance(stated, str) else tuple(stated or ())

    def refuse_options(self, names: Iterable[str], reason: str) -> None:
        """Raise DataError if the user gave any of these options, which would be ignored."""
        for name in () if self.shares_options else names:
            value = self.asked(name) if name == "label" else getattr(self, name)
            if value is not None and value is not False and value != ():
                raise DataError(f"Leave out --{name.replace('_', '-')}: {reason}.")

    @property
    def lacks_labels(self) -> bool:
        """Whether the user gave `--label none`."""
        stated = [self.label] if isinstance(self.label, str) else self.label or ()
        return [name.lower() for name in stated] == ["none"]

    @property
    def lacks_header(self) -> bool:
        return bool(self.no_header) or self.header_row == 0  # A plan says it in the second way.

    @property
    def classes(self) -> Sequence[str]:
        return self.model.labels.names if self.model else ()

    @property
    def out_of_scope_class(self) -> str | None:
        """The name that out-of-scope rows get: the model's for them, or else the user's."""
        return (self.model and self.model.labels.out_of_scope) or self.out_of_scope

    @property
    def known_task(self) -> str | None:
        return self.task or (self.model.labels.task_name if self.model else None)

    @property
    def name(self) -> str:
        return self.title or ("standard input" if str(self.path) == "-" else str(self.path))
