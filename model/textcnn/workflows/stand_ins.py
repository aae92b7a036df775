"""Measuring a model that has learnt its test rows, through a stand-in that has not.

A stand-in is trained with the model's own settings, targets and rules, on all its other rows.
"""

import numpy as np

from textcnn.base.progress import Note, OnProgress, ignore
from textcnn.data.dataset import Dataset
from textcnn.errors import SettingsError
from textcnn.evaluation.compare import compare
from textcnn.evaluation.comparison import Comparison
from textcnn.evaluation.evidence import FEWEST_GROUPS, SetAside, evidence_among
from textcnn.inference.classifier import Classifier
from textcnn.labels.policy import Policy
from textcnn.settings import ExportSettings, Settings, TrainSettings
from textcnn.training.provenance import PATH_SETTINGS
from textcnn.workflows.prepared import Prepared
from textcnn.workflows.thresholds import set_thresholds


def has_learnt_test_rows(model: Classifier, prepared: Prepared) -> bool:
    learnt = model.file.record.provenance.origin.data_hash
    return prepared.is_by_time and learnt == prepared.learnt.fingerprint()


def stand_in_for(
    model: Classifier, rows: Dataset, settings: Settings, on_progress: OnProgress
) -> Classifier:
    from textcnn.export.finishing import export
    from textcnn.training.recipe import train

    on_progress(Note(f"Training a stand-in on {len(rows):,} rows, to measure on newer ones."))
    checkpoint = train(rows, _settings_of(model, settings.train))
    loss = settings.export.max_quantisation_loss
    plain = ExportSettings(max_quantisation_loss=loss, keep_targets=False, keep_rules=False)
    return _with_policy_of(model, export(checkpoint, rows, plain))


def gate_on(
    prepared: Prepared,
    old: Classifier | None,
    new: Classifier,
    settings: Settings,
    on_progress: OnProgress,
) -> Comparison:
    test = prepared.test
    training = prepared.training
    stand_in = None
    left_out: SetAside = {}
    if has_learnt_test_rows(new, prepared) and not (old and old.version == new.version):
        is_same_model = old and old.file.base_version == new.file.base_version
        if old and not is_same_model:
            training, test, left_out = _split_for(old, prepared)
        stand_in = stand_in_for(new, training, settings, on_progress)
        if old and is_same_model:
            old = _with_policy_of(old, stand_in)
    result = compare(
        old, new, test, settings.gate, training, class_map=prepared.class_map, stand_in=stand_in
    )
    result.set_aside = {why: rows + left_out.get(why, 0) for why, rows in result.set_aside.items()}
    return result


def _split_for(old: Classifier, prepared: Prepared) -> tuple[Dataset, Dataset, SetAside]:
    """Hold out the newer half of the test rows that the old model has not learnt.

    Without the rest the stand-in could know less than the old model, and never a new topic.
    """
    test = prepared.test
    assert test.times is not None
    evidence = evidence_among(test.texts, test.origins, old)
    unseen = evidence.places
    dated = unseen[np.isfinite(test.times[unseen])]
    older = dated[np.argsort(test.times[dated], kind="stable")][: len(dated) // 2]
    held = np.setdiff1d(unseen, older) if len(older) >= FEWEST_GROUPS else unseen
    if not len(held):
        return prepared.training, test, {}
    learnt = test.take(np.setdiff1d(np.arange(len(test)), held))
    left_out = evidence.without(~np.isin(unseen, held), "trained_on").set_aside
    return prepared.training.followed_by(learnt), test.take(held), left_out


def _settings_of(model: Classifier, here: TrainSettings) -> TrainSettings:
    """A model records only the names of the files that it needed, so those are found as here."""
    recorded = model.file.record.provenance.origin.parameters
    local = {
        name: getattr(here, name) or recorded[name] for name in PATH_SETTINGS if recorded.get(name)
    }
    return TrainSettings.model_validate({**recorded, **local, "device": here.device})


def _with_policy_of(model: Classifier, stand_in: Classifier) -> Classifier:
    rules = [x for x in model.sections.rules if not x.label or x.label in stand_in.labels]
    ruled = Classifier(stand_in.file.with_policy(Policy(), tuple(rules)))
    if not (targets := model.sections.policy.targets):
        return ruled
    try:
        return set_thresholds(ruled, targets, None, ignore).classifier
    except SettingsError as error:
        raise SettingsError(
            f"The model's targets cannot be tested, since its stand-in cannot meet them. {error}"
        ) from error
