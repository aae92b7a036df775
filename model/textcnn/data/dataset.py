"""Labelled rows in memory, with an account of every row that was left out."""

import dataclasses
import hashlib
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from textcnn.base import limits
from textcnn.base.arrays import Floats1d, Ints1d
from textcnn.base.files import write_text
from textcnn.data.dates import read_times
from textcnn.data.label_cells import several_labels
from textcnn.data.reader import OpenTable, open_table
from textcnn.data.table import Source
from textcnn.errors import DataError
from textcnn.labels.names import distinct_labels, label_key
from textcnn.labels.space import LabelSpace

_BETWEEN_LABELS = re.compile(r"""[,;|、#/+\[\]'"]+""")


@dataclass(frozen=True)
class Dataset:
    texts: list[str]
    labels: list[str]
    rows: list[int]  # as the user's spreadsheet numbers them
    times: Floats1d | None = None  # seconds since 1970
    name: str = "the data"
    columns: dict[str, str] = field(default_factory=dict)  # role: the column that was taken
    without_text: list[int] = field(default_factory=list)
    without_label: list[int] = field(default_factory=list)
    merged_labels: dict[str, list[str]] = field(default_factory=dict)  # label: other spellings
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, texts: Iterable[str], labels: Iterable[str]) -> "Dataset":
        texts = list(texts)
        return cls(texts, list(labels), list(range(1, len(texts) + 1)))

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def classes(self) -> list[str]:
        """Numbers in their order, then names in theirs."""
        names = set(self.labels)
        return sorted(names, key=lambda name: (int(name) if name.isdecimal() else 1e99, name))

    def take(self, chosen: Ints1d) -> "Dataset":
        return dataclasses.replace(
            self,
            texts=[self.texts[i] for i in chosen],
            labels=[self.labels[i] for i in chosen],
            rows=[self.rows[i] for i in chosen],
            times=None if self.times is None else self.times[chosen],
        )

    def as_json_lines(self) -> str:
        pairs = zip(self.texts, self.labels, strict=True)
        lines = (json.dumps({"text": t, "label": label}, ensure_ascii=False) for t, label in pairs)
        return "".join(line + "\n" for line in lines)

    def fingerprint(self) -> str:
        """A hash of the rows, whatever form of file they came from."""
        return hashlib.sha256(self.as_json_lines().encode("utf-8", "backslashreplace")).hexdigest()

    def save(self, path: Path) -> None:
        write_text(path, self.as_json_lines())


def read_dataset(
    source: Source, *, known_labels: Sequence[str] = (), checked: bool = False
) -> Dataset:
    """Read labelled rows. A label that is one of `known_labels` to a person takes that spelling.

    `checked` is for one side of a split, where a row or so for each class is no sign of ids.
    """
    with open_table(source, need_label=True) as opened:
        return dataset_of(opened, known_labels, checked=checked)


def dataset_of(opened: OpenTable, known_labels: Sequence[str], *, checked: bool = False) -> Dataset:
    source = opened.source
    texts, labels, rows, times, without_text, without_label = [], [], [], [], [], []
    first_rows: dict[str, int] = {}
    for row in opened.table.rows:
        text = opened.text_of(row)
        label = opened.label_of(row)
        if not any(map(_is_visible, text)):
            without_text.append(row.number)
        elif not any(map(_is_visible, label)):
            without_label.append(row.number)
        else:
            texts.append(text)
            labels.append(label)
            rows.append(row.number)
            times.append(None if opened.time is None else row.cells[opened.time])
            first_rows.setdefault(label, row.number)
            if len(first_rows) > 4 * limits.CLASSES or len(rows) > limits.LABELLED_ROWS:
                break
    column = f"Column '{opened.choice['label']}' of {source.name}"
    if len(rows) > limits.LABELLED_ROWS:
        raise DataError(f"{source.name} is past the limit of {limits.LABELLED_ROWS:,} rows.")
    if not rows:
        raise DataError(f"No row has both a text and a label. {opened.notes[0]}")
    spelling, merged = _merge(Counter(labels), known_labels)
    labels = [spelling[label].strip() for label in labels]
    _check_classes(Counter(labels), column, labels if checked else known_labels)
    _check_single_labels(first_rows, source.name)
    notes = opened.notes + [
        f"Merged the labels {', '.join(map(repr, others))} into '{label}'."
        for label, others in merged.items()
    ]
    for cause, skipped in (("text", without_text), ("label", without_label)):
        if skipped:
            notes.append(
                f"{len(skipped)} row(s) have no {cause} and are left out: {list_rows(skipped)}."
            )
    parsed = None if opened.time is None else read_times(times, rows, source.name)
    if parsed is not None and (undated := [rows[at] for at in np.flatnonzero(np.isinf(parsed))]):
        notes.append(
            f"{len(undated)} row(s) have no time, and count as oldest: {list_rows(undated)}."
        )
    return Dataset(
        texts, labels, rows, parsed, source.name, opened.choice,
        without_text, without_label, merged, notes,
    )  # fmt: skip


def list_rows(rows: Sequence[int], most: int = 8) -> str:
    word = "row " if len(rows) == 1 else "rows "
    return word + ", ".join(map(str, rows[:most])) + (", ..." if len(rows) > most else "")


def _is_visible(char: str) -> bool:
    return not char.isspace() and unicodedata.category(char) not in ("Cc", "Cf", "Mn")


def _merge(
    counts: Counter[str], known: Sequence[str]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Give each spelling the commonest one that differs from it only in spaces, width or case."""
    groups: dict[str, list[str]] = defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        groups[label_key(label)].append(label)
    preferred = {label_key(label): label for label in known}
    spelling, merged = dict[str, str](), {}
    for key, group in groups.items():
        chosen = preferred.get(key, group[0].strip())
        spelling |= dict.fromkeys(group, chosen)
        if others := [label for label in group if label != chosen]:
            merged[chosen] = others
    return spelling, merged


def _check_classes(counts: Counter[str], column: str, known: Sequence[str]) -> None:
    remedy = "Choose the column of classes with --label."
    if len(counts) > limits.CLASSES:
        raise DataError(
            f"{column} has more different labels than the limit of {limits.CLASSES:,} classes, "
            f"as ids or free text would. {remedy}"
        )
    lone = sum(counts[label] == 1 for label in counts.keys() - known)
    if lone >= 10 and lone > 0.6 * counts.total():
        raise DataError(
            f"{column} has {len(counts)} different labels in {counts.total()} rows, so it holds "
            f"ids or free text, not classes. {remedy}"
        )


def _check_single_labels(first_rows: dict[str, int], name: str) -> None:
    """Refuse `a,b` where `a` and `b` are labels of their own, and `['a', 'b']` in any case."""
    keys = {label_key(label) for label in first_rows}
    for label, row in first_rows.items():
        key = label_key(label)
        # Between English words a space is part of one label, as in "sports news".
        words = [label] if label.isascii() else label.split()
        parts = {part for word in words for part in _BETWEEN_LABELS.split(label_key(word))} - {""}
        if len(parts) > 1 and (parts <= keys or key.startswith(("['", '["'))):
            raise several_labels(row, name, label)


def check_labels_fit(data: Dataset, labels: LabelSpace) -> None:
    """Refuse rows that share no class with a model: the wrong column was taken for the label."""
    if len(labels.lacking(data.classes)) == len(distinct_labels(data.classes)):
        raise DataError(
            f"No label of {data.name} ({', '.join(data.classes[:5])}) is a class of the model "
            f"({', '.join(labels.names[:10])}). Choose another column with --label."
        )
