"""Deciding how the chosen columns hold labels: as levels, as 0 and 1, or one in each."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import itemgetter

from textcnn.data.label_columns import (
    REFUSALS,
    FlagColumns,
    FlagList,
    LabelColumns,
    LevelColumns,
    flag_key,
    flags_in,
)
from textcnn.data.label_syntax import LabelSyntax
from textcnn.data.planning.label_search import holds_flags, level_columns
from textcnn.data.side_tables.label_names import read_label_names
from textcnn.data.source import Source
from textcnn.data.table import Table, cell_text
from textcnn.errors import DataError
from textcnn.labels.names import label_key


def label_columns(table: Table, places: Sequence[int], source: Source) -> LabelColumns:
    """How the label columns at `places` are to be read."""
    kind = LabelColumns
    if len(places) > 1 and sorted(places) == sorted(levels := level_columns(table)):
        kind = LevelColumns
        places = levels
    elif len(places) > 1:
        kind = _kind_of(table, places, source)
    names = tuple(table.columns[at] for at in places)
    verdict = _verdict_column(table, places)
    if len(places) == 1 and (classes := _classes_of_lists(table, places[0], source)):
        return FlagList(tuple(places), names, verdict, classes)
    return kind(tuple(places), names, verdict)


def _classes_of_lists(table: Table, place: int, source: Source) -> tuple[str, ...]:
    """[0, 1, 0] means the second class, and not the classes 0 and 1. Empty for any other labels."""
    lists = [flags for row in table.sample if (flags := flags_in(row.cells[place])) != []]
    size, count = max(
        Counter(len(x or ()) for x in lists).items(), key=itemgetter(1), default=(0, 0)
    )
    varies = len({tuple(x) for x in lists if x and len(x) == size}) > 1
    if size < 2 or count < 0.8 * len(lists) or not varies:
        return ()
    if not source.label_names:
        raise DataError(
            f"The labels of {source.name} are lists of 0 and 1, which do not name their classes. "
            "Name those with --label-names, or give each class a 0/1 column with its name."
        )
    named = read_label_names(source.label_names, list(map(str, range(size))), source.name)
    if len(named) != size:
        raise DataError(
            f"{source.label_names} has {len(named)} names, and the lists of {source.name} have "
            f"{size} places. Give one name for each place."
        )
    return tuple(named[str(at)] for at in range(size))


def _verdict_column(table: Table, places: Sequence[int]) -> int | None:
    if (
        "answer" not in table.columns
        or not places
        or (at := table.columns.index("answer")) in places
    ):
        return None
    verdicts = {flag_key(row.cells[at]) for row in table.sample} - {""}
    if not verdicts or not verdicts <= {"accept", *REFUSALS}:
        return None
    table.notes.append("A row whose 'answer' is reject or ignore counts as having no label.")
    return at


def _kind_of(table: Table, places: Sequence[int], source: Source) -> type[LabelColumns]:
    if holds_flags(table, places):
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
