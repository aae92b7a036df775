"""The rows of one training run: which are fitted, which are held out, and their targets."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.special import softmax

from textcnn.arrays import Array, Floats, Ints
from textcnn.data.dataset import Dataset
from textcnn.data.groups import exact_groups, near_groups
from textcnn.data.reader import open_table
from textcnn.data.splits import hold_out_groups, hold_out_newest
from textcnn.data.table import Source
from textcnn.errors import DataError
from textcnn.inference.fingerprints import row_hashes
from textcnn.inference.model_file import ModelFile
from textcnn.progress import OnEpoch
from textcnn.settings import TrainSettings
from textcnn.text.codes import tokenizer_for
from textcnn.text.scanner import Scan
from textcnn.text.tokenizer import Tokenizer
from textcnn.training.calibration import fit_mix
from textcnn.training.ngram_head import NgramMatrix
from textcnn.training.teacher import Teacher

_BALANCE = 0.5  # A row weighs its class's size to this negative power.


@dataclass(frozen=True)
class Corpus:
    labels: list[str]
    tokenizer: Tokenizer
    texts: list[str]
    found: Scan
    targets: Floats  # (rows, classes)
    fit: Ints
    validation: Ints
    by_time: bool = False  # whether the validation rows are the newest
    parent_saw_validation: bool = False

    @property
    def everything(self) -> Ints:
        return np.arange(len(self.texts))

    @property
    def answers(self) -> Ints:
        answers: Ints = self.targets.argmax(1)
        return answers

    @property
    def row_weights(self) -> Array:
        weights = self.targets @ np.maximum(self.targets.sum(0), 1) ** -_BALANCE
        return weights / weights.mean()  # type: ignore[no-any-return]

    def scan(self, rows: Ints) -> Scan:
        return self.tokenizer.scan([self.texts[row] for row in rows])


def split_corpus(data: Dataset, settings: TrainSettings, parent: ModelFile | None) -> Corpus:
    labels = _labels(data, parent)
    tokenizer = tokenizer_for(data.texts, parent.shape_rules.codes or () if parent else ())
    found = tokenizer.scan(data.texts)
    answers = data.positions_in(labels)
    share, salt = settings.validation_share, f"validation {settings.seed}"
    held = np.zeros(len(data), np.bool_)
    if data.times is not None:
        held = hold_out_newest(data.times, share, data.name)
        held &= np.isin(answers, answers[~held])
    by_time = bool(held.any())
    # Where each class is a single template, only exact copies can be kept together.
    for grouping in (near_groups, exact_groups):
        if not held.any():
            held = hold_out_groups(grouping(found), data.labels, share, salt)
    if not held.any():
        raise DataError(
            f"{data.name} has one different text for each class, which leaves none to validate "
            "on. Add rows: twenty or more for each class is a fair start."
        )
    seen = np.zeros(len(data), np.bool_)
    if parent:  # Its rows were hashed as its own rules split them.
        its_tokens = tokenizer.with_rules(parent.shape_rules).scan(data.texts)
        seen = np.isin(row_hashes(its_tokens), parent.row_hashes)
    mostly_seen = bool(seen[held].mean() > 0.5)
    if not mostly_seen:
        held &= ~seen
    targets = np.eye(len(labels), dtype=np.float32)[answers]
    fit, validation = np.flatnonzero(~held), np.flatnonzero(held)
    return Corpus(
        labels, tokenizer, data.texts, found, targets, fit, validation, by_time, mostly_seen
    )


def _labels(data: Dataset, parent: ModelFile | None) -> list[str]:
    inherited = parent.labels if parent else []
    if missing := [label for label in inherited if label not in data.classes]:
        raise DataError(
            f"{data.name} has no rows of {', '.join(missing[:10])}, so continuing would make the "
            "model forget them. Train on the old and the new rows together, or without --from."
        )
    if len(data.classes) < 2:
        raise DataError(
            f"Every row of {data.name} has the label '{data.labels[0]}'. Training needs two "
            "classes or more: add rows, or choose another column with --label."
        )
    return list(dict.fromkeys([*inherited, *data.classes]))


def with_teacher(
    corpus: Corpus, settings: TrainSettings, device: torch.device, on_epoch: OnEpoch
) -> tuple[Corpus, Floats]:
    """Add the unlabelled texts with soft labels. Also gives the teacher's validation logits.

    The labels come from the teacher and the linear head together, weighed on validation rows, so
    a poor teacher is outvoted.
    """
    assert settings.teacher
    assert settings.unlabelled
    tokenizer = corpus.tokenizer
    with open_table(Source(Path(settings.unlabelled)), need_label=False) as opened:
        offered = [opened.text_of(row) for row in opened.table.rows]
    found = tokenizer.scan(offered)
    keys, first = np.unique(exact_groups(found), return_index=True)
    fresh = first[~np.isin(keys, exact_groups(corpus.found)) & (np.diff(found.offsets)[first] > 0)]
    if not len(fresh):
        raise DataError(f"{settings.unlabelled} has no text that is not in the labelled rows.")
    texts = [*corpus.texts, *(offered[row] for row in np.sort(fresh))]
    added = np.arange(len(corpus.texts), len(texts))
    asked, checked = np.concatenate([corpus.validation, added]), len(corpus.validation)

    teacher = Teacher(settings.teacher, len(corpus.labels), device)
    taught = [texts[row] for row in corpus.fit]
    teacher.fit(taught, corpus.answers[corpus.fit], settings.seed, on_epoch)
    found, targets = tokenizer.scan(texts), np.pad(corpus.targets, ((0, len(added)), (0, 0)))
    logits = NgramMatrix(found, targets, None, None).fit(corpus.fit).logits(asked)
    logits["teacher"] = teacher.logits([texts[row] for row in asked])
    mix = fit_mix(
        {n: part[:checked] for n, part in logits.items()}, corpus.answers[asked[:checked]]
    )
    targets[added] = softmax(sum(mix[name] * part[checked:] for name, part in logits.items()), 1)
    fit = np.concatenate([corpus.fit, added])
    larger = dataclasses.replace(corpus, texts=texts, found=found, targets=targets, fit=fit)
    return larger, logits["teacher"][:checked]
