"""Adding unlabelled texts to a run, with the soft labels that a teacher gives them."""

import dataclasses
from pathlib import Path

import numpy as np
import torch

from textcnn.base.progress import OnProgress
from textcnn.data.reader import open_table
from textcnn.data.source import Source
from textcnn.errors import DataError
from textcnn.settings import TrainSettings
from textcnn.text.likeness import exact_groups
from textcnn.training.calibration import fit_mix
from textcnn.training.corpus import Corpus
from textcnn.training.ngrams.head import NgramMatrix
from textcnn.training.teaching.teacher import Teacher


def with_teacher(
    corpus: Corpus, settings: TrainSettings, device: torch.device, on_progress: OnProgress
) -> Corpus:
    """The teacher and the n-gram head label the texts together, so a poor teacher is outvoted."""
    assert settings.teacher
    assert settings.unlabelled
    task = corpus.labels.task
    (fold,) = corpus.folds
    texts = [*corpus.texts, *_new_texts(Path(settings.unlabelled), corpus)]
    added = np.arange(len(corpus.texts), len(texts))
    asked = np.concatenate([corpus.validation, added])
    checked = len(corpus.validation)

    teacher = Teacher(settings.teacher, corpus.labels, device)
    taught = [texts[row] for row in fold.fit]
    teacher.fit(taught, corpus.targets[fold.fit], settings.seed, on_progress)
    corpus, targets = (
        dataclasses.replace(corpus, texts=texts),
        np.pad(corpus.targets, ((0, len(added)), (0, 0))),
    )
    logits = NgramMatrix(corpus.parts, targets, corpus.labels).fit(fold.fit).logits(asked)
    logits["teacher"] = teacher.logits([texts[row] for row in asked])
    on_validation = {name: part[:checked] for name, part in logits.items()}
    mix = fit_mix(on_validation, targets[corpus.validation], task)
    together = mix.of(logits)[checked:]
    targets[added] = np.exp(task.log_probabilities(together))
    return dataclasses.replace(
        corpus,
        targets=targets,
        folds=[fold._replace(fit=np.concatenate([fold.fit, added]))],
        teacher_macro_f1=corpus.validation_macro_f1(on_validation["teacher"]),
    )


def _new_texts(path: Path, corpus: Corpus) -> list[str]:
    """Each text of the file that is not among the labelled rows, once."""
    with open_table(Source(path, corpus.fields or None), need_label=False) as opened:
        offered = [opened.text_of(row) for row in opened.table.rows]
    scan = corpus.tokenizer.scan(offered)
    keys, first = np.unique(exact_groups(scan), return_index=True)
    fresh = first[~np.isin(keys, exact_groups(corpus.scan)) & (np.diff(scan.offsets)[first] > 0)]
    if not len(fresh):
        raise DataError(f"{path} has no text that is not in the labelled rows.")
    return [offered[row] for row in np.sort(fresh)]
