"""From the label cells of a file to its task, and to each row's classes in one spelling."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from textcnn.base import limits
from textcnn.data.label_cells import Written, too_long
from textcnn.data.label_names import as_code
from textcnn.data.label_syntax import LabelSyntax, syntax_of
from textcnn.data.table import Source
from textcnn.errors import DataError, SettingsError
from textcnn.labels.names import Label, label_key, names_of
from textcnn.labels.space import TASKS
from textcnn.labels.tree import LEVEL, steps_of


@dataclass(frozen=True)
class Labelling:
    labels: list[Label | None]  # for each row; None if it is not labelled
    task: str
    syntax: LabelSyntax
    merged: dict[str, list[str]]  # a class: its other spellings

    @property
    def names(self) -> list[str]:
        return list(
            dict.fromkeys(x for label in dict.fromkeys(self.labels) for x in names_of(label or ()))
        )


def read_labelling(
    written: Sequence[Written],
    rows: Sequence[int],
    source: Source,
    label_names: Mapping[str, str],
    *,
    none_is_an_answer: bool,
) -> Labelling:
    """With `none_is_an_answer`, a row that says that no label applies makes the task multi."""
    first_rows: dict[Written, int] = {}
    for cells, row in zip(written, rows, strict=True):
        first_rows.setdefault(cells, row)
    syntax = syntax_of(first_rows, source)
    _refuse_lists_of_flags(first_rows, syntax, source)
    names = {
        cells: _names(cells, row, syntax, source, label_names) for cells, row in first_rows.items()
    }
    task = _task(names, first_rows, source)
    if none_is_an_answer and () in names.values() and not (source.task or source.model):
        task = "multi"
    counts = Counter[str]()
    for cells, count in Counter(written).items():
        counts.update(dict.fromkeys(names[cells] or (), count))
    spelling, merged = _merge(counts, source.model.label_space.names if source.model else ())

    def label(typed: tuple[str, ...] | None) -> Label | None:
        if task == "single" or typed is None:
            return spelling[typed[0]] if typed else None
        return tuple(sorted({spelling[name] for name in typed}))

    labels = {cells: label(typed) for cells, typed in names.items()}
    return Labelling([labels[cells] for cells in written], task, syntax, merged)


def _refuse_lists_of_flags(
    first_rows: Mapping[Written, int], syntax: LabelSyntax, source: Source
) -> None:
    """[0, 1, 0] means the second class, and would be read as the classes 0 and 1."""
    lists = [
        cells.cells if cells.is_list else syntax.split(cells.cells[0])
        for cells in first_rows
        if cells.cells
    ]
    values, sizes = {x for items in lists for x in items}, set(map(len, lists))
    if len(lists) > 1 and len(sizes) == 1 and min(sizes) > 1 and values <= {"0", "1", "0.0", "1.0"}:
        raise DataError(
            f"The labels of {source.name} are lists of 0 and 1, which do not name their classes. "
            "List the names that apply, or give each class a 0/1 column with its name."
        )


def is_visible(text: str) -> bool:
    return any(not c.isspace() and unicodedata.category(c) not in ("Cc", "Cf", "Mn") for c in text)


def _names(
    written: Written, row: int, syntax: LabelSyntax, source: Source, label_names: Mapping[str, str]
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
    if label_names:
        names = tuple(
            LEVEL.join(label_names.get(as_code(x), x) for x in steps_of(name)) for name in names
        )
    return tuple(filter(is_visible, names)) or None


def _task(
    names: Mapping[Written, tuple[str, ...] | None], rows: Mapping[Written, int], source: Source
) -> str:
    stated = source.task or (source.model.label_space.task_name if source.model else None)
    if stated is not None and stated not in TASKS:
        raise SettingsError(f"The task is {' or '.join(TASKS)}, not '{stated}'.")
    several = next((cells for cells, typed in names.items() if len(typed or ()) > 1), None)
    if several and stated == "single":
        asker = "--task single" if source.task else "the model"
        raise DataError(
            f"Row {rows[several]} of {source.name} has several labels "
            f"({', '.join(names[several] or ())[:80]}), but {asker} gives each text one. Keep the "
            "main one, or train a new model with --task multi."
        )
    return stated or ("multi" if several else "single")


def _merge(
    counts: Counter[str], known: Sequence[str]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Give each spelling the commonest one that differs from it only in spaces, width or case."""
    groups: dict[str, list[str]] = defaultdict(list)
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        groups[label_key(name)].append(name)
    preferred = {label_key(name): name for name in known}
    spelling, merged = dict[str, str](), {}
    for key, group in groups.items():
        chosen = ""
        for step in steps_of(group[0].strip()):  # Parents, too, get one spelling.
            chosen = f"{chosen}{LEVEL}{step}" if chosen else step
            chosen = preferred.setdefault(label_key(chosen), chosen)
        spelling |= dict.fromkeys(group, preferred[key])
        if others := [name for name in group if name != preferred[key]]:
            merged[preferred[key]] = others
    return spelling, merged
