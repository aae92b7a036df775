"""The rows of one training run: which are fitted, which are held out, and their targets."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from textcnn.artifact.sections import Model, TrainingRecord
from textcnn.base.arrays import Floats1d, Floats2d, Ints1d, Keys1d
from textcnn.base.progress import Note, OnProgress, ignore
from textcnn.data.dataset import Dataset
from textcnn.data.splits import Fold
from textcnn.errors import DataError
from textcnn.evaluation.evidence import Evidence, evidence_among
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
from textcnn.training.folds import make_folds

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
    origins: Ints1d  # the `LabelOrigin` of each labelled row. The pool's rows come after those.
    folds: list[Fold]  # one, or several for cross-validation
    parent: Model | None  # whose weights every model starts from
    validated_by: Literal["time", "groups"]
    teacher_macro_f1: float | None = None
    assumed_accuracy: float | None = None  # of the teacher, where no row can measure it
    fold_targets: Sequence[Floats2d] = ()  # if each fold has its own teacher

    @property
    def labelled_rows(self) -> int:
        return len(self.origins)

    def with_pool(self, pool: list[str]) -> "Corpus":
        """Its rows have no targets yet, and are in no fold."""
        targets = np.pad(self.targets, ((0, len(pool)), (0, 0)))
        return dataclasses.replace(self, texts=self.texts + pool, targets=targets)

    @cached_property
    def of_each_fold(self) -> list["Corpus"]:
        """With the targets that the fold's model may learn."""
        own = [dataclasses.replace(self, targets=x, fold_targets=()) for x in self.fold_targets]
        return own or [self] * len(self.folds)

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
        places = np.flatnonzero(self.validation < self.labelled_rows)
        rows = self.validation[places]
        found = Evidence.sifted(
            self.origins[rows], near[rows], trained_on[places], near_copies[places]
        )
        return dataclasses.replace(found, places=places[found.places])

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
    *,
    named: Sequence[str] = (),
    has_pool: bool = False,
) -> Corpus:
    """Of the labelled rows. The classes that are `named` need have no rows."""
    labels = _label_space(data, named, parent)
    tokenizer = tokenizer_sparing(settings.codes)
    folds, validated_by = make_folds(data, tokenizer.scan(data.texts), settings, has_pool=has_pool)
    start = None
    if parent:
        new_rows = evidence_among(data.texts, np.zeros(len(data)), parent).places
        unseen = [_holding_only(new_rows, fold) for fold in folds]
        if obstacle := _obstacle_to_continuing(parent, tokenizer, folds, unseen):
            on_progress(Note(_AFRESH.format(obstacle)))
        else:
            start = parent.sections
            folds = [fold for fold in unseen if len(fold.held)] or folds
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
    is_older = not text.rules.hides_all_known_shapes
    if is_older and not set(numbers) <= set(tokenizer.rules.codes or ()):
        return "holds long numbers that may be personal"
    return None


def _label_space(data: Dataset, named: Sequence[str], parent: Classifier | None) -> LabelSpace:
    classes = list(dict.fromkeys([*named, *data.classes]))
    if parent and (missing := LabelSpace(tuple(classes)).lacking(parent.labels)):
        raise DataError(
            f"{data.name} has no rows of {', '.join(missing[:10])}, so continuing would make the "
            "model forget them. Train on the old and the new rows together, or without --from."
        )
    if parent and (parent.task, parent.fields) != (data.task, list(data.fields)):
        raise DataError(
            f"The earlier model has another task or other text columns than {data.name}. Train "
            "without --from."
        )
    if not named and len(set(data.labels)) < 2:
        raise DataError(
            f"Every row of {data.name} has the label '{written(data.labels[0])}'. "
            "Training needs two "
            "classes or more: add rows, or choose another column with --label."
        )
    names = parent.sections.labels.extended(classes).names if parent else tuple(classes)
    labels = dataclasses.replace(data.label_space, names=names, out_of_scope=None)
    wanted = (parent and parent.sections.labels.out_of_scope) or data.out_of_scope
    if wanted and labels.lacking([wanted]):
        raise DataError(
            f"No row of {data.name} has the label '{wanted}', which --out-of-scope names. Its "
            f"labels are {', '.join(names[:20])}."
        )
    out_of_scope = names[labels.number_of(wanted)] if wanted else data.label_space.out_of_scope
    return dataclasses.replace(labels, out_of_scope=out_of_scope)
