"""A whole training run. It validates, and then fits the final model. `export` comes next."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from textcnn.artifact.provenance import Origin, TrainingOutcome
from textcnn.base.progress import Note, OnProgress, ignore
from textcnn.data.dataset import Dataset
from textcnn.data.origins import LabelOrigin
from textcnn.data.side_tables.classes import descriptions_of
from textcnn.data.splits import Fold
from textcnn.errors import SettingsError
from textcnn.inference.classifier import Classifier
from textcnn.labels.inheritance import Inheritance
from textcnn.settings import TrainSettings
from textcnn.training.checkpoint import Checkpoint, packed_rows
from textcnn.training.corpus import Corpus, split_corpus
from textcnn.training.devices import choose_device, one_thread, seeded, with_memory_advice
from textcnn.training.heads import Heads
from textcnn.training.inputs import TrainingInputs, gather
from textcnn.training.provenance import describe_origin
from textcnn.training.teaching.distilling import taught_by
from textcnn.training.teaching.panel import Panel
from textcnn.training.validating import ValidationResults, validate
from textcnn.training.words.loading import AUTO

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
    if parent is None and settings.start_from:
        parent = Classifier.load(Path(settings.start_from))
    if parent:
        settings = _following(parent, settings, on_progress)
    device = choose_device(settings.device, on_progress)
    inputs = gather(data, settings, on_progress)
    descriptions = _descriptions(parent) | descriptions_of(inputs.classes)
    origin = describe_origin(data, settings, data_revision, device.type, parent, descriptions)

    with seeded(settings.seed, device), with_memory_advice(settings):
        corpus = _corpus(inputs, settings, parent, device, on_progress)
        with one_thread():
            results = validate(corpus, settings, device, on_progress, descriptions)
            final = results.models[0]
            if settings.refit:
                final = fit_final(corpus, results, settings, device, on_progress)
            inheritance = parent.sections.inheritance if parent else Inheritance()
            return _checkpoint(final, results, origin, inheritance)


def _descriptions(parent: Classifier | None) -> dict[str, str]:
    return dict(parent.file.record.provenance.origin.descriptions or {}) if parent else {}


def _corpus(
    inputs: TrainingInputs,
    settings: TrainSettings,
    parent: Classifier | None,
    device: torch.device,
    on_progress: OnProgress,
) -> Corpus:
    """The labelled rows, and the pool too if a teacher can label it well."""
    rows = inputs.rows
    named = [one.name for one in inputs.classes]
    if inputs.pool:
        corpus = split_corpus(rows, settings, parent, on_progress, named=named, has_pool=True)
        corpus = corpus.with_pool(inputs.pool)
        panel = Panel(corpus, inputs.classes, settings, device, on_progress)
        if taught := taught_by(panel, corpus, on_progress):
            return taught
    if rowless := rows.label_space.lacking(named):
        on_progress(Note(f"No row has {', '.join(rowless[:10])}, so the model will not either."))
    return split_corpus(rows, settings, parent, on_progress)


def fit_final(
    corpus: Corpus,
    results: ValidationResults,
    settings: TrainSettings,
    device: torch.device,
    on_progress: OnProgress,
) -> Heads:
    """A model of all rows, the validation rows included, and with all of their tokens."""
    first = results.models[0]
    budget = results.budget
    rows = corpus.everything
    final = replace(first, corpus=corpus, fold=Fold(rows, rows[:0]))
    share = _REFIT_SHARE
    if len(corpus.folds) <= 2:
        final = final.with_all_tokens(budget)
    else:  # A fold's model has missed too much of such small data.
        fresh = Heads.start(corpus, final.fold, settings, device)
        fresh = fresh if fresh.cnn_fits_in(budget) else fresh.with_smaller_cnn(budget)
        final = replace(final, tokens=fresh.tokens, cnn=fresh.cnn)
        share += corpus.parent is None
        # It must see each row as often as they did, or it would be less sure than they were.
        share *= first.cnn.passes_in_an_epoch(first.fold.fit) / final.cnn.passes_in_an_epoch(rows)
    final.cnn.fit_for(rows, max(2, round(share * results.epochs)), "refitting", on_progress)
    if final.words:
        epochs = max(2, round(_REFIT_SHARE * results.word_epochs))
        final.words.fit_for(rows, epochs, "refitting", on_progress)
    if final.linear:
        final = replace(final, linear=final.linear.matrix.with_targets(corpus.targets).fit(rows))
    return final.with_fewer_ngrams(budget, results.mix)


def _following(
    parent: Classifier, settings: TrainSettings, on_progress: OnProgress
) -> TrainSettings:
    """A parent fixes the network's shape, and hands on its codes and the source of its vectors."""
    model = parent.sections
    _, filters, dim = model.network.filters.shape
    handed_on = {
        "widths": model.network.widths,
        "filters": filters,
        "embedding_dim": dim,
        "codes": tuple(sorted({*settings.codes, *model.text.rules.allowed_codes})),
    }
    settings = settings.model_copy(update=handed_on)
    if settings.pretrained or not (model.words and model.words.network):
        return settings
    # A model stores only a part of its word vectors, so they are read from their source again.
    if (source := parent.file.record.provenance.origin.parameters["pretrained"]) != AUTO:
        raise SettingsError(
            f"The earlier model knows words from '{source}', and would forget them. Name those "
            "vectors again with --pretrained, or train without --from."
        )
    on_progress(Note("The earlier model was trained with --pretrained auto, and so is this one."))
    return settings.model_copy(update={"pretrained": AUTO})


def _checkpoint(
    final: Heads,
    results: ValidationResults,
    origin: Origin,
    inheritance: Inheritance,
) -> Checkpoint:
    corpus = final.corpus
    budget = results.budget
    evidence = corpus.evidence()
    groups = np.full(len(corpus.validation), -1, np.int32)
    groups[evidence.places] = evidence.groups
    sketches = np.unique(corpus.row_sketches[:, : budget.sketch_bytes], axis=0)
    added = slice(origin.rows, None)
    answers = corpus.labels.task.answers(corpus.targets[added] - 0.5)
    return Checkpoint(
        text=final.text,
        labels=corpus.labels,
        lexicon=results.lexicon,
        origin=origin,
        outcome=TrainingOutcome(
            results.epochs,
            results.mix.weights,
            corpus.validated_by,
            results.pruning,
            corpus.teacher_macro_f1,
            len(corpus.texts) - int((corpus.origins != LabelOrigin.MODEL).sum()) or None,
            corpus.assumed_accuracy,
        ),
        added_rows=packed_rows(corpus.texts[added], corpus.labels.name_lists(answers)),
        validated=results.finished,
        groups=groups,
        set_aside=evidence.set_aside,
        final=final.finished(budget, results.mix)[0],
        seen_ngrams=final.seen_ngrams(budget),
        row_hashes=corpus.row_hashes,
        row_sketches=sketches if budget.sketch_bytes else None,
        inheritance=inheritance,
        max_bytes=int(budget.settings.max_size),
        kept_rows=budget.kept_rows,
    )
