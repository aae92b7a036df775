"""Telling `物流,投诉`, which is two labels, from `Arts, Culture`, which is one.

The evidence is in the other cells: the parts of a list of labels turn up elsewhere too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import NamedTuple

from textcnn.data.label_cells import LabelCells
from textcnn.data.label_syntax import FASTTEXT_MARK, USUAL, LabelSyntax, listed_in
from textcnn.data.source import Source
from textcnn.errors import DataError
from textcnn.labels.names import label_key
from textcnn.labels.tree import deepest

_UNUSUAL = ("/／", "+＋", "&", "#", " \u3000")  # Names hold these too often to split unasked.
_AT_USUAL = re.compile(f"([{''.join(USUAL)}]+ ?)")
_ONLY_PUNCTUATION = re.compile(r"&#?\w+;|[$€£¥￥]\d{1,3}(,\d{3})+")  # as in &amp; and $1,000


def syntax_of(first_rows: Mapping[LabelCells, int], source: Source) -> LabelSyntax:
    """`first_rows` has each different way in which a row is labelled, with a row that has it."""
    rows = {
        cell: row
        for written, row in reversed(list(first_rows.items()))
        for cell in (*written.cells, *written.above)
        if not written.is_list
    }
    is_bracketed = all(re.fullmatch(r"\s*(\[.*\]|\{.*\})\s*", cell) for cell in rows)
    known = source.classes
    whole = frozenset(map(label_key, known))
    # [1] or __label__a is a name like any other, unless some cell lists several, or none.
    lists_several = any(re.search(r"[,，]|\d \d|\[\s*\]", cell) for cell in rows)
    are_numbers = bool(known) and all(map(str.isdecimal, known))
    bare = is_bracketed and source.task != "single" and (lists_several or are_numbers)
    if any(cell.count(FASTTEXT_MARK) > (not known) for cell in rows):
        return LabelSyntax((), whole, has_marks=True)
    if source.label_separator:
        stated = source.label_separator.replace("\\t", "\t").replace("\\n", "\n")
        kinds = [x for x in USUAL if set(x) & set(stated)]  # as in ",;", which means either
        marks = dict.fromkeys(stated + "".join(kinds)) if len(kinds) == len(stated) else [stated]
        return LabelSyntax(tuple(marks), whole, bare)
    plain = {
        x: row
        for x, row in rows.items()
        if listed_in(x, bare) is None and label_key(x) not in whole
    }
    listed = [x for written in first_rows if written.is_list for x in written.cells]
    separators, names = _separators(plain, [*known, *listed], source)
    return LabelSyntax(tuple(separators), whole | set(map(label_key, names)), bare)


class _Gap(NamedTuple):
    """A usual separator in a cell, with the keys of the parts on both sides of it."""

    cell: str
    left: str
    mark: str  # with any space after it
    right: str


def _separators(
    rows: Mapping[str, int], other_names: list[str], source: Source
) -> tuple[str, list[str]]:
    """The separators in use, and the cells that hold one and yet are a single name."""
    task = source.known_task
    gaps: list[_Gap] = []
    company = defaultdict[str, set[frozenset[str]]](set)  # for each part, the cells that it is in
    for cell in (*rows, *other_names):
        is_name = cell not in rows or not _AT_USUAL.search(_ONLY_PUNCTUATION.sub("", cell))
        pieces = [cell] if is_name else _AT_USUAL.split(cell.strip())
        keys = list(map(label_key, pieces[::2]))
        gaps += (
            x for x in map(_Gap, repeat(cell), keys, pieces[1::2], keys[1:]) if x.left and x.right
        )
        together = frozenset(keys) - {""}
        for key in keys:
            company[key].add(together)
    alone = {
        *(label_key(cell.strip("".join(USUAL))) for cell in rows),
        *map(label_key, other_names),
    }
    paths = [
        gap for gap in gaps if len(deepest([gap.left, gap.right])) == 1 and gap.left != gap.right
    ]
    if source.task == "single":
        return _marks_of(paths), list(rows.keys() - {gap.cell for gap in paths})
    # Parts that never occur without each other are likelier to be one name.
    likely = [gap for gap in gaps if company[gap.left] != company[gap.right]]
    sure = paths + [
        gap for gap in likely if min(len(company[gap.left]), len(company[gap.right])) > 1
    ]
    # Where every cell has two parts, as in 售后|退货, they may as well be the halves of a name.
    if task is None and not paths and not other_names and len(gaps) == len(rows):
        sure = sure if len({gap.cell for gap in gaps}) < len(rows) else []
    if sure or (task == "multi" and gaps):
        used = sure + [gap for gap in likely if {gap.left, gap.right} & alone] or likely or gaps
        spellings = {gap.mark for gap in used}
        split = {gap.cell for gap in gaps if gap.mark in spellings} | {gap.cell for gap in likely}
        return _marks_of(used), [
            x for x in rows.keys() - split if _AT_USUAL.search(x.strip("".join(USUAL)))
        ]
    if likely and task is None:
        raise _unclear(min((gap.cell for gap in likely), key=rows.__getitem__), rows, source)
    return _unusual_separator(rows, alone, source), []


def _unusual_separator(rows: Mapping[str, int], alone: set[str], source: Source) -> str:
    for marks in _UNUSUAL:
        syntax = LabelSyntax(tuple(marks))
        for cell in (cell for cell in rows if any(mark in cell for mark in marks)):
            parts = set(map(label_key, syntax.split(cell)))
            if len(parts) > 1 and source.known_task == "multi" and parts & alone:
                return marks
            # Between English words a space is part of one label, as in "sports news".
            is_words = " " in marks and cell.isascii() and not cell.replace(" ", "").isdigit()
            if len(parts) > 1 and parts <= alone and not is_words:
                raise _unclear(cell, rows, source)
    return ""


def _marks_of(gaps: Iterable[_Gap]) -> str:
    """The commonest first, and then their other spellings."""
    marks = [mark for mark, _ in Counter(gap.mark[0] for gap in gaps).most_common()]
    return "".join(dict.fromkeys([*marks, *"".join(x for x in USUAL if set(x) & set(marks))]))


def _unclear(cell: str, rows: Mapping[str, int], source: Source) -> DataError:
    return DataError(
        f"In row {rows[cell]} of {source.name}, '{cell[:80]}' could be several labels or the name "
        "of one class. Say which with --task multi or --task single."
    )
