"""The ways of spreading a row's labels over columns: reading them, and writing them back."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, ClassVar

from textcnn.data.label_cells import LabelCells, label_cells_in
from textcnn.data.label_syntax import LabelSyntax
from textcnn.data.table import Row, cell_text
from textcnn.errors import DataError
from textcnn.labels.names import label_key
from textcnn.labels.tree import steps_of

REFUSALS = ("reject", "ignore")
FLAGS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y", "是", "√", "✓", "✔"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n", "否", "×", "✗"), False),
    "": None,
}
_IN_LISTS = {x: x[0] in "1t" for x in ("1", "1.", "1.0", "true", "0", "0.", "0.0", "false")}


@dataclass(frozen=True)
class LabelColumns:
    """One column, or a few that each hold a further label, such as label1 and label2."""

    places: tuple[int, ...] = ()
    names: tuple[str, ...] = ()
    verdict: int | None = None  # the column in which Prodigy says whether a label was accepted

    description: ClassVar[str] = ""

    def read(self, row: Row, file: str) -> LabelCells:
        if self.verdict is not None and flag_key(row.cells[self.verdict]) in REFUSALS:
            return LabelCells()
        return self._read(row, file)

    def _read(self, row: Row, file: str) -> LabelCells:
        each = [label_cells_in(row.cells[at], row.number, file) for at in self.places]
        if len(each) == 1:
            return each[0]
        return LabelCells(sum((x.cells for x in each), ()), any(x.is_list for x in each))

    def cells(self, labels: Sequence[str], syntax: LabelSyntax) -> dict[int, Any]:
        """What to write in each column. The last one takes all that the others have no room for."""
        last = len(self.places) - 1
        rest = [syntax.joined(labels[last:])] if labels[last:] or not labels else []
        return self._padded([*labels[:last], *rest])

    def _padded(self, values: Sequence[str]) -> dict[int, Any]:
        return dict(zip(self.places, [*values, *[""] * len(self.places)], strict=False))


class LevelColumns(LabelColumns):
    """A column for each level of a tree."""

    description = ", one for each level"

    def _read(self, row: Row, file: str) -> LabelCells:
        levels = [label_cells_in(row.cells[at], row.number, file) for at in self.places]
        while len(levels) > 1 and not levels[-1].cells:
            levels.pop()
        *above, last = levels
        for name, level in zip(self.names, above, strict=False):
            if len(level.cells) != 1:
                raise DataError(
                    f"Row {row.number} of {file} has a label at a lower level, so '{name}' must "
                    f"have one label, and it has {len(level.cells)}. Fill in every level above."
                )
        return last._replace(above=tuple(level.cells[0].strip() for level in above))

    def cells(self, labels: Sequence[str], syntax: LabelSyntax) -> dict[int, Any]:
        if len(labels) == 1 and len(steps := steps_of(labels[0])) <= len(self.places):
            return self._padded(steps)
        return self._padded([syntax.joined(labels)])  # whole paths, in the first column


class FlagColumns(LabelColumns):
    """A column of 0 and 1 for each label."""

    description = ", one for each label"

    def _read(self, row: Row, file: str) -> LabelCells:
        keys = [flag_key(row.cells[at]) for at in self.places]
        if odd := [name for name, key in zip(self.names, keys, strict=True) if key not in FLAGS]:
            raise DataError(
                f"In row {row.number} of {file}, '{odd[0]}' is neither 0 nor 1. Write 1 where the "
                "label applies, and 0 or nothing where it does not."
            )
        chosen = (name for name, key in zip(self.names, keys, strict=True) if FLAGS[key])
        return LabelCells(tuple(chosen), any(keys))

    def cells(self, labels: Sequence[str], syntax: LabelSyntax) -> dict[int, Any]:
        keys = set(map(label_key, labels))
        return {
            at: int(label_key(x) in keys) for at, x in zip(self.places, self.names, strict=True)
        }


@dataclass(frozen=True)
class FlagList(LabelColumns):
    """One column of lists such as [0, 1, 0], with a place for each of `classes`."""

    classes: tuple[str, ...] = ()

    def _read(self, row: Row, file: str) -> LabelCells:
        flags = flags_in(row.cells[self.places[0]])
        if flags is None or len(flags) not in (0, len(self.classes)):
            raise DataError(
                f"In row {row.number} of {file}, '{self.names[0]}' is not a list of "
                f"{len(self.classes)} values that are each 0 or 1, as the others are. Correct it."
            )
        return LabelCells(tuple(compress(self.classes, flags)), bool(flags))

    def cells(self, labels: Sequence[str], syntax: LabelSyntax) -> dict[int, Any]:
        keys = list(map(label_key, self.classes))
        if new := [name for name in labels if label_key(name) not in keys]:
            raise DataError(f"The lists of 0 and 1 have no place for '{new[0]}'. Add one to each.")
        return {self.places[0]: [int(key in map(label_key, labels)) for key in keys]}


def flags_in(cell: Any) -> list[bool] | None:
    """Of a list, however it is printed. None if it holds anything but 0 and 1."""
    words = re.findall(r"[^\s,;()\[\]{}'\"]+", cell_text(cell).lower())
    flags = [_IN_LISTS[word] for word in words if word in _IN_LISTS]
    return flags if len(flags) == len(words) else None


def flag_key(cell: Any) -> str:
    return unicodedata.normalize("NFKC", cell_text(cell)[:20]).strip().casefold()
