"""The ways of spreading a row's labels over columns: reading them, and writing them back."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from textcnn.data.label_cells import Written, written_in
from textcnn.data.label_syntax import LabelSyntax
from textcnn.data.table import Row, Source, Table, cell_text
from textcnn.errors import DataError
from textcnn.labels.names import label_key
from textcnn.labels.tree import steps_of

_FLAGS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y", "是", "√", "✓", "✔"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n", "否", "×", "✗"), False),
    "": None,
}
_LEVEL_NAME = re.compile(r"([一二三四五1-5])[级級]|(?:^|[\W_])(?:level|lvl?|l)[ _-]?([1-5])$")


@dataclass(frozen=True)
class LabelColumns:
    """One column, or a few that each hold a further label, such as label1 and label2."""

    places: tuple[int, ...]
    names: tuple[str, ...]

    description: ClassVar[str] = ""

    def read(self, row: Row, file: str) -> Written:
        first, *others = [written_in(row.cells[at], row.number, file) for at in self.places]
        if not others:
            return first
        cells = tuple(cell for written in (first, *others) for cell in written.cells)
        return Written(cells, any(written.is_list for written in (first, *others)))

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

    def read(self, row: Row, file: str) -> Written:
        levels = [written_in(row.cells[at], row.number, file) for at in self.places]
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

    def read(self, row: Row, file: str) -> Written:
        keys = [_flag_key(row.cells[at]) for at in self.places]
        if odd := [name for name, key in zip(self.names, keys, strict=True) if key not in _FLAGS]:
            raise DataError(
                f"In row {row.number} of {file}, '{odd[0]}' is neither 0 nor 1. Write 1 where the "
                "label applies, and 0 or nothing where it does not."
            )
        chosen = (name for name, key in zip(self.names, keys, strict=True) if _FLAGS[key])
        return Written(tuple(chosen), any(keys))

    def cells(self, labels: Sequence[str], syntax: LabelSyntax) -> dict[int, Any]:
        keys = set(map(label_key, labels))
        return {
            at: int(label_key(x) in keys) for at, x in zip(self.places, self.names, strict=True)
        }


def _flag_key(cell: Any) -> str:
    return unicodedata.normalize("NFKC", cell_text(cell)[:20]).strip().casefold()


def _holds_flags(sample: Sequence[Row], places: Sequence[int]) -> bool:
    """Also with a few slips, or with x, which may mean yes or no. Reading then names the cell."""
    keys = [_flag_key(row.cells[at]) for row in sample for at in places]
    slips = sum(key not in _FLAGS and key != "x" for key in keys)
    return any(keys) and slips <= sum(map(bool, keys)) / 20


def flag_columns(table: Table, sample: Sequence[Row]) -> list[int]:
    """The named columns that hold 0 and 1, or the like."""
    places = range(len(table.columns) if table.has_header else 0)
    return [at for at in places if _holds_flags(sample, [at])]


def level_columns(table: Table) -> list[int]:
    """Columns with names like 一级分类 and 二级分类, from the top down, if there are such."""
    levels = sorted(
        (int(unicodedata.numeric(match[1] or match[2])), at)
        for at, name in enumerate(table.columns)
        if (match := _LEVEL_NAME.search(name[:60].casefold()))
    )
    is_complete = [depth for depth, _ in levels] == list(range(1, len(levels) + 1))
    return [at for _, at in levels] if len(levels) > 1 and is_complete else []


def label_columns(
    table: Table, sample: Sequence[Row], places: Sequence[int], source: Source
) -> LabelColumns:
    """How the label columns at `places` are to be read."""
    kind = LabelColumns
    if len(places) > 1 and sorted(places) == sorted(levels := level_columns(table)):
        kind, places = LevelColumns, levels
    elif len(places) > 1:
        kind = _kind_of(table, sample, places, source)
    return kind(tuple(places), tuple(table.columns[at] for at in places))


def _kind_of(
    table: Table, sample: Sequence[Row], places: Sequence[int], source: Source
) -> type[LabelColumns]:
    if table.has_header and _holds_flags(sample, places):
        return FlagColumns
    if source.model:
        return LevelColumns if source.model.label_space.tree else LabelColumns
    pairs = [[label_key(cell_text(row.cells[at])[:200]) for at in places[:2]] for row in sample]
    firsts, parents = {first for first, _ in pairs}, defaultdict[str, Counter[str]](Counter)
    for first, second in pairs:
        if second and second != first:
            parents[second][first] += 1
    rows = sum(counts.total() for counts in parents.values())
    shared = sum(counts.total() for second, counts in parents.items() if second in firsts)
    nested = sum(max(counts.values()) for counts in parents.values())
    if source.task != "single" and shared > rows / 2:
        return LabelColumns
    if source.task == "multi":  # A tree gives a row several labels only if a lowest cell has them.
        cells = (row.cells[places[-1]] for row in sample)
        split = LabelSyntax.knowing(()).split
        has_several = any(len(split(cell_text(cell)[:200])) > 1 for cell in cells)
        return LevelColumns if has_several and nested >= 0.8 * rows else LabelColumns
    if source.task == "single" or nested >= 0.8 * rows:
        return LevelColumns
    first, second = (table.columns[at] for at in places[:2])
    raise DataError(
        f"In {source.name}, the labels of '{second}' do not each belong under one of '{first}'. "
        "For a tree all the same, add --task single, and name the top level first. If each column "
        "holds a label of its own, add --task multi."
    )
