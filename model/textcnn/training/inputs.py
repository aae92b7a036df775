"""What one run learns from: the user's rows, the classes' examples, and the pool of other texts."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from textcnn.base.progress import Note, OnProgress
from textcnn.base.sampling import Reservoir
from textcnn.data.dataset import Dataset
from textcnn.data.origins import LabelOrigin
from textcnn.data.reader import texts_in
from textcnn.data.side_tables.classes import DescribedClass, read_classes
from textcnn.data.source import Source
from textcnn.errors import DataError, SettingsError
from textcnn.settings import TrainSettings
from textcnn.text.codes import exact_tokenizer
from textcnn.text.fields import with_field_count
from textcnn.text.likeness import exact_groups, near_groups

MOST_POOL_TEXTS = 50_000  # A larger pool is sampled uniformly down to this.
FEWEST_POOL_TEXTS = 20


@dataclass(frozen=True)
class TrainingInputs:
    rows: Dataset  # the user's, and then the examples
    pool: list[str]  # empty unless there is a teacher
    classes: list[DescribedClass]  # spelled as the rows spell them


def gather(data: Dataset, settings: TrainSettings, on_progress: OnProgress) -> TrainingInputs:
    classes = read_classes(settings.classes, data.classes)
    examples = _examples(classes, data)
    pool = _pool(data, examples, settings, on_progress) if settings.has_teacher else []
    return TrainingInputs(data.followed_by(examples) if len(examples) else data, pool, classes)


def _examples(classes: Sequence[DescribedClass], data: Dataset) -> Dataset:
    """Someone chose them, so they teach and do not measure."""
    pairs = [(text, one.name) for one in classes for text in one.examples]
    examples = Dataset.of(
        (with_field_count(text, len(data.fields) or 1) for text, _ in pairs),
        (name if data.task == "single" else (name,) for _, name in pairs),
    )
    return dataclasses.replace(examples, marks=np.full(len(pairs), LabelOrigin.PICKED, np.int8))


def _pool(
    data: Dataset, examples: Dataset, settings: TrainSettings, on_progress: OnProgress
) -> list[str]:
    """Each text once. A near-copy of a labelled row is left out, or that row could not measure."""
    offered = Reservoir[str](MOST_POOL_TEXTS)
    offered.extend(data.pool)
    if settings.unlabelled:
        offered.extend(texts_in(Source(Path(settings.unlabelled), data.fields or None)))
    if not offered.offered and not settings.classes:
        raise SettingsError(
            "A teacher needs texts to label. Name a file of them with --unlabelled, or add them to "
            "the data with the label left empty."
        )
    if offered.offered > MOST_POOL_TEXTS:
        on_progress(
            Note(f"The pool is {MOST_POOL_TEXTS:,} of {offered.offered:,} texts, by chance.")
        )
    known = [*data.texts, *examples.texts, *data.kept_out]
    scan = exact_tokenizer().scan([*known, *offered.items])
    groups = near_groups(scan)
    first = np.unique(exact_groups(scan), return_index=True)[1]
    is_new = ~np.isin(groups[first], groups[: len(known)]) & (np.diff(scan.offsets)[first] > 0)
    pool = [offered.items[at - len(known)] for at in np.sort(first[is_new])]
    if len(pool) >= FEWEST_POOL_TEXTS:
        return pool
    cause = f"Only {len(pool)} unlabelled text(s) differ from each other and from the labelled rows"
    if len(data.classes) < 2:
        raise DataError(f"{cause}. Learning from class names takes {FEWEST_POOL_TEXTS} or more.")
    on_progress(Note(f"{cause}, so there is no teacher."))
    return []
