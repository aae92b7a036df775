"""A whole training run. `_run_steps` has the numbered steps of docs/model.md, in their order."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from textcnn.artifact.model_file import ModelFile
from textcnn.artifact.provenance import Origin, Pruning, TrainingOutcome
from textcnn.artifact.sections import Model, TextSection
from textcnn.base.progress import Note, OnProgress, ignore
from textcnn.data.dataset import Dataset
from textcnn.data.splits import Fold
from textcnn.errors import SettingsError
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import bloom_filter
from textcnn.labels.legacy import Legacy
from textcnn.settings import TrainSettings
from textcnn.text.ngrams import ngrams
from textcnn.training.budget import Budget
from textcnn.training.calibration import Mix
from textcnn.training.checkpoint import Checkpoint, Validated
from textcnn.training.corpus import Corpus, split_corpus
from textcnn.training.devices import choose_device, one_thread, seeded, with_memory_advice
from textcnn.training.distilling import with_teacher
from textcnn.training.heads import Heads, ngram_matrix, weigh
from textcnn.training.initial import suited_to_start
from textcnn.training.lexicon import lexicon_bytes, plain_lexicon
from textcnn.training.loop import fit_together
from textcnn.training.provenance import describe_origin
from textcnn.training.vectors.loading import AUTO
from textcnn.training.word_head import WordKnowledge, is_worth_keeping, suggest_vectors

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
    if parent and parent.info().word_vectors and not settings.pretrained:
        settings = _with_vectors_of(parent, settings, on_progress)
    if start:
        codes = (*settings.codes, *start.text.rules.allowed_codes)
        settings = settings.model_copy(update={"codes": codes})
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


def _with_vectors_of(
    parent: Classifier, settings: TrainSettings, on_progress: OnProgress
) -> TrainSettings:
    """A model stores only a part of its word vectors, so they are read from their source again."""
    if (source := parent.record.provenance.origin.parameters["pretrained"]) != AUTO:
        raise SettingsError(
            f"The earlier model knows words from '{source}', and would forget them. Name those "
            "vectors again with --pretrained, or train without --from."
        )
    on_progress(Note("The earlier model was trained with --pretrained auto, and so is this one."))
    return settings.model_copy(update={"pretrained": AUTO})


def _run_steps(
    corpus: Corpus,
    settings: TrainSettings,
    parent: Model | None,
    device: torch.device,
    origin: Origin,
    on_progress: OnProgress,
) -> Checkpoint:
    budget, folds = Budget.plan(settings, corpus), corpus.folds
    # A parent that trained on the validation rows would make their scores too good. Then the
    # validated models are stand-ins trained from scratch, and only the final one continues.
    fair_parent = None if corpus.parent_saw_validation else parent
    knowledge = (
        WordKnowledge.load(corpus, settings, budget, on_progress) if settings.pretrained else None
    )

    # 2. Choose the tokens, and give each its context vector.
    models = [Heads.start(corpus, fold, fair_parent, settings, device) for fold in folds]

    # 3. Train the CNN until the validation loss stops falling.
    best_epoch = fit_together([x.cnn for x in models], folds, "training", on_progress)

    # 4. Fit the n-gram head.
    if settings.ngram_head:
        matrix = ngram_matrix(corpus, fair_parent)
        models = [replace(x, linear=matrix.fit(x.fold.fit)) for x in models]

    # 5. Weigh the heads against each other. A word network is kept only if it helps.
    mix, logits = weigh(models)
    word_epochs = 0
    if knowledge:
        with seeded(settings.seed, device):  # If it is left out, the rest is as if it never was.
            trainers = [knowledge.trainer(device) for _ in folds]
            word_epochs = fit_together(trainers, folds, "word vectors", on_progress)
        helped = [replace(x, words=words) for x, words in zip(models, trainers, strict=True)]
        helped_mix, helped_logits = weigh(helped)
        if is_worth_keeping(corpus, logits, helped_logits, on_progress):
            models, mix, logits = helped, helped_mix, helped_logits
        else:
            knowledge = None
    elif settings.preset != "classic":
        suggest_vectors(corpus, logits, on_progress)

    # 6. Prune them to the size budget.
    lexicon = knowledge.lexicon if knowledge else plain_lexicon(corpus, budget)
    budget = budget.after(knowledge.bytes if knowledge else lexicon_bytes(lexicon))
    before = None if all(x.fit_in(budget) for x in models) else corpus.validation_macro_f1(logits)
    if not all(x.cnn_fits_in(budget) for x in models):
        models = [x.with_smaller_cnn(budget) for x in models]
        fit_together([x.cnn for x in models], folds, "fine-tuning", on_progress)
    if before is not None:
        models = [x.with_fewer_ngrams(budget, mix) for x in models]
        mix, _ = weigh(models)
    validated = tuple(_validated(heads, budget, mix) for heads in models)
    after = corpus.validation_macro_f1(np.vstack([x.held_logits for x in validated]))

    # 7. Refit on all rows, the validation rows included.
    final = models[0]
    if settings.refit or corpus.parent_saw_validation:
        final = replace(final, fold=Fold(corpus.everything, corpus.everything[:0]))
        share = _REFIT_SHARE
        if len(folds) > 1 or corpus.parent_saw_validation:  # With all the tokens of all the rows
            fresh = Heads.start(corpus, final.fold, parent, settings, device)
            fresh = fresh if fresh.cnn_fits_in(budget) else fresh.with_smaller_cnn(budget)
            final, share = replace(final, tokens=fresh.tokens, cnn=fresh.cnn), share + (not parent)
        final.cnn.fit_for(
            final.fold.fit, max(2, round(share * best_epoch)), "refitting", on_progress
        )
        if final.words:
            epochs = max(2, round(_REFIT_SHARE * word_epochs))
            final.words.fit_for(final.fold.fit, epochs, "refitting", on_progress)
        final = replace(final, linear=final.linear and final.linear.matrix.fit(final.fold.fit))
        final = final.with_fewer_ngrams(budget, mix)

    pruning = None if before is None else Pruning(before, after)
    evidence = corpus.evidence()
    groups = np.full(len(corpus.validation), -1, np.int32)
    groups[evidence.places] = evidence.groups
    return Checkpoint(
        text=TextSection.of(corpus.tokenizer, final.tokens, corpus.fields),
        labels=corpus.labels,
        lexicon=lexicon,
        origin=origin,
        outcome=TrainingOutcome(
            best_epoch, mix.weights, corpus.validated_by, pruning, corpus.teacher_macro_f1
        ),
        validated=validated,
        groups=groups,
        set_aside=evidence.set_aside,
        final=final.finished(budget, mix)[0],
        row_hashes=corpus.row_hashes,
        row_sketches=np.unique(corpus.row_sketches[:, : budget.sketch_bytes], axis=0)
        if budget.sketch_bytes
        else None,
        legacy=Legacy(parent.policy.targets, parent.rules) if parent else Legacy(),
        max_bytes=int(settings.max_size),
        kept_rows=budget.kept_rows,
    )


def _validated(heads: Heads, budget: Budget, mix: Mix) -> Validated:
    corpus, (fit, held), (weights, logits) = heads.corpus, heads.fold, heads.finished(budget, mix)
    return Validated(
        TextSection.of(corpus.tokenizer, heads.tokens, corpus.fields),
        weights,
        fit.astype(np.int64),
        held.astype(np.int64),
        logits.astype(np.float32),
        bloom_filter(ngrams(corpus.scan_of(fit)), budget.bloom_bytes),
    )
