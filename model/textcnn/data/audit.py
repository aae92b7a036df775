"""What a person should look at, or fix, before training."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from textcnn.arrays import Hashes
from textcnn.data.dataset import Dataset, list_rows
from textcnn.data.groups import exact_groups, near_groups
from textcnn.text.codes import tokenizer_for
from textcnn.text.scripts import SCRIPTS, main_scripts
from textcnn.text.shapes import SHAPE_NAMES
from textcnn.text.tokenizer import Tokenizer, owners

RARE_ROWS = 10


@dataclass(frozen=True)
class RowGroup:
    text: str  # the first row's, with phone numbers, ID numbers and e-mail addresses masked
    rows: list[int]
    labels: dict[str, int]


@dataclass(frozen=True)
class Audit:
    rows: int
    labels: dict[str, int]
    columns: dict[str, str]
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

    def summary(self) -> list[str]:
        """The short form: one line for the data, and one for each kind of finding."""
        counts = list(self.labels.values())
        lines = [
            f"{self.rows:,} rows in {len(counts)} classes of {min(counts):,} to {max(counts):,} "
            "rows."
        ]
        if self.rare_classes:
            names = ", ".join(list(self.rare_classes)[:8])
            lines.append(
                f"{len(self.rare_classes)} class(es) have under {RARE_ROWS} rows: {names}."
            )
        for groups, finding in (
            (self.conflicts, "text(s) have more than one label"),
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
        return lines


def audit(data: Dataset) -> Audit:
    tokenizer = tokenizer_for(data.texts)
    found = tokenizer.scan(data.texts)
    exact = exact_groups(found)
    repeated = _shared(exact)
    similar = [group for group in _shared(near_groups(found)) if len(set(exact[group])) > 1]
    duplicates = [_describe(data, group, tokenizer) for group in repeated]
    counts = dict(Counter(data.labels).most_common())
    rare: dict[str, list[int]] = defaultdict(list)
    for label, row in zip(data.labels, data.rows, strict=True):
        if counts[label] < RARE_ROWS:
            rare[label].append(row)
    lengths = np.array([len(text.strip()) for text in data.texts])
    quantiles = np.quantile(lengths, [0, 0.5, 0.95, 1]).round().astype(int).tolist()
    text_of = owners(found.offsets)
    personal = {
        name.strip("<>"): [data.rows[i] for i in np.unique(text_of[found.kinds == kind])]
        for kind, name in SHAPE_NAMES.items()
    }
    return Audit(
        rows=len(data),
        labels=counts,
        columns=data.columns,
        rare_classes=dict(rare),
        merged_labels=data.merged_labels,
        rows_without_text=data.without_text,
        rows_without_label=data.without_label,
        duplicates=duplicates,
        near_duplicates=[_describe(data, group, tokenizer) for group in similar],
        conflicts=[group for group in duplicates if len(group.labels) > 1],
        lengths=dict(zip(("shortest", "median", "p95", "longest"), quantiles, strict=True)),
        longest_row=data.rows[lengths.argmax()],
        scripts=dict(Counter(SCRIPTS[i] for i in main_scripts(found)).most_common()),
        personal_data={name: rows for name, rows in personal.items() if rows},
    )


def _shared(keys: Hashes) -> list[list[int]]:
    """The positions that share a key, largest group first."""
    groups = defaultdict(list)
    for position, key in enumerate(keys.tolist()):
        groups[key].append(position)
    return sorted((group for group in groups.values() if len(group) > 1), key=len, reverse=True)


def _describe(data: Dataset, group: list[int], tokenizer: Tokenizer) -> RowGroup:
    text = tokenizer.mask(data.texts[group[0]].strip(), 200)
    labels = Counter(data.labels[i] for i in group)
    return RowGroup(text, [data.rows[i] for i in group], dict(labels.most_common()))
