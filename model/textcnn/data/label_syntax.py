"""How one file writes several labels in a cell: splitting such a cell, and writing one."""

import json
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

from textcnn.data.label_cells import LabelCells
from textcnn.data.table import cell_text
from textcnn.labels.names import label_key
from textcnn.labels.tree import LEVEL, deepest

USUAL = (",，", ";；", "|｜┋", "、", "\n")  # each in its spellings
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
FASTTEXT_MARK = "__label__"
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

    def names(self, written: LabelCells) -> tuple[str, ...] | None:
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
        if self.has_marks and cell.lstrip().startswith(FASTTEXT_MARK):
            return [part.strip().rstrip(",，;|").strip() for part in cell.split(FASTTEXT_MARK)[1:]]
        if (listed := listed_in(cell, self.has_bare_lists)) is not None:
            return listed
        if not self.separators:
            return [cell]
        # Parts and separators alternate. One # parts labels, and two part the levels of a path.
        marks = ("(?<!#)#(?!#)" if mark == "#" else re.escape(mark) for mark in self.separators)
        pieces = re.split(f"({'|'.join(marks)})", cell)
        names = []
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


def listed_in(cell: str, bare: bool) -> list[str] | None:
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
