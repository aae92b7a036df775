"""What a person should look at, or fix, before training."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from textcnn.base.arrays import Hashes1d
from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.data.dataset import Dataset, list_rows
from textcnn.data.plan import PlanOptions, as_typed
from textcnn.labels.names import NO_LABEL, names_of, written
from textcnn.text.characters import SHAPE_NAMES
from textcnn.text.codes import recurring_numbers, tokenizer_sparing
from textcnn.text.fields import readable
from textcnn.text.likeness import exact_groups, near_groups
from textcnn.text.scripts import SCRIPTS, main_scripts
from textcnn.text.tokenizer import Tokenizer, owners

RARE_ROWS = 10
_FEW_A_CLASS = 30
_WORTH_A_TEACHER = 100  # rows without a label
_SHAPES = {"phone": "a phone number", "id": "an ID number", "email": "an e-mail address"}


@dataclass(frozen=True)
class RowGroup:
    text: str  # the first row's, with phone numbers, ID numbers and e-mail addresses masked
    rows: list[int]
    labels: dict[str, int]


@dataclass(frozen=True)
class Suspect:
    """A row whose label is disputed by models that never saw the row."""

    row: int
    text: str
    label: str
    suggested: str
    score: float  # the suggestion's probability less the given label's


@dataclass(frozen=True, repr=False)
class Audit(Displayable):
    """What `textcnn audit` finds. Rows are given by their numbers."""

    rows: int
    task: str
    labels: dict[str, int]  # A row counts once for each label that it has.
    columns: dict[str, str]
    plan: PlanOptions  # how the rows were read
    rare_classes: dict[str, list[int]]
    merged_labels: dict[str, list[str]]
    rows_without_text: list[int]
    rows_without_label: list[int]
    duplicates: list[RowGroup]
    near_duplicates: list[RowGroup]
    conflicts: list[RowGroup]
    lengths: dict[str, int]  # in characters
    longest_row: int
    scripts: dict[str, int]
    personal_data: dict[str, list[int]]
    recurring_numbers: list[list[int]]  # the rows of each masked number that may be a code
    suspects: list[Suspect] | None = None  # most doubtful first; None unless asked for

    def __repr__(self) -> str:
        return f"<Audit: {self.summary()[0]}>"

    def as_dict(self) -> dict[str, Any]:
        """What `textcnn audit --json` prints."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def blocks(self, top: int = 10) -> list[Block]:
        """`top` is how many of each kind of finding to list."""
        rare = {name: f"rare: {list_rows(rows)}" for name, rows in self.rare_classes.items()}
        sizes = [(x, n, percent(n / self.rows), rare.get(x, "")) for x, n in self.labels.items()]
        lengths = ", ".join(f"{name} {size:,}" for name, size in self.lengths.items())
        blocks: list[Block] = [
            Line(self.summary()[0], "heading"),
            *([Grid(["class", "rows", "share", ""], sizes, [1, 2])] if sizes else []),
            Line(f"Read as with {as_typed(self.plan)}"),
            Line(f"Characters: {lengths} (row {self.longest_row})."),
            Line(f"Scripts: {', '.join(f'{name} {n:,}' for name, n in self.scripts.items())}."),
        ]
        listed = {
            "No text, so left out": self.rows_without_text,
            "No label, so left out unless a teacher labels them": self.rows_without_label,
        } | {
            f"Rows that seem to hold {_SHAPES[kind]}, which stays out of the model": rows
            for kind, rows in self.personal_data.items()
        }
        blocks += [Line(f"{x}: {len(n):,} ({list_rows(n, top)}).") for x, n in listed.items() if n]
        blocks += map(Line, [*self._advice_on_codes(), *self._advice_on_teacher()])
        for groups, heading in (
            (self.conflicts, "text(s) are labelled in more than one way. Choose one for each:"),
            (self.duplicates, "text(s) are repeated. Copies stay on one side of a split:"),
            (self.near_duplicates, "group(s) of near-duplicates. They stay on one side too:"),
        ):
            if groups:
                shown = [
                    (
                        len(group.rows),
                        list_rows(group.rows, 4),
                        ", ".join(group.labels),
                        group.text[:50],
                    )
                    for group in groups[:top]
                ]
                blocks.append(Line(f"{len(groups):,} {heading}", "heading"))
                blocks.append(Grid(["count", "where", "labels", "text"], shown))
        if self.suspects is not None:
            heading = (
                f"{len(self.suspects):,} labels are disputed by models that never saw the row:"
            )
            disputed = [
                (one.row, one.label, one.suggested, f"{one.score:.2f}", one.text[:60])
                for one in self.suspects[:top]
            ]
            blocks.append(Line(heading, "heading"))
            blocks.append(Grid(["row", "label", "suggested", "doubt", "text"], disputed))
        return blocks

    def summary(self, *, has_teacher: bool = False) -> list[str]:
        """The short form: one line for the data, and one for each kind of finding."""
        counts = list(self.labels.values())
        classes = counts and f"in {len(counts)} classes of {min(counts):,} to {max(counts):,} rows"
        lines = [f"{self.rows:,} rows {classes or 'without labels'}."]
        if self.rare_classes:
            names = ", ".join(list(self.rare_classes)[:8])
            lines.append(
                f"{len(self.rare_classes)} class(es) have under {RARE_ROWS} rows: {names}."
            )
        for groups, finding in (
            (self.conflicts, "text(s) are labelled in more than one way"),
            (self.duplicates, "text(s) are repeated"),
            (self.near_duplicates, "group(s) of near-duplicates"),
        ):
            if groups:
                lines.append(f"{len(groups):,} {finding}, such as {list_rows(groups[0].rows, 4)}.")
        if personal := sorted({row for rows in self.personal_data.values() for row in rows}):
            lines.append(
                f"{len(personal):,} row(s) hold what looks like a phone number, an ID or an e-mail "
                f"address, which stays out of the model: {list_rows(personal, 4)}."
            )
        return lines + ([] if has_teacher else self._advice_on_teacher()) + self._advice_on_codes()

    def _advice_on_teacher(self) -> list[str]:
        if not self.labels:
            return ["With a table of the classes' names, `train --classes FILE` needs no labels."]
        unlabelled = len(self.rows_without_label)
        if unlabelled >= max(self.rows, _WORTH_A_TEACHER):
            return [
                f"{unlabelled:,} rows have no label. `train --teacher auto` learns from those too, "
                "which usually helps a lot."
            ]
        if self.rows < _FEW_A_CLASS * len(self.labels):
            return [
                "These are few labels. If you have more texts, add `--unlabelled FILE` to train."
            ]
        return []

    def _advice_on_codes(self) -> list[str]:
        if not self.recurring_numbers:
            return []
        first_rows = [rows[0] for rows in self.recurring_numbers]
        return [
            f"{len(first_rows):,} long number(s) keep recurring, first in {list_rows(first_rows)}. "
            "They are masked, since they may be people's. If they are codes that the model should "
            "read, list them in train.codes."
        ]


