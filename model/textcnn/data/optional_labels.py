"""Finding the labels in a file that need not have any. A column's values must be known classes."""

from collections.abc import Sequence, Set

from textcnn.data.columns import name_rank
from textcnn.data.label_columns import flag_columns, level_columns
from textcnn.data.label_syntax import LabelSyntax
from textcnn.data.table import Row, Table, cell_text
from textcnn.labels.names import label_key
from textcnn.labels.tree import steps_of


class LabelSearch:
    def __init__(
        self, table: Table, sample: Sequence[Row], texts: Sequence[int], known: Sequence[str]
    ) -> None:
        self._table, self._sample, self._known = table, sample, known
        self._names = {at: name for at, name in enumerate(table.columns) if at not in texts}
        self._keys, self._syntax = set(map(label_key, known)), LabelSyntax.knowing(known)

    def columns(self) -> list[int]:
        """Empty if there are none."""
        single, levels = self._single(), self._levels()
        if levels and set(single) <= set(levels):
            return levels
        return single or self._numbered() or self._flags()

    def columns_by_name(self) -> list[int]:
        """For when only a few of the classes are known: one match bears a layout out."""
        flags, levels = flag_columns(self._table, self._sample), level_columns(self._table)
        if levels and self._share(levels[0], {label_key(steps_of(x)[0]) for x in self._known}):
            return levels
        is_class = (label_key(self._table.columns[at]) in self._keys for at in flags)
        return flags if len(flags) > 1 and any(is_class) else []

    def _share(self, place: int, keys: Set[str]) -> float:
        """Of the column's filled cells, those that name one of `keys`."""
        cells = (row.cells[place] for row in self._sample)
        values = [cell_text(c[0] if isinstance(c, list) and c else c)[:200] for c in cells]
        matches = [
            not keys.isdisjoint(map(label_key, self._syntax.split(x))) for x in values if x.strip()
        ]
        return sum(matches) / max(len(matches), 1)

    def _single(self) -> list[int]:
        fits = {}
        for at, name in self._names.items():
            rank = name_rank(name, "label", whole=False) if self._table.has_header else 2
            if rank is not None:
                share = self._share(at, self._keys)
                if rank == 0 or share > (0 if rank == 1 else 0.5):
                    fits[at] = rank == 0, share
        return sorted(fits, key=fits.__getitem__, reverse=True)[:1]

    def _levels(self) -> list[int]:
        """For each level of the known tree, the first column that holds its names."""
        paths, places = list(map(steps_of, self._known)), list[int]()
        if (depth := max(map(len, paths), default=0)) < 2:
            return []
        named = level_columns(self._table)
        for level in range(depth):
            keys = {label_key(path[level]) for path in paths if len(path) > level}
            free = (at for at in (*named, *self._names) if at not in places)
            if (place := next((at for at in free if self._share(at, keys) > 0.5), None)) is None:
                break
            places.append(place)
        if places and places == named[: len(places)]:  # Its lowest levels may be empty so far.
            return named
        return places if len(places) > 1 else []

    def _numbered(self) -> list[int]:
        """Columns such as label1 and label2."""
        stems = {at: name.rstrip("123456789一二三四五 _-") for at, name in self._names.items()}
        places = [
            at
            for at, stem in stems.items()
            if stem != self._names[at] and name_rank(stem, "label", whole=False) is not None
        ]
        is_series = len(places) > 1 and len({stems[at] for at in places}) == 1
        return places if is_series and self._share(places[0], self._keys) > 0.5 else []

    def _flags(self) -> list[int]:
        """The 0/1 columns that are named after classes, if most classes have one."""
        flags = flag_columns(self._table, self._sample)
        places = [at for at in flags if label_key(self._table.columns[at]) in self._keys]
        return places if len(places) > max(len(self._keys) / 2, 1) else []
