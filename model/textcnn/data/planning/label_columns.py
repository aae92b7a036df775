"""Deciding how labels are spread over several columns: as levels, as 0 and 1, or one in each."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from textcnn.data.label_columns import FLAGS, FlagColumns, LabelColumns, LevelColumns, flag_key
from textcnn.data.label_syntax import LabelSyntax
from textcnn.data.source import Source
from textcnn.data.table import Table, cell_text
from textcnn.errors import DataError
from textcnn.labels.names import label_key

_LEVEL_NAME = re.compile(r"([一二三四五1-5])[级級]|(?:^|[\W_])(?:level|lvl?|l)[ _-]?([1-5])$")


def _holds_flags(table: Table, places: Sequence[int]) -> bool:
    """Also with a few slips, or with x, which may mean yes or no. Reading then names the cell."""
    keys = [key for row in table.sample for at in places if (key := flag_key(row.cells[at]))]
    slips = sum(key not in FLAGS and key != "x" for key in keys)
    return table.has_header and bool(keys) and slips <= max(len(keys) / 20, len(keys) > 3)


def flag_columns(table: Table) -> list[int]:
    """The named columns that hold 0 and 1, or the like."""
    return [at for at in range(len(table.columns)) if _holds_flags(table, [at])]


def class_columns(table: Table, classes: Iterable[str]) -> list[int]:
    """The 0/1 columns that are named after classes, if most classes have one."""
    keys = set(map(label_key, classes))
    places = [at for at, name in enumerate(table.columns) if label_key(name) in keys]
    is_most = len(places) > max(len(keys) / 2, 1)
    return places if is_most and _holds_flags(table, places) else []


def level_columns(table: Table) -> list[int]:
    """Columns with names like 一级分类 and 二级分类, from the top down, if there are such."""
    levels = sorted(
        (int(unicodedata.numeric(match[1] or match[2])), at)
        for at, name in enumerate(table.columns)
        if (match := _LEVEL_NAME.search(name[:60].casefold()))
    )
    is_complete = [depth for depth, _ in levels] == list(range(1, len(levels) + 1))
    return [at for _, at in levels] if len(levels) > 1 and is_complete else []


def label_columns(table: Table, places: Sequence[int], source: Source) -> LabelColumns:
    """How the label columns at `places` are to be read."""
    kind = LabelColumns
    if len(places) > 1 and sorted(places) == sorted(levels := level_columns(table)):
        kind = LevelColumns
        places = levels
    elif len(places) > 1:
        kind = _kind_of(table, places, source)
    return kind(tuple(places), tuple(table.columns[at] for at in places))


def _kind_of(table: Table, places: Sequence[int], source: Source) -> type[LabelColumns]:
    if _holds_flags(table, places):
        return FlagColumns
    if len({table.columns[at] for at in places}) == 1:
        return LabelColumns
    if source.model:
        return LevelColumns if source.model.labels.tree else LabelColumns
    pairs = [
        [label_key(cell_text(row.cells[at])[:200]) for at in places[:2]] for row in table.sample
    ]
    firsts = {first for first, _ in pairs}
    parents = defaultdict[str, Counter[str]](Counter)
    for first, second in pairs:
        if second and second != first:
            parents[second][first] += 1
    rows = sum(counts.total() for counts in parents.values())
    shared = sum(counts.total() for second, counts in parents.items() if second in firsts)
    nested = sum(max(counts.values()) for counts in parents.values())
    if source.task != "single" and shared > rows / 2:
        return LabelColumns
    if source.task == "multi":  # A tree gives a row several labels only if a lowest cell has them.
        cells = (row.cells[places[-1]] for row in table.sample)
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
