"""Giving a model thresholds that meet some targets."""

from textcnn.base.progress import Note, OnProgress
from textcnn.data.dataset import Dataset
from textcnn.errors import SettingsError
from textcnn.evaluation.policy import HeldOut, fit_policy
from textcnn.evaluation.policy_outcome import PolicyOutcome
from textcnn.inference.classifier import Classifier
from textcnn.labels.policy import Targets


def set_thresholds(
    classifier: Classifier, targets: Targets, data: Dataset | None, on_progress: OnProgress
) -> PolicyOutcome:
    """They replace any that it had. They come from the unseen rows of `data`, if that is given."""
    if not targets:
        raise SettingsError("Give a target: --precision, --recall, --threshold or --keep-in-scope.")
    held_out = HeldOut.stored_in(classifier.record, classifier.label_space)
    if data:
        held_out = HeldOut.unseen_rows(classifier, data)
        on_progress(
            Note(f"{len(held_out.truth):,} of these {len(data):,} rows are new to the model.")
        )
    policy = fit_policy(classifier.label_space, held_out, targets)
    return PolicyOutcome.of(classifier.with_policy(policy), held_out)
