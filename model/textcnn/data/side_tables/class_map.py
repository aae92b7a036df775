"""Reading --class-map: a table with the columns old and new."""

from os import PathLike
from pathlib import Path

from textcnn.base import limits
from textcnn.data.planning.layout import plan_layout
from textcnn.data.source import Source
from textcnn.data.table import cell_text
from textcnn.errors import DataError
from textcnn.labels.class_map import ClassMap
from textcnn.labels.names import label_key

_COLUMNS = (
    ("old", "旧", "旧类别", "原类别", "旧分类", "原分类"),
    ("new", "新", "新类别", "新分类"),
)


def read_class_map(path: str | PathLike[str] | None) -> ClassMap:
    if not path:
        return ClassMap()
    source = Source(Path(path), text=[name for names in _COLUMNS for name in names])
    try:
        _, table = plan_layout(source.path, source, need_label=True)
    except OSError as error:
        raise DataError(f"Cannot read the class map {path}: {error.strerror}.") from error
    keys = list(map(label_key, table.columns))
    places = [at for names in _COLUMNS for at, key in enumerate(keys) if key in names]
    if len(places) != 2 or keys[places[0]] not in _COLUMNS[0] or keys[places[1]] not in _COLUMNS[1]:
        raise DataError(
            f"{path} has the columns {', '.join(table.columns[:10])}. A class map needs one called "
            "old, and one called new."
        )
    pairs: dict[tuple[str, ...], tuple[str, str]] = {}
    for row in table.rows:
        old, new = (cell_text(row.cells[at]).strip() for at in places)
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
