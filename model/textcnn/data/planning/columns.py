"""Deciding which column holds the text and which the label."""

import re
from collections.abc import Sequence, Set
from contextlib import suppress
from typing import Literal, NamedTuple

from textcnn.data.column_names import name_rank
from textcnn.data.origins import PREDICTED_LABEL, is_origin_column
from textcnn.data.planning.known_labels import KnownClasses
from textcnn.data.planning.label_search import class_columns, flag_columns, level_columns
from textcnn.data.source import Source
from textcnn.data.table import Table, cell_text, is_blank
from textcnn.errors import DataError
from textcnn.labels.names import label_key

Role = Literal["text", "label", "time", "id"]
# Never taken for the text or the label just because no other column is left.
_BOOKKEEPING = re.compile(
    r"((\b|_)(id|no|index|date|time)|编号|序号|单号|日期|时间)$", re.IGNORECASE
)


class ChosenColumns(NamedTuple):
    """Positions in a table. There is no label if none was needed and none was named."""

    texts: list[int]
    labels: list[int]
    time: int | None


def choose_columns(table: Table, source: Source, *, need_label: bool) -> ChosenColumns:
    """First those that the user named, then those with a usual name, then those that are left."""
    texts, labels, times = (_asked(table, source, role) for role in ("text", "label", "time"))
    theirs = _users_own(table)
    flags = [at for at in flag_columns(table) if at in theirs]
    if not texts and source.model and (trained_on := source.model.text_column):
        texts = [at for at in theirs if label_key(table.columns[at]) == label_key(trained_on)][:1]
    texts = texts or _by_name(table, source, "text", {*labels, *times, *flags * (len(flags) > 1)})
    used = [at for at in theirs if any(row.cells[at] != "" for row in table.sample)] or theirs
    free = [at for at in used if at not in (*texts, *labels, *times)]
    if not labels and need_label:
        real = [at for at in free if not _BOOKKEEPING.search(table.columns[at])]
        flags = [at for at in flags if at in real]
        if len(flags) < 2 or len(real) - len(flags) > (not texts):  # They are not all that is left.
            flags = []
        labels = _label_by_name(table, source, {*texts, *times}, flags)
        free = [at for at in (real if flags and labels == flags else free) if at not in labels]
    if any(_BOOKKEEPING.search(table.columns[at]) for at in free):
        free = []
    if not texts and not labels and len(free) == 2 and (need_label or not table.has_header):
        texts = _text_of_two(table, free)
    elif not texts and len(free) == 1 and (len(theirs) == 1 or _is_worded(table, free[0])):
        texts = free
    if not texts:
        raise _unclear(table, source, "text", "it is not clear which column holds the text")
    if not labels and need_label and len(labels := [x for x in free if x not in texts]) != 1:
        raise _unclear(table, source, "label", "it is not clear which column holds the label")
    if set(texts) & set(labels):
        raise _unclear(table, source, "label", "the text and the label are the same column")
    return ChosenColumns(
        _as_the_model_has_them(table, texts, source), labels, times[0] if times else None
    )


def text_column_among(names: Sequence[str], source: Source) -> int | None:
    """Which of a header's names was asked for as the text, or is a usual name for it."""
    table = Table(list(names), list)
    with suppress(DataError):  # Choosing the columns will name the cause.
        return max(_asked(table, source, "text") or _by_name(table, source, "text"), default=None)
    return None


def _users_own(table: Table) -> list[int]:
    """Not the columns that `predict --file` or `merge` added, nor stray ones without a name."""
    names = table.columns
    end = names.index(PREDICTED_LABEL, 1) if PREDICTED_LABEL in names[1:] else len(names)
    return [at for at in range(end) if not (is_origin_column(names[at]) or _is_stray(table, at))]


def _is_stray(table: Table, place: int) -> bool:
    """Whether a column has no name, and is pandas' index or is mostly empty."""
    if place not in table.unnamed and not table.columns[place].startswith("Unnamed: "):
        return False
    values = [cell for row in table.sample if (cell := cell_text(row.cells[place]))]
    is_index = all(map(str.isdecimal, values)) and len(set(values)) == len(values)
    return is_index or len(values) < len(table.sample) / 2


def _label_by_name(table: Table, source: Source, taken: set[int], flags: list[int]) -> list[int]:
    """A column with a label's name comes before 0/1 columns and the levels of a tree."""
    named = best_named(table, "label", taken)
    is_sure = any(name_rank(table.columns[at], "label", whole=True) in (0, 1) for at in named)
    if not is_sure and (of_classes := class_columns(table, source.classes)):
        return of_classes
    if (levels := level_columns(table)) and set(named) <= set(levels):
        return levels
    if flags and len(named) != 1 and set(named) <= set(flags):
        return flags
    is_repeated = len({table.columns[at] for at in named}) == 1  # as Jira repeats Labels
    return named if is_repeated else _by_name(table, source, "label", taken)


