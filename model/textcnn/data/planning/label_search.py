"""Finding sets of columns that may hold labels together: levels of a tree, or 0 and 1."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from textcnn.data.label_columns import FLAGS, flag_key
from textcnn.data.table import Table
from textcnn.labels.names import label_key

_LEVEL_NAME = re.compile(r"([一二三四五1-5])[级級]|(?:^|[\W_])(?:level|lvl?|l)[ _-]?([1-5])$")


def holds_flags(table: Table, places: Sequence[int]) -> bool:
    """Also with a few slips, or with x, which may mean yes or no. Reading then names the cell."""
    keys = [key for row in table.sample for at in places if (key := flag_key(row.cells[at]))]
    slips = sum(key not in FLAGS and key != "x" for key in keys)
    return table.has_header and bool(keys) and slips <= max(len(keys) / 20, len(keys) > 3)


def flag_columns(table: Table) -> list[int]:
    """The named columns that hold 0 and 1, or the like."""
    return [at for at in range(len(table.columns)) if holds_flags(table, [at])]


def class_columns(table: Table, classes: Iterable[str]) -> list[int]:
    """The 0/1 columns that are named after classes, if most classes have one."""
    keys = set(map(label_key, classes))
    places = [at for at, name in enumerate(table.columns) if label_key(name) in keys]
    is_most = len(places) > max(len(keys) / 2, 1)
    return places if is_most and holds_flags(table, places) else []


def level_columns(table: Table) -> list[int]:
    """Columns with names like 一级分类 and 二级分类, from the top down, if there are such."""
    levels = sorted(
        (int(unicodedata.numeric(match[1] or match[2])), at)
        for at, name in enumerate(table.columns)
        if (match := _LEVEL_NAME.search(name[:60].casefold()))
    )
    is_complete = [depth for depth, _ in levels] == list(range(1, len(levels) + 1))
    return [at for _, at in levels] if len(levels) > 1 and is_complete else []
