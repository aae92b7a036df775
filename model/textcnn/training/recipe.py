"""A whole training run. `_run_steps` has the numbered steps of docs/model.md, in their order."""

import dataclasses
from pathlib import Path

import numpy as np
import torch

from textcnn.artifact.model_file import ModelFile
from textcnn.artifact.provenance import Origin, Pruning, TrainingOutcome
from textcnn.artifact.sections import Model, TextSection
from textcnn.base.progress import OnProgress, ignore
from textcnn.data.dataset import Dataset
from textcnn.errors import SettingsError
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import bloom_filter
from textcnn.labels.policy import Targets
from textcnn.settings import TrainSettings
from textcnn.text.ngrams import ngrams
from textcnn.training.budget import Budget
from textcnn.training.checkpoint import Checkpoint
from textcnn.training.corpus import Corpus, split_corpus
from textcnn.training.devices import choose_device, one_thread, seeded, with_memory_advice
from textcnn.training.distilling import with_teacher
from textcnn.training.heads import Cnn, Heads, ngram_matrix
from textcnn.training.initial import choose_tokens, fixed_vectors, suited_to_start
from textcnn.training.pretrained import load_vectors
from textcnn.training.provenance import describe_origin

_REFIT_SHARE = 0.5  # of the epochs that the first fit took


def train(
    data: Dataset,
    settings: TrainSettings,
    on_progress: OnProgress = ignore,
    *,
    parent: Classifier | None = None,
    data_revision: str | None = None,
) -> Checkpoint:
    """`parent` is the model to continue from. By default it is read from `settings.start_from`."""
    if bool(settings.teacher) != bool(settings.unlabelled):
        raise SettingsError("--teacher and --unlabelled go together: the one labels the other.")
    if parent is None and settings.start_from:
        parent = Classifier.load(Path(settings.start_from))
    start = ModelFile.from_bytes(parent.to_bytes(), "The earlier model").model if parent else None
    device = choose_device(settings.device)
    origin = describe_origin(data, settings, data_revision, device.type, parent)

    # 1. Hold out the validation rows.
    corpus = split_corpus(data, settings, parent)
    with seeded(settings.seed, device), with_memory_advice(settings):
        if settings.teacher:
            corpus = with_teacher(corpus, settings, device, on_progress)
        with one_thread():
            settings = suited_to_start(settings, start)
            return _run_steps(corpus, settings, start, device, origin, on_progress)


def _run_steps(
    corpus: Corpus,
    settings: TrainSettings,
    parent: Model | None,
    device: torch.device,
    origin: Origin,
    on_progress: OnProgress,
) -> Checkpoint:
    fitted_text, budget = corpus.scan_of(corpus.fit), Budget.plan(settings, corpus)
    # A parent that trained on the validation rows would make their scores too good. Then the
    # validated model is a stand-in trained from scratch, and only the final one continues.
    fair_parent = None if corpus.parent_saw_validation else parent

    # 2. Choose the tokens, and give each its fixed vectors.
    pretrained = load_vectors(settings.pretrained, fitted_text) if settings.pretrained else None
    tokens = choose_tokens(fitted_text, settings, budget, parent, pretrained)
    vectors = fixed_vectors(tokens, fitted_text, settings, pretrained)

    # 3. Train the CNN until the validation loss stops falling.
    cnn = Cnn.start(tokens, vectors, fair_parent, corpus, settings, device)
    best_epoch = cnn.trainer.fit(corpus.fit, corpus.validation, "training", on_progress)

    # 4. Fit the n-gram head.
    linear = None
    if settings.ngram_head:
        linear = ngram_matrix(corpus, pretrained, fair_parent).fit(corpus.fit)

    # 5. Weigh the two heads against each other.
    heads, pruning = Heads.weighed(cnn, linear, corpus), None

    # 6. Prune them to the size budget.
    room = budget.room(tokens)
    if not heads.fit_in(room):
        larger, heads = heads, heads.pruned_to(room, on_progress)
        pruning = Pruning(larger.validation_macro_f1, heads.validation_macro_f1)
    validated = heads.weights()

    # 7. Refit on all rows, the validation rows included.
    final = heads
    if corpus.parent_saw_validation:
        kept = [source[: room.tokens] for source in vectors]
        cnn = Cnn.start(heads.cnn.tokens, kept, parent, corpus, settings, device)
        final = dataclasses.replace(heads, cnn=cnn.pruned_to(room))
    if settings.refit or corpus.parent_saw_validation:
        final = final.refitted(room, max(2, round(_REFIT_SHARE * best_epoch)), on_progress)

    return Checkpoint(
        text=TextSection.of(corpus.tokenizer, heads.cnn.tokens, corpus.fields),
        labels=corpus.labels,
        origin=origin,
        outcome=TrainingOutcome(
            best_epoch, heads.mix.weights, corpus.validated_by, pruning, corpus.teacher_macro_f1
        ),
        validated=validated,
        final=final.weights(),
        validation_rows=corpus.validation.astype(np.int64),
        validation_logits=heads.validation_logits.astype(np.float32),
        seen_ngrams=bloom_filter(ngrams(fitted_text), budget.bloom_bytes),
        row_hashes=corpus.row_hashes,
        parent_targets=parent.policy.targets if parent else Targets(),
        max_bytes=int(settings.max_size),
        kept_rows=budget.kept_rows,
    )
