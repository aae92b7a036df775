"""Giving the pool its soft labels, from the teachers that the held-out rows bear out."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit, softmax

from textcnn.base.arrays import Floats2d
from textcnn.base.display import percent
from textcnn.base.progress import Note, OnProgress
from textcnn.data.splits import Fold
from textcnn.evaluation.evidence import FEWEST_GROUPS
from textcnn.training.calibration import fit_mix
from textcnn.training.corpus import Corpus
from textcnn.training.teaching.panel import Panel
from textcnn.training.teaching.spreading import as_logits

_HELD_ROWS = 400  # With fewer for a fold, some of the pool is held out too, to tell when to stop.
_LEAST_GAIN = 0.01  # in a row's log loss
Logits = dict[str, Floats2d]  # of each head or teacher


def taught_by(panel: Panel, corpus: Corpus, on_progress: OnProgress) -> Corpus | None:
    """`corpus` with targets for its pool, or None if the pool is better left out.

    Each fold has its own teachers, so that no held-out label reaches the model that it measures.
    """
    labelled = np.arange(corpus.labelled_rows)
    if not len(corpus.validation):
        spread = panel.spread_from(labelled)
        corpus = _with_pool_targets(corpus, [softmax(spread, 1)])
        return dataclasses.replace(corpus, assumed_accuracy=panel.likely_accuracy(labelled, spread))
    task = corpus.labels.task
    ngrams, teachers = zip(*(panel.opinions(fold.fit) for fold in corpus.folds), strict=True)
    truth = corpus.targets[corpus.validation]
    of_ngrams = fit_mix(_on_held_rows(ngrams, corpus), truth, task)
    panels = [x | {"ngrams": of_ngrams.of(y)} for x, y in zip(teachers, ngrams, strict=True)]
    held = _on_held_rows(panels, corpus)
    mix = fit_mix(held, truth, task)
    alone = held["ngrams"]
    together = mix.of(held)

    score = corpus.validation_macro_f1(together)
    helps = _may_help(alone, together, corpus) or _is_competent(held, corpus)
    on_progress(
        Note(
            f"On {len(truth):,} held-out rows, macro-F1 is {percent(score)} with the teacher, and "
            f"{percent(corpus.validation_macro_f1(alone))} with n-grams alone. "
            + ("It labels the pool." if helps else "So training goes on without a teacher.")
        )
    )
    if not helps:
        return None
    if len(panels) > 1:
        last_ngrams, last_teachers = panel.opinions(labelled)
        panels.append(last_teachers | {"ngrams": of_ngrams.of(last_ngrams)})
    soft = [_soft_labels(mix.of(logits), together, corpus) for logits in panels]
    return dataclasses.replace(_with_pool_targets(corpus, soft), teacher_macro_f1=score)


def _on_held_rows(panels: Sequence[Logits], corpus: Corpus) -> Logits:
    pairs = list(zip(panels, corpus.folds, strict=True))
    return {name: np.vstack([x[name][fold.held] for x, fold in pairs]) for name in panels[0]}


def _may_help(alone: Floats2d, together: Floats2d, corpus: Corpus) -> bool:
    """A teacher nearly always helps few labels, so it goes only if the rows show that it won't."""
    log_loss = corpus.labels.task.log_loss
    truth = corpus.targets[corpus.validation][:, None]
    before, after = (
        np.array([log_loss(row, wanted)[0] for row, wanted in zip(x[:, None], truth, strict=True)])
        for x in (alone, together)
    )
    gains = before - after
    at_best = gains.mean() + 2 * gains.std() / len(gains) ** 0.5
    return len(gains) < FEWEST_GROUPS or bool(at_best > _LEAST_GAIN)


def _is_competent(held: Logits, corpus: Corpus) -> bool:
    """Nearer to the n-grams than to chance. It may then know words that only the pool has."""
    scores = {name: corpus.validation_macro_f1(logits) for name, logits in held.items()}
    by_chance = 1 / len(corpus.labels)
    return max(scores["frozen"], scores.get("fine-tuned", 0)) >= (by_chance + scores["ngrams"]) / 2


def _soft_labels(logits: Floats2d, held_logits: Floats2d, corpus: Corpus) -> Floats2d:
    """Surer than the teachers are, since a student learns little from labels near a toss-up."""
    task = corpus.labels.task
    if task.is_exclusive:
        as_given = softmax(logits, 1)
        sharper = softmax(as_logits(logits), 1)
        return np.asarray(max(as_given, sharper, key=lambda x: x.max(1).mean()))
    cutoffs = task.cutoffs(expit(held_logits), corpus.targets[corpus.validation] > 0.5)
    margins = logits - logit(np.array(cutoffs))
    return np.asarray(expit(2 * np.where(task.answers(margins), np.maximum(margins, 0.1), margins)))


def _with_pool_targets(corpus: Corpus, soft: list[Floats2d]) -> Corpus:
    """`soft` has every text's labels for each fold, and last those for the final model."""
    count = corpus.labelled_rows
    targets = [np.vstack([corpus.targets[:count], x[count:]], dtype=np.float32) for x in soft]
    pool = np.random.default_rng(0).permutation(corpus.everything[count:])
    folds = []
    for number, (fit, held) in enumerate(corpus.folds):
        wanted = min(max(_HELD_ROWS - len(held), 0), len(pool) // 10)
        extra = np.sort(pool[number :: len(corpus.folds)][:wanted])
        folds.append(Fold(np.append(fit, np.setdiff1d(pool, extra)), np.append(held, extra)))
    return dataclasses.replace(corpus, targets=targets[-1], fold_targets=targets[:-1], folds=folds)
