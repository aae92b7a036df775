"""The rows of one training run: which are fitted, which are held out, and their targets."""

import dataclasses
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from textcnn.artifact.sections import Model, TrainingRecord
from textcnn.base.arrays import Floats1d, Floats2d, Hashes1d, Ints1d, Keys1d
from textcnn.base.progress import Note, OnProgress, ignore
from textcnn.data.dataset import Dataset
from textcnn.data.splits import (
    Fold,
    deal_groups,
    hold_out_groups,
    hold_out_newest,
    hold_out_undated,
    may_measure,
)
from textcnn.errors import DataError
from textcnn.evaluation.evidence import FEWEST_GROUPS, Evidence, evidence_among
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import row_hashes
from textcnn.labels.names import written
from textcnn.labels.space import LabelSpace
from textcnn.settings import TrainSettings
from textcnn.text.codes import tokenizer_sparing
from textcnn.text.fields import all_parts
from textcnn.text.likeness import Sketches, exact_groups, near_groups, sketches
from textcnn.text.scanner import Scan
from textcnn.text.tokenizer import Tokenizer

CROSS_VALIDATED_ROWS = 2_500  # With more, one split holds out enough.
_FOLDS = 4
_LONG_NUMBER = re.compile(r"\d{7}")
_AFRESH = (
    "The earlier model {}. So training starts afresh, and learns from these rows alone. It keeps "
    "that model's shape, classes, targets and rules."
)
_BALANCE = 0.5  # A row weighs its class's size to this negative power.


@dataclass(frozen=True)
class Corpus:
    labels: LabelSpace
    tokenizer: Tokenizer
    texts: list[str]
    fields: tuple[str, ...]  # empty unless the texts have several
    targets: Floats2d  # (rows, classes)
    origins: Ints1d  # the `LabelOrigin` of each of the user's rows
    folds: list[Fold]  # one, or several for cross-validation
    parent: Model | None  # whose weights every model starts from
    validated_by: Literal["time", "groups"]
    teacher_macro_f1: float | None = None

    @property
    def field_count(self) -> int:
        return len(self.fields) or 1

    @cached_property
    def scan(self) -> Scan:
        return self.tokenizer.scan(self.texts)

    @cached_property
    def parts(self) -> Scan:
        """Of each field of each row."""
        return (
            self.tokenizer.scan(all_parts(self.texts, len(self.fields)))
            if self.fields
            else self.scan
        )

    @property
    def validation(self) -> Ints1d:
        return np.concatenate([fold.held for fold in self.folds])

    @property
    def everything(self) -> Ints1d:
        return np.arange(len(self.texts))

    @property
    def row_hashes(self) -> Keys1d:
        own = np.unique(row_hashes(self.scan))
        return np.union1d(own, self.parent_record.row_hashes) if self.parent_record else own

    @property
    def parent_record(self) -> TrainingRecord | None:
        return self.parent.record if self.parent else None

    @cached_property
    def row_sketches(self) -> Sketches:
        own = sketches(self.scan)
        if self.parent_record and (inherited := self.parent_record.row_sketches) is not None:
            own = np.vstack([own[:, : inherited.shape[1]], inherited])
        return np.unique(own, axis=0)

    @property
    def row_weights(self) -> Floats1d:
        """A row with several labels gets their mean. Rows without any count as one class."""
        shares = np.column_stack([self.targets, self.targets.sum(1) == 0])
        weights: Floats1d = shares @ np.maximum(shares.sum(0), 1) ** -_BALANCE / shares.sum(1)
        return weights / float(weights.mean())

    def evidence(self) -> Evidence:
        """Of the validation rows, those that may measure the model that they were held out from."""
        exact = exact_groups(self.scan)
        near = near_groups(self.scan)
        trained_on, near_copies = (
            np.concatenate([np.isin(keys[held], keys[fit]) for fit, held in self.folds])
            for keys in (exact, near)
        )
        rows = self.validation
        return Evidence.sifted(self.origins[rows], near[rows], trained_on, near_copies)

    def scan_of(self, rows: Ints1d) -> Scan:
        return self.tokenizer.scan([self.texts[row] for row in rows])

    def validation_macro_f1(self, logits: Floats2d) -> float:
        task = self.labels.task
        return task.macro_f1(
            task.answers(self.targets[self.validation] - 0.5), task.answers(logits)
        )


def split_corpus(
    data: Dataset,
    settings: TrainSettings,
    parent: Classifier | None,
    on_progress: OnProgress = ignore,
) -> Corpus:
    labels = _label_space(data, parent)
    tokenizer = tokenizer_sparing(settings.codes)
    folds, validated_by = _folds(data, tokenizer, settings)
    start = None
    if parent:
        new_rows = evidence_among(data.texts, np.zeros(len(data)), parent).places
        unseen = [_holding_only(new_rows, fold) for fold in folds]
        if obstacle := _obstacle_to_continuing(parent, tokenizer, folds, unseen):
            on_progress(Note(_AFRESH.format(obstacle)))
        else:
            start = parent.sections
            folds = [fold for fold in unseen if len(fold.held)]
    return Corpus(
        labels,
        tokenizer,
        data.texts,
        data.fields,
        labels.targets(labels.numbers(data.labels)),
        data.origins,
        folds,
        start,
        validated_by,
    )


