"""Deciding what the label cells mean. A rare cell can show that, so every row is looked at."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from textcnn.base import limits
from textcnn.data.label_cells import LabelCells, too_long
from textcnn.data.label_columns import FlagColumns, FlagList
from textcnn.data.label_syntax import LabelSyntax
from textcnn.data.plan import LabelPlan
from textcnn.data.planning.label_layout import label_columns
from textcnn.data.planning.label_syntax import syntax_of
from textcnn.data.side_tables.class_map import read_class_map
from textcnn.data.side_tables.label_names import as_code, read_label_names
from textcnn.data.source import Source
from textcnn.data.surveys import answer_in
from textcnn.data.table import Table, is_visible
from textcnn.errors import DataError, SettingsError
from textcnn.labels.names import Label, class_key, label_key, means_no_label
from textcnn.labels.space import TASKS
from textcnn.labels.tree import LEVEL, steps_of

NamesInCells = dict[LabelCells, tuple[str, ...] | None]  # None for a row that is not labelled


def plan_labels(
    table: Table, texts: Sequence[int], places: Sequence[int], source: Source
) -> LabelPlan:
    if source.task not in (None, *TASKS):
        raise SettingsError(f"The task is {' or '.join(TASKS)}, not '{source.task}'.")
    columns = label_columns(table, places, source)
    first_rows: dict[LabelCells, int] = {}
    counts = Counter[LabelCells]()
    for row in table.rows if places else ():
        if not texts or any(is_visible(answer_in(row.cells[at])) for at in texts):
            first_rows.setdefault(written := columns.read(row, source.name), row.number)
            counts[written] += 1
    syntax = syntax_of(first_rows, source)
    names = {cells: _names(cells, row, syntax, source) for cells, row in first_rows.items()}
    numbered: dict[str, str] = {}
    if source.label_names and not isinstance(columns, FlagList):
        steps = {step for x in names.values() for name in x or () for step in steps_of(name)}
        numbered = read_label_names(source.label_names, steps, source.name)
        names = {x: own and tuple(_named(y, numbered) for y in own) for x, own in names.items()}
        pairs = ", ".join(f"{number} is {name}" for number, name in list(numbered.items())[:3])
        table.notes.append(f"Label names from {source.label_names}: {pairs}.")
    # Among 0 and 1, zeros say that no label applies. An empty list may be a row not done yet.
    has_none = isinstance(columns, FlagColumns | FlagList) and () in names.values()
    task = _task(names, first_rows, source) or ("multi" if has_none else "single")
    if source.class_map:
        names = _mapped(names, counts, source, table.notes)
    names = _with_one_out_of_scope_name(names, source)
    known = filter(None, (source.out_of_scope_class, *source.classes))
    spelling, merged = _spellings(names, counts, list(known))

    def label(typed: tuple[str, ...] | None) -> Label | None:
        if task == "single" or typed is None:
            return spelling[typed[0]] if typed else None
        return tuple(sorted({spelling[name] for name in typed}))

    meanings = {cells: label(typed) for cells, typed in names.items()}
    return LabelPlan(columns, syntax, task, meanings, merged, numbered)


def _names(
    written: LabelCells, row: int, syntax: LabelSyntax, source: Source
) -> tuple[str, ...] | None:
    if any(len(syntax.split(level)) > 1 for level in written.above):
        raise DataError(
            f"Row {row} of {source.name} has several labels at an upper level, so it is not clear "
            "which the lower ones are under. Write whole paths in one column, as in a##b,c##d."
        )
    if not (names := syntax.names(written)):
        return names
    if (longest := max(map(len, names))) > limits.LABEL_CHARACTERS:
        raise too_long(longest, row, source.name)
    return tuple(filter(is_visible, names)) or None


def _named(label: str, numbered: Mapping[str, str]) -> str:
    return LEVEL.join(numbered.get(as_code(step), step) for step in steps_of(label))


def _mapped(
    names: NamesInCells, counts: Counter[LabelCells], source: Source, notes: list[str]
) -> NamesInCells:
    class_map = read_class_map(source.class_map)
    mapped = {cells: own and class_map.renamed(own, source.classes) for cells, own in names.items()}
    changed = [cells for cells in names if mapped[cells] != names[cells]]
    lost = sum(counts[cells] for cells in changed if mapped[cells] is None)
    renamed = sum(counts[cells] for cells in changed) - lost
    notes.append(f"{source.class_map} gives {renamed:,} row(s) another label.")
    if lost:
        notes.append(f"{lost:,} row(s) lose their label, since its class was split or dropped.")
    return mapped


def _with_one_out_of_scope_name(names: NamesInCells, source: Source) -> NamesInCells:
    written = [*source.classes, *(name for own in names.values() for name in own or ())]
    if not (kept := source.out_of_scope_class or next(filter(means_no_label, written), None)):
        return names
    stated = class_key(source.out_of_scope or kept)

    def renamed(name: str) -> str:
        return kept if means_no_label(name) or class_key(name) == stated else name

    return {cells: own and tuple(map(renamed, own)) for cells, own in names.items()}


def _task(names: NamesInCells, rows: Mapping[LabelCells, int], source: Source) -> str | None:
    """None if nothing shows it."""
    several = next((cells for cells, typed in names.items() if len(typed or ()) > 1), None)
    if several and source.known_task == "single":
        asker = "--task single" if source.task else "the model"
        raise DataError(
            f"Row {rows[several]} of {source.name} has several labels "
            f"({', '.join(names[several] or ())[:80]}), but {asker} gives each text one. Keep the "
            "main one, or train a new model with --task multi."
        )
    return source.known_task or ("multi" if several else None)


def _spellings(
    names: NamesInCells, counts: Counter[LabelCells], known: Sequence[str]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """For each spelling of a class the one that is kept, and for each kept one the others."""
    uses = Counter[str]()
    for cells, count in counts.items():
        uses.update(dict.fromkeys(names[cells] or (), count))
    groups: dict[str, list[str]] = defaultdict(list)
    for name in sorted(uses, key=lambda x: (class_key(x) != label_key(x), -uses[x], x)):
        groups[class_key(name)].append(name)
    preferred = {class_key(name): name for name in known}
    spelling: dict[str, str] = {}
    merged = {}
    for key, group in groups.items():
        chosen = ""
        for step in steps_of(group[0].strip()):  # Parents, too, get one spelling.
            chosen = f"{chosen}{LEVEL}{step}" if chosen else step
            chosen = preferred.setdefault(class_key(chosen), chosen)
        spelling |= dict.fromkeys(group, preferred[key])
        if others := [name for name in group if name != preferred[key]]:
            merged[preferred[key]] = others
    return spelling, merged
