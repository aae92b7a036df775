"""Telling `物流,投诉`, which is two labels, from `Arts, Culture`, which is one.

The evidence is in the other cells: the parts of a list of labels turn up elsewhere too.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

from textcnn.data.label_cells import Written
from textcnn.data.table import Source, cell_text
from textcnn.errors import DataError
from textcnn.labels.names import label_key
from textcnn.labels.tree import LEVEL, deepest

USUAL = (",，", ";；", "|｜┋", "、", "\n")  # each in its spellings
_UNUSUAL = ("/／", "+＋", "&", "#", " \u3000")  # Names hold these too often to split unasked.
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_AT_USUAL = re.compile(f"([{''.join(USUAL)}]+ ?)")
_FASTTEXT_MARK = "__label__"
_ONLY_PUNCTUATION = re.compile(r"&#?\w+;|[$€£¥￥]\d{1,3}(,\d{3})+")  # as in &amp; and $1,000
_LONGEST_RUN = 8  # of parts that together may be one known name


@dataclass(frozen=True)
class LabelSyntax:
    """How one file writes several labels in a cell."""

    separators: tuple[str, ...] = ()
    whole: frozenset[str] = frozenset()  # the keys of names that are never split
    has_bare_lists: bool = False  # as in [a, b], or PostgreSQL's {a,b}
    has_marks: bool = False  # as in __label__a __label__b

    @classmethod
    def knowing(
        cls, names: Iterable[str], separators: Iterable[str] = "".join(USUAL)
    ) -> "LabelSyntax":
        return cls(tuple(separators), frozenset(map(label_key, names)), has_marks=True)

    def names(self, written: Written) -> tuple[str, ...] | None:
        """None if the row is not labelled, and () if it says that no label applies."""
        if not written.cells:
            return () if written.is_list else None
        parts = (
            written.cells
            if written.is_list
            else [x for cell in written.cells for x in self.split(cell)]
        )
        return deepest(LEVEL.join([*written.above, part]) for part in parts)

    def split(self, cell: str) -> list[str]:
        if label_key(cell) in self.whole:
            return [cell]
        if self.has_marks and cell.lstrip().startswith(_FASTTEXT_MARK):
            return [part.strip().rstrip(",，;|").strip() for part in cell.split(_FASTTEXT_MARK)[1:]]
        if (listed := _listed(cell, self.has_bare_lists)) is not None:
            return listed
        if not self.separators:
            return [cell]
        # Parts and separators alternate. One # parts labels, and two part the levels of a path.
        marks = ("(?<!#)#(?!#)" if mark == "#" else re.escape(mark) for mark in self.separators)
        pieces, names = re.split(f"({'|'.join(marks)})", cell), []
        if len(pieces) == 1:
            return pieces
        while pieces:
            runs = range(min(len(pieces), 2 * _LONGEST_RUN - 1), 1, -2)
            size = next((n for n in runs if label_key("".join(pieces[:n])) in self.whole), 1)
            names.append("".join(pieces[:size]).strip())
            del pieces[: size + 1]
        return list(filter(None, names)) or [cell]

    def joined(self, names: Collection[str]) -> str:
        """A cell that reads back as `names`."""
        plain = self.separators[0].join(names) if self.separators else "".join(names)
        if (
            names
            and not self.has_bare_lists
            and (len(names) == 1 or self.split(plain) == list(names))
        ):
            return plain
        return json.dumps(list(names), ensure_ascii=False)


def _listed(cell: str, bare: bool) -> list[str] | None:
    """The items of a list that a script wrote into a cell, as JSON or as Python prints it."""
    cell = cell.strip()
    if cell[:1] + cell[-1:] not in ("[]", "()", "{}"):
        return None
    inside = cell[1:-1]
    if inside.strip() and not _QUOTED.sub("", inside).strip(", \n"):
        with suppress(ValueError):
            return list(map(cell_text, json.loads(f"[{inside}]")))
        return [single or double for single, double in _QUOTED.findall(inside) if single or double]
    if (cell[0] != "(" and bare) or (cell[0] == "[" and not inside.strip()):
        gaps = " " if re.fullmatch(r"[\d ]*", inside) else "[,，]"  # NumPy prints no commas.
        return [part.strip().strip('"') for part in re.split(gaps, inside) if part.strip()]
    return None


def syntax_of(first_rows: Mapping[Written, int], source: Source) -> LabelSyntax:
    """`first_rows` has each different way in which a row is labelled, with a row that has it."""
    rows = {
        cell: row
        for written, row in reversed(list(first_rows.items()))
        for cell in (*written.cells, *written.above)
        if not written.is_list
    }
    is_bracketed = all(re.fullmatch(r"\s*(\[.*\]|\{.*\})\s*", cell) for cell in rows)
    known = source.model.label_space.names if source.model else ()
    whole = frozenset(map(label_key, known))
    # [1] or __label__a is a name like any other, unless some cell lists several, or none.
    lists_several = any(re.search(r"[,，]|\d \d|\[\s*\]", cell) for cell in rows)
    bare = is_bracketed and source.task != "single" and (lists_several or _are_numbers(known))
    if any(cell.count(_FASTTEXT_MARK) > (not known) for cell in rows):
        return LabelSyntax((), whole, has_marks=True)
    if source.label_separator:
        stated = {"\\t": "\t", "\\n": "\n"}.get(source.label_separator, source.label_separator)
        return LabelSyntax(
            tuple(next((x for x in USUAL if stated in list(x)), [stated])), whole, bare
        )
    plain = {
        x: row for x, row in rows.items() if _listed(x, bare) is None and label_key(x) not in whole
    }
    listed = [x for written in first_rows if written.is_list for x in written.cells]
    task = source.task or (source.model.label_space.task_name if source.model else None)
    separators, names = _separators(plain, [*known, *listed], task, source)
    return LabelSyntax(tuple(separators), whole | set(map(label_key, names)), bare)


def _are_numbers(names: Collection[str]) -> bool:
    return bool(names) and all(map(str.isdecimal, names))


class _Gap(NamedTuple):
    """A usual separator in a cell, with the keys of the parts on both sides of it."""

    cell: str
    left: str
    mark: str  # with any space after it
    right: str


def _separators(
    rows: Mapping[str, int], other_names: list[str], task: str | None, source: Source
) -> tuple[str, list[str]]:
    """The separators in use, and the cells that hold one and yet are a single name."""
    gaps, company = list[_Gap](), defaultdict[str, set[frozenset[str]]](set)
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
    return _unusual_separator(rows, alone, task, source), []


def _unusual_separator(
    rows: Mapping[str, int], alone: set[str], task: str | None, source: Source
) -> str:
    for marks in _UNUSUAL:
        syntax = LabelSyntax(tuple(marks))
        for cell in (cell for cell in rows if any(mark in cell for mark in marks)):
            parts = set(map(label_key, syntax.split(cell)))
            if len(parts) > 1 and task == "multi" and parts & alone:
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