def _holding_only(rows: Ints1d, fold: Fold) -> Fold:
    stays = np.isin(fold.held, rows)
    return Fold(np.union1d(fold.fit, fold.held[~stays]), fold.held[stays])


def _obstacle_to_continuing(
    parent: Classifier, tokenizer: Tokenizer, folds: list[Fold], unseen: list[Fold]
) -> str | None:
    """`unseen` are `folds`, holding out only what the parent has not trained on."""
    if sum(len(fold.held) for fold in unseen) < sum(len(fold.held) for fold in folds) / 2:
        return "has trained on most of these rows, so they could not measure what starts from it"
    text = parent.sections.text
    numbers = [*(text.rules.codes or ()), *filter(_LONG_NUMBER.search, text.vocabulary)]
    is_older = text.rules.version < tokenizer.rules.version
    if is_older and not set(numbers) <= set(tokenizer.rules.codes or ()):
        return "holds long numbers that may be personal"
    return None


def _folds(
    data: Dataset, tokenizer: Tokenizer, settings: TrainSettings
) -> tuple[list[Fold], Literal["time", "groups"]]:
    """Rows that only teach are in every fit, unless too few others remain to tune a model on."""
    # Without a refit the one validated model is the result, and a teacher is fitted only once.
    is_small = len(data) <= CROSS_VALIDATED_ROWS and settings.refit and not settings.teacher
    ordinary = np.flatnonzero(may_measure(data))
    teaching = np.flatnonzero(~may_measure(data))
    if len(teaching) and len(ordinary) >= FEWEST_GROUPS / (
        1 if is_small else settings.validation_share
    ):
        rows = data.take(ordinary)
        with suppress(DataError):
            folds, way = _split(rows, tokenizer.scan(rows.texts), settings, is_small=is_small)
            return [
                Fold(np.union1d(ordinary[fit], teaching), ordinary[held]) for fit, held in folds
            ], way
    return _split(data, tokenizer.scan(data.texts), settings, is_small=is_small)


def _split(
    data: Dataset, scan: Scan, settings: TrainSettings, *, is_small: bool
) -> tuple[list[Fold], Literal["time", "groups"]]:
    share = settings.validation_share
    salt = f"validation {settings.seed}"
    count = _FOLDS if is_small else 1
    if data.times is not None and (folds := _folds_by_time(data, data.times, share, count)):
        if np.isinf(data.times).any():
            folds = _with_undated(folds, near_groups(scan), data, share, salt)
        return folds, "time"
    # Where each class is a single template, only exact copies can be kept together.
    for grouping in (near_groups, exact_groups):
        if is_small:
            dealt = deal_groups(grouping(scan), data, count, salt)
            sides = [dealt == fold for fold in range(count)]
        else:
            sides = [hold_out_groups(grouping(scan), data, share, salt)]
        if folds := [
            Fold(np.flatnonzero(~held), np.flatnonzero(held)) for held in sides if held.any()
        ]:
            return folds, "groups"
    raise DataError(
        f"{data.name} has at most one different text for each class, which leaves none to validate "
        "on. Add rows: twenty or more for each class is a fair start."
    )


def _folds_by_time(data: Dataset, times: Floats1d, share: float, count: int) -> list[Fold]:
    """The newest stretches of time, each scored by a model of the rows before it."""
    folds = []
    rows = np.flatnonzero(np.isfinite(times))
    members = data.members()
    dated = len(rows)
    for _ in range(count):
        newest = hold_out_newest(times[rows], share * dated / len(rows), data.name)
        # A class that only the newest rows have is trained on.
        held = newest & ~members[rows][:, ~members[rows[~newest]].any(0)].any(1)
        if held.any():
            folds.append(Fold(rows[~held], rows[held]))
        rows = rows[~newest]
        if len(rows) < dated / 2 or len(np.unique(times[rows])) < 2:
            break
    return folds


def _with_undated(
    folds: list[Fold], groups: Hashes1d, data: Dataset, share: float, salt: str
) -> list[Fold]:
    """Every fold fits the rows that have no time, except a share that the first is scored on."""
    assert data.times is not None
    held = hold_out_undated(groups, data, min(share * len(folds), 0.3), salt)
    fitted = np.flatnonzero(np.isinf(data.times) & ~held)
    (first, *others) = folds
    folds = [first._replace(held=np.union1d(first.held, np.flatnonzero(held))), *others]
    return [fold._replace(fit=np.union1d(fold.fit, fitted)) for fold in folds]


def _label_space(data: Dataset, parent: Classifier | None) -> LabelSpace:
    if parent and (missing := LabelSpace(tuple(data.classes)).lacking(parent.labels)):
        raise DataError(
            f"{data.name} has no rows of {', '.join(missing[:10])}, so continuing would make the "
            "model forget them. Train on the old and the new rows together, or without --from."
        )
    if parent and (parent.task, parent.fields) != (data.task, list(data.fields)):
        raise DataError(
            f"The earlier model has another task or other text columns than {data.name}. Train "
            "without --from."
        )
    if len(set(data.labels)) < 2:
        raise DataError(
            f"Every row of {data.name} has the label '{written(data.labels[0])}'. "
            "Training needs two "
            "classes or more: add rows, or choose another column with --label."
        )
    names = parent.sections.labels.extended(data.classes).names if parent else tuple(data.classes)
    return dataclasses.replace(data.label_space, names=names)
