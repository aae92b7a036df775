"""Labelled rows in memory, with an account of every row that was left out."""

import dataclasses
import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from textcnn.base import limits
from textcnn.base.arrays import Bools2d, Floats1d, Ints1d
from textcnn.base.files import write_text
from textcnn.data.dates import read_times
from textcnn.data.origins import (
    LABELLED_BY,
    PICKED_FOR,
    SAMPLING_WEIGHT,
    TIMES_SAMPLED,
    LabelOrigin,
)
from textcnn.data.plan import ReadPlan
from textcnn.data.reader import OpenTable, open_table
from textcnn.data.source import Source
from textcnn.data.table import is_visible
from textcnn.errors import DataError
from textcnn.labels.names import Label, distinct_labels, means_no_label, names_of
from textcnn.labels.space import LabelSpace
from textcnn.text.fields import split_fields


@dataclass(frozen=True)
class Dataset:
    texts: list[str]
    labels: list[Label]
    rows: list[int]  # as the user's spreadsheet numbers them
    times: Floats1d | None = None  # seconds since 1970
    name: str = "the data"
    plan: ReadPlan | None = None  # how the rows were read
    without_text: list[int] = field(default_factory=list)
    without_label: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    task: str = "single"  # Then a label is a name. With `multi`, it is a tuple of names.
    fields: tuple[str, ...] = ()  # the names of the text columns, if there are several
    text_column: str | None = None  # if its name alone would not have made it the text
    out_of_scope: str | None = None  # the label that means none of the classes, if one was named
    marks: Ints1d | None = None  # each row's `LabelOrigin`, if the file says anything of them
    holds_model_answers: bool = False  # whether the label column is one of predictions
    weights: Floats1d | None = None  # how much of the traffic each draw of a row stands for
    copies: Floats1d | None = None  # how often each row was drawn
    pool: Sequence[str] = ()  # the texts that have no label, for a teacher to label
    kept_out: Sequence[str] = ()  # texts that will test the model, and so may not join a pool

    @classmethod
    def of(
        cls, texts: Iterable[str], labels: Iterable[Label], fields: Sequence[str] = ()
    ) -> "Dataset":
        texts = list(texts)
        labels = list(labels)
        task = "multi" if labels and isinstance(labels[0], tuple) else "single"
        return cls(texts, labels, list(range(1, len(texts) + 1)), task=task, fields=tuple(fields))

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def merged_labels(self) -> dict[str, list[str]]:
        """For each class that has other spellings, those."""
        return self.plan.labels.merged if self.plan else {}

    @property
    def origins(self) -> Ints1d:
        """Each row's `LabelOrigin`."""
        return np.zeros(len(self), np.int8) if self.marks is None else self.marks

    @property
    def is_traffic(self) -> bool:
        """Whether every row was drawn from the traffic at random."""
        return bool((self.origins == LabelOrigin.RANDOM).all())

    @property
    def sampling_weights(self) -> Floats1d:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def times_sampled(self) -> Floats1d:
        return np.ones(len(self)) if self.copies is None else self.copies

    @property
    def classes(self) -> list[str]:
        """Numbers in their order, then names in theirs."""
        names = {name for label in set(self.labels) for name in names_of(label)}
        return sorted(names, key=lambda name: (int(name) if name.isdecimal() else 1e99, name))

    @property
    def label_space(self) -> LabelSpace:
        classes = tuple(self.classes)
        named = (name for name in classes if name == self.out_of_scope or means_no_label(name))
        return LabelSpace(classes, self.task, () in self.labels, out_of_scope=next(named, None))

    @property
    def counts(self) -> Counter[str]:
        """How many rows have each class."""
        return Counter(name for label in self.labels for name in names_of(label))

    def members(self) -> Bools2d:
        """For each row and each of `classes`, whether the row has it."""
        labels = self.label_space
        return labels.matrix(labels.numbers(self.labels))

    def take(self, chosen: Ints1d) -> "Dataset":
        return dataclasses.replace(
            self,
            texts=[self.texts[i] for i in chosen],
            labels=[self.labels[i] for i in chosen],
            rows=[self.rows[i] for i in chosen],
            times=None if self.times is None else self.times[chosen],
            marks=None if self.marks is None else self.marks[chosen],
            weights=None if self.weights is None else self.weights[chosen],
            copies=None if self.copies is None else self.copies[chosen],
        )

    def followed_by(self, other: "Dataset") -> "Dataset":
        """Where only one of the two has times, the other's rows have none."""
        both = self, other
        times = [np.full(len(x), -np.inf) if x.times is None else x.times for x in both]
        marks = np.concatenate([x.origins for x in both])
        return dataclasses.replace(
            self,
            texts=self.texts + other.texts,
            labels=self.labels + other.labels,
            rows=self.rows + other.rows,
            times=None if self.times is None and other.times is None else np.concatenate(times),
            marks=marks if marks.any() else None,
            weights=np.append(self.sampling_weights, other.sampling_weights),
            copies=np.append(self.times_sampled, other.times_sampled),
        )

    def records(self) -> Iterator[dict[str, Label]]:
        """Each row's text, or its fields, and then its label."""
        names = self.fields or ("text",)
        for text, label in zip(self.texts, self.labels, strict=True):
            yield dict(zip(names, split_fields(text, len(names)), strict=True), label=label)

    def as_json_lines(self) -> str:
        return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in self.records())

    def fingerprint(self) -> str:
        """A hash of the rows, whatever form of file they came from."""
        return hashlib.sha256(self.as_json_lines().encode("utf-8", "backslashreplace")).hexdigest()

    def save(self, path: Path) -> None:
        write_text(path, self.as_json_lines())