def audit(data: Dataset, codes: Iterable[str] = ()) -> Audit:
    """`codes` are those of `train.codes`."""
    tokenizer = tokenizer_sparing(codes)
    scan = tokenizer.scan(data.texts)
    exact = exact_groups(scan)
    repeated = _shared(exact)
    similar = [group for group in _shared(near_groups(scan)) if len(set(exact[group])) > 1]
    duplicates = [_describe(data, group, tokenizer) for group in repeated]
    counts = dict(data.counts.most_common())
    rare: dict[str, list[int]] = defaultdict(list)
    for label, row in zip(data.labels, data.rows, strict=True):
        for name in names_of(label):
            if counts[name] < RARE_ROWS:
                rare[name].append(row)
    lengths = np.array([len(text.strip()) for text in data.texts])
    quantiles = np.quantile(lengths, [0, 0.5, 0.95, 1]).round().astype(int).tolist()
    text_of = owners(scan.offsets)
    personal = {
        name.strip("<>"): [data.rows[i] for i in np.unique(text_of[scan.kinds == kind])]
        for kind, name in SHAPE_NAMES.items()
    }
    return Audit(
        rows=len(data),
        task=data.task,
        labels=counts,
        columns={role: ", ".join(x) for role, x in data.plan.roles.items()} if data.plan else {},
        plan=data.plan.options() if data.plan else {},
        rare_classes=dict(rare),
        merged_labels=data.merged_labels,
        rows_without_text=data.without_text,
        rows_without_label=data.without_label,
        duplicates=duplicates,
        near_duplicates=[_describe(data, group, tokenizer) for group in similar],
        conflicts=[group for group in duplicates if len(group.labels) > 1],
        lengths=dict(zip(("shortest", "median", "p95", "longest"), quantiles, strict=True)),
        longest_row=data.rows[lengths.argmax()],
        scripts=dict(Counter(SCRIPTS[i] for i in main_scripts(scan)).most_common()),
        personal_data={name: rows for name, rows in personal.items() if rows},
        recurring_numbers=[
            [data.rows[at] for at in places] for places in recurring_numbers(data.texts, tokenizer)
        ],
    )


def _shared(keys: Hashes1d) -> list[list[int]]:
    """The positions that share a key, largest group first."""
    groups = defaultdict(list)
    for position, key in enumerate(keys.tolist()):
        groups[key].append(position)
    return sorted((group for group in groups.values() if len(group) > 1), key=len, reverse=True)


def _describe(data: Dataset, group: list[int], tokenizer: Tokenizer) -> RowGroup:
    text = readable(tokenizer.mask(data.texts[group[0]].strip(), 200))
    labels = Counter(written(data.labels[i]) or NO_LABEL for i in group if data.labels[i] != "")
    return RowGroup(text, [data.rows[i] for i in group], dict(labels.most_common()))
