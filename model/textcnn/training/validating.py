"""Steps 2 to 6 of docs/model.md: training a model for each fold, and judging it on held rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch

from textcnn.artifact.provenance import Pruning
from textcnn.artifact.sections import WordSection
from textcnn.base.arrays import Floats2d
from textcnn.base.progress import OnProgress
from textcnn.settings import TrainSettings
from textcnn.training.budget import Budget
from textcnn.training.calibration import Mix
from textcnn.training.checkpoint import ValidatedFold
from textcnn.training.corpus import Corpus
from textcnn.training.devices import seeded
from textcnn.training.heads import Heads, ngram_matrix, weigh
from textcnn.training.network.loop import fit_together
from textcnn.training.words.head import WordKnowledge, is_worth_keeping, suggest_vectors
from textcnn.training.words.lexicon import lexicon_bytes, plain_lexicon


@dataclass(frozen=True)
class ValidationResults:
    """What the held-out rows have shown, for the final model to follow."""

    models: list[Heads]  # one for each fold
    finished: tuple[ValidatedFold, ...]  # the same, as plain weights
    mix: Mix
    epochs: int
    word_epochs: int
    lexicon: WordSection | None
    budget: Budget  # what the lexicon leaves
    pruning: Pruning | None


def validate(
    corpus: Corpus,
    settings: TrainSettings,
    device: torch.device,
    on_progress: OnProgress,
    descriptions: Mapping[str, str],
) -> ValidationResults:
    budget = Budget.plan(settings, corpus, descriptions)
    vectors = (
        WordKnowledge.load(corpus, settings, budget, on_progress) if settings.pretrained else None
    )

    models = [
        Heads.start(own, fold, settings, device)
        for own, fold in zip(corpus.of_each_fold, corpus.folds, strict=True)
    ]
    epochs = fit_together([x.cnn for x in models], corpus.folds, "training", on_progress)

    if settings.ngram_head:
        matrix = ngram_matrix(corpus)
        models = [
            replace(x, linear=matrix.with_targets(x.corpus.targets).fit(x.fold.fit)) for x in models
        ]
    mix, logits = weigh(models)

    word_epochs = 0
    if vectors:
        helped, word_epochs = _with_word_networks(models, vectors, device, on_progress)
        helped_mix, helped_logits = weigh(helped)
        if is_worth_keeping(corpus, logits, helped_logits, on_progress):
            models = helped
            mix = helped_mix
            logits = helped_logits
        else:
            vectors = None
    elif settings.preset != "classic" and corpus.labelled_rows == len(corpus.texts):
        suggest_vectors(corpus, logits, on_progress)

    lexicon = vectors.lexicon if vectors else plain_lexicon(corpus, budget)
    budget = budget.after(vectors.bytes if vectors else lexicon_bytes(lexicon))
    is_too_large = not all(x.fit_in(budget) for x in models)
    if is_too_large:
        models = _pruned(models, budget, mix, on_progress)
        mix, _ = weigh(models)
    finished = tuple(x.validated(budget, mix) for x in models)
    pruning = _cost_of_pruning(corpus, logits, finished) if is_too_large else None
    return ValidationResults(models, finished, mix, epochs, word_epochs, lexicon, budget, pruning)


def _with_word_networks(
    models: list[Heads], vectors: WordKnowledge, device: torch.device, on_progress: OnProgress
) -> tuple[list[Heads], int]:
    """Also gives their best epoch. If they are left out, the rest is as if they never were."""
    with seeded(vectors.settings.seed, device):
        trainers = [vectors.trainer(x.corpus, device) for x in models]
        epochs = fit_together(trainers, vectors.corpus.folds, "word vectors", on_progress)
    return [replace(x, words=words) for x, words in zip(models, trainers, strict=True)], epochs


def _pruned(models: list[Heads], budget: Budget, mix: Mix, on_progress: OnProgress) -> list[Heads]:
    if not all(x.cnn_fits_in(budget) for x in models):
        models = [x.with_smaller_cnn(budget) for x in models]
        fit_together([x.cnn for x in models], [x.fold for x in models], "fine-tuning", on_progress)
    return [x.with_fewer_ngrams(budget, mix) for x in models]


def _cost_of_pruning(corpus: Corpus, before: Floats2d, after: tuple[ValidatedFold, ...]) -> Pruning:
    pruned = np.vstack([x.held_logits for x in after])
    return Pruning(corpus.validation_macro_f1(before), corpus.validation_macro_f1(pruned))
