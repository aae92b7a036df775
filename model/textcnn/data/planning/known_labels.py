"""Finding the labels in a file that need not have any. A column's values must be known classes."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from textcnn.data.column_names import name_rank
from textcnn.data.label_syntax import LabelSyntax
from textcnn.data.planning.label_search import class_columns, flag_columns, level_columns
from textcnn.data.source import Source
from textcnn.data.table import Table, cell_text
from textcnn.labels.names import label_key
from textcnn.labels.tree import steps_of


@dataclass(frozen=True)
class KnownClasses:
    names: Sequence[str] = ()
    are_all: bool = True  # If they are just a few of the classes, one match bears a layout out.

    def columns_in(self, table: Table, texts: Sequence[int]) -> list[int]:
        """Empty if there are none."""
        others = {at: name for at, name in enumerate(table.columns) if at not in texts}
        single = self._single(table, others)
        if (levels := self._levels(table, others)) and set(single) <= set(levels):
            return levels
        found = single or self._numbered(table, others) or class_columns(table, self.names)
        if found or self.are_all:
            return found
        roots = [steps_of(name)[0] for name in self.names]
        if (levels := level_columns(table)) and self.share_in(table, levels[0], roots):
            return levels
        flags = flag_columns(table)
        named = {label_key(table.columns[at]) for at in flags} & set(map(label_key, self.names))
        return flags if len(flags) > 1 and named else []

    def settling(self, source: Source) -> Source:
        """Labels that nobody asked for must not stop the command with a question."""
        is_single = source.model and source.model.labels.task.is_exclusive
        return dataclasses.replace(source, task="single") if is_single else source

    def share_in(self, table: Table, place: int, names: Sequence[str] = ()) -> float:
        """Return the share of a column's filled cells that have a class, or one of `names`."""
        keys = set(map(label_key, names or self.names))
        split = LabelSyntax.knowing(self.names).split
        cells = (row.cells[place] for row in table.sample)
        values = [cell_text(c[0] if isinstance(c, list) and c else c)[:200] for c in cells]
        matches = [not keys.isdisjoint(map(label_key, split(x))) for x in values if x.strip()]
        return sum(matches) / max(len(matches), 1)

    def _single(self, table: Table, others: dict[int, str]) -> list[int]:
        fits = {}
        for at, name in others.items():
            rank = name_rank(name, "label", whole=False) if table.has_header else 2
            if rank is not None:
                share = self.share_in(table, at)
                if rank == 0 or share > (0 if rank == 1 else 0.5):
                    fits[at] = rank == 0, share
        best = max(fits, key=fits.__getitem__, default=None)
        return [at for at, name in others.items() if best is not None and name == others[best]]

    def _levels(self, table: Table, others: dict[int, str]) -> list[int]:
        """For each level of the known tree, the first column that holds its names."""
        paths = list(map(steps_of, self.names))
        if (depth := max(map(len, paths), default=0)) < 2:
            return []
        named = level_columns(table)
        places: list[int] = []
        for level in range(depth):
            steps = [path[level] for path in paths if len(path) > level]
            fitting = (at for at in (*named, *others) if self.share_in(table, at, steps) > 0.5)
            if (place := next((at for at in fitting if at not in places), None)) is None:
                break
            places.append(place)
        if places and places == named[: len(places)]:  # Its lowest levels may be empty so far.
            return named
        return places if len(places) > 1 else []

    def _numbered(self, table: Table, others: dict[int, str]) -> list[int]:
        """Columns such as label1 and label2."""
        stems = {at: name.rstrip("123456789一二三四五 _-") for at, name in others.items()}
        places = [
            at
            for at, stem in stems.items()
            if stem != others[at] and name_rank(stem, "label", whole=False) is not None
        ]
        is_series = len(places) > 1 and len({stems[at] for at in places}) == 1
        return places if is_series and self.share_in(table, places[0]) > 0.5 else []