def read_dataset(source: Source, *, checked: bool = False) -> Dataset:
    """Read labelled rows.

    `checked` is for a few chosen rows, where a row or so for each class is no sign of ids.
    """
    with open_table(source, need_label=True) as opened:
        return dataset_of(opened, checked=checked)


def dataset_of(opened: OpenTable, *, checked: bool = False, as_pool: bool = False) -> Dataset:
    """If the plan has no label column, each row gets the empty label.

    With `as_pool` such rows are the pool instead, and no row need have a label.
    """
    plan = opened.plan
    name = opened.source.name
    own_columns = {"label", "time", PICKED_FOR, LABELLED_BY, SAMPLING_WEIGHT, TIMES_SAMPLED}
    if reserved := own_columns & set(opened.fields):
        raise DataError(f"A text column of {name} is called '{reserved.pop()}'. Rename it.")
    data = Dataset([], [], [], name=name, plan=plan, task=plan.labels.task, fields=opened.fields)
    dates = []
    origins = []
    sampling = []
    pool = []
    is_labelled = bool(plan.labels.columns.places)
    no_label = None if as_pool else ""
    for row in opened.table.rows:
        if not is_visible(text := opened.text_of(row)):
            data.without_text.append(row.number)
        elif (label := opened.label_of(row) if is_labelled else no_label) is None:
            data.without_label.append(row.number)
            pool.append(text)
        else:
            data.texts.append(text)
            data.labels.append(label)
            data.rows.append(row.number)
            origins.append(opened.origin_of(row))
            sampling.append(opened.origin_columns.read_sampling(row, name))
            dates.append(None if plan.time is None else row.cells[plan.time])
        if len(data) + len(data.without_label) > limits.LABELLED_ROWS:
            raise DataError(f"{name} is past the limit of {limits.LABELLED_ROWS:,} rows.")
    if not ((plan.labels.classes if is_labelled else data.texts) or (as_pool and pool)):
        raise DataError(f"No row has both a text and a label. {opened.notes[0]}")
    column = f"Column '{', '.join(plan.labels.columns.names)}' of {name}"
    _check_classes(data.counts, column, data.classes if checked else opened.source.classes)
    notes = opened.notes
    times = None if plan.time is None or not dates else read_times(dates, data.rows, name)
    if times is not None and _has_too_few_times(times):
        notes.append("Too few rows have a time, so the rows are not split by time.")
        times = None
    weights, copies = np.reshape(sampling, (-1, 2)).T
    marks = np.array(origins, np.int8) if any(origins) else None
    data = dataclasses.replace(
        data,
        times=times,
        marks=marks,
        holds_model_answers=opened.origin_columns.holds_model_answers,
        weights=weights,
        copies=copies,
        text_column=opened.chosen_text_column,
        pool=pool,
        out_of_scope=opened.source.out_of_scope_class,
    )
    if (
        (stated := opened.source.out_of_scope)
        and is_labelled
        and data.out_of_scope not in data.counts
    ):
        notes.append(f"No row has the label '{stated}', which --out-of-scope names.")
    return dataclasses.replace(data, notes=[*notes, *_notes_on(data)])


def _has_too_few_times(times: Floats1d) -> bool:
    dated = times[np.isfinite(times)]
    return len(dated) < len(times) and (len(dated) < len(times) / 5 or len(np.unique(dated)) < 2)


def _notes_on(data: Dataset) -> Iterator[str]:
    if data.task == "multi" and len(data):
        several = sum(len(label) > 1 for label in data.labels)
        none = data.labels.count(())
        yield f"The task is multi: {several:,} row(s) have several labels, and {none:,} have none."
        if not several and not none:
            yield "If a cell holds several labels, say what parts them with --label-separator."
    if data.classes and (tree := data.label_space.tree):
        yield f"The labels are a tree of {tree.depth} levels, with {len(tree.parents)} parent(s)."
    for label, others in data.merged_labels.items():
        yield f"Merged the labels {', '.join(map(repr, others))} into '{label}'."
    if skipped := data.without_text:
        yield f"{len(skipped)} row(s) have no text and are left out: {list_rows(skipped)}."
    if (skipped := data.without_label) and len(data):
        yield (
            f"{len(skipped)} row(s) have no label and are left out, unless a teacher labels them: "
            f"{list_rows(skipped)}."
        )
    if data.times is not None and (
        undated := [data.rows[at] for at in np.flatnonzero(np.isinf(data.times))]
    ):
        yield f"{len(undated)} row(s) have no time, and are split by chance: {list_rows(undated)}."


def list_rows(rows: Sequence[int], most: int = 8) -> str:
    word = "row " if len(rows) == 1 else "rows "
    return word + ", ".join(map(str, rows[:most])) + (", ..." if len(rows) > most else "")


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


def check_labels_fit(data: Dataset, labels: LabelSpace) -> None:
    """Refuse rows that share no class with a model: the wrong column was taken for the label."""
    if len(labels.lacking(data.classes)) == len(distinct_labels(data.classes)):
        raise DataError(
            f"No label of {data.name} ({', '.join(data.classes[:5])}) is a class of the model "
            f"({', '.join(labels.names[:10])}). Choose another column with --label."
        )