def _as_the_model_has_them(table: Table, texts: list[int], source: Source) -> list[int]:
    """Columns with the names of the model's fields go by name, and any others by their order."""
    if not source.model:
        return texts
    fields = source.model.text.fields
    if len(texts) != max(len(fields), 1):
        wanted = f"the fields {', '.join(fields)}" if fields else "one text column"
        raise DataError(
            f"The model takes {wanted}. Give --text once for each, not {len(texts)} time(s)."
        )
    by_name = {label_key(table.columns[at]): at for at in texts}
    named = [by_name.get(label_key(name)) for name in fields or [""]]
    rest = (at for at in texts if at not in named)
    return [next(rest) if at is None else at for at in named]


def has_labels(table: Table, classes: Sequence[str]) -> bool:
    """Whether there are 0/1 columns, or a column has `classes` or a usual name for labels."""
    return len(flag_columns(table)) > 1 or any(
        KnownClasses(classes).share_in(table, at) > 0.5
        or (
            name_rank(table.columns[at], "label", whole=False) in (0, 1)
            and any(not is_blank(row.cells[at]) for row in table.sample)
        )
        for at in _users_own(table)
    )


def _asked(table: Table, source: Source, role: Role) -> list[int]:
    places = []
    for name in source.asked(role):
        shared = [at for at, column in enumerate(table.columns) if column == name]
        places += (
            shared if shared[1:] and role == "label" else [place_of(name, table, source, role)]
        )
    if len(set(places)) < len(places):
        raise _unclear(table, source, role, f"a column is named twice as the {role}")
    return places


def place_of(name: str, table: Table, source: Source, role: Role) -> int:
    matches = [i for i, column in enumerate(table.header) if column == name] or [
        i for i, column in enumerate(table.columns) if label_key(column) == label_key(name)
    ]
    if len(matches) > 1:
        raise _unclear(table, source, role, f"{len(matches)} columns are called '{name}'")
    if matches:
        return matches[0]
    if name.isdecimal() and 1 <= int(name) <= len(table.columns):
        return int(name) - 1
    raise _unclear(table, source, role, f"there is no column '{name}'")


def best_named(table: Table, role: Role, taken: Set[int] = frozenset()) -> list[int]:
    ranks = {i: name_rank(name, role, whole=False) for i, name in enumerate(table.columns)}
    known = {i: rank for i, rank in ranks.items() if rank is not None and i not in taken}
    return [i for i, rank in known.items() if rank == min(known.values())]


def _by_name(table: Table, source: Source, role: Role, taken: Set[int] = frozenset()) -> list[int]:
    best = best_named(table, role, taken)
    if len(best) > 1:
        names = " and ".join(table.columns[i] for i in best)
        raise _unclear(table, source, role, f"{names} could each be the {role}")
    return best


def _text_of_two(table: Table, pair: Sequence[int]) -> list[int]:
    """Of two columns, the one whose values are not numbers, and are more varied."""
    variety = {at: len({cell_text(row.cells[at]).strip() for row in table.sample}) for at in pair}
    return [at for at in pair if variety[at] > min(variety.values()) and _is_worded(table, at)]


def _is_worded(table: Table, column: int) -> bool:
    lettered = (any(map(str.isalpha, cell_text(row.cells[column]))) for row in table.sample)
    return sum(lettered) > len(table.sample) / 2


def _unclear(table: Table, source: Source, role: Role, cause: str) -> DataError:
    if len(table.columns) == 1 and (role != "text" or not table.has_header):
        return DataError(
            f"In {source.name}, {cause}: it has only one column. If a line holds several fields, "
            'say what parts them, as in --separator " ". Otherwise add a column.'
        )
    if table.has_header:
        listed = ", ".join(f"{name[:40]} ({i})" for i, name in enumerate(table.columns[:40], 1))
        offer = f"Its columns are {listed}: choose one, by name or number,"
    else:
        offer = f"It has no header and {len(table.columns)} column(s): choose one, by number,"
    several = {
        "text": " For a title and a body, give --text for each.",
        "label": " For levels, or a 0/1 column for each label, give --label for each.",
    }
    further = several.get(role, "") if len(table.columns) > 2 else ""
    return DataError(f"In {source.name}, {cause}. {offer} with --{role}.{further}")
