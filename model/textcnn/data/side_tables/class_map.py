"""Reading --class-map: a table with the columns old and new."""

from os import PathLike
from pathlib import Path

from textcnn.base import limits
from textcnn.data.side_tables.headed import open_headed, wrong_columns
from textcnn.data.source import Source
from textcnn.data.table import cell_text
from textcnn.errors import DataError
from textcnn.labels.class_map import ClassMap
from textcnn.labels.names import label_key

_HEADINGS = {
    "old": ("old", "旧", "旧类别", "原类别", "旧分类", "原分类"),
    "new": ("new", "新", "新类别", "新分类"),
}


def read_class_map(path: str | PathLike[str] | None) -> ClassMap:
    if not path:
        return ClassMap()
    source = Source(Path(path))
    pairs: dict[tuple[str, ...], tuple[str, str]] = {}
    with open_headed(source, _HEADINGS) as (table, places):
        if len(places) < 2:
            raise wrong_columns(
                source, table, "A class map needs one called old, and one called new."
            )
        for row in table.rows:
            old, new = (cell_text(row.cells[at]).strip() for at in places.values())
            if old or new:
                pairs[label_key(old), label_key(new)] = old, new
            if len(pairs) > 2 * limits.CLASSES:
                raise DataError(f"{path} is past the limit of {2 * limits.CLASSES:,} rows.")
    class_map = ClassMap(tuple(pairs.values()))
    _check_names_have_one_meaning(class_map, str(path))
    return class_map


def _check_names_have_one_meaning(class_map: ClassMap, name: str) -> None:
    for old, new in filter(all, class_map.pairs):
        if label_key(new) not in map(label_key, class_map.successors(new)):
            raise DataError(
                f"In {name}, '{old}' becomes '{new}', and '{new}' becomes something else. A row "
                f"labelled '{new}' could then mean either. Map each old name straight to a name "
                "that is not given up."
            )
