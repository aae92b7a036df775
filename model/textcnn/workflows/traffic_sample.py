"""A model's scores on the labelled answers of a traffic log, weighted to stand for all of it."""

from pathlib import Path

import numpy as np

from textcnn.base.progress import OnProgress, tell
from textcnn.curation.logged_rows import as_rows, labelled_answers, with_weights
from textcnn.data.origins import LabelOrigin
from textcnn.errors import DataError
from textcnn.evaluation.evidence import evidence_among, notes_on
from textcnn.evaluation.held_out import HeldOut
from textcnn.evaluation.out_of_fold import stored_places
from textcnn.evaluation.trial import answers_of
from textcnn.inference.classifier import Classifier
from textcnn.labels.class_map import ClassMap
from textcnn.traffic.folders import class_map_of
from textcnn.traffic.table import TrafficTable


def held_out_in_log(
    classifier: Classifier, log: Path, class_map: ClassMap, on_progress: OnProgress
) -> HeldOut:
    table = TrafficTable(log)
    notes: list[str] = []
    answers = labelled_answers(table, notes)
    tell(on_progress, notes)
    classes = classifier.sections.labels
    rows = as_rows(answers, classes, classifier.fields, class_map or class_map_of(table.folder))
    if not len(rows):
        raise DataError(
            f"No text of {log} has a true label, and a model's own answers cannot show whether it "
            "is right. Load some with `textcnn feedback`; `textcnn review` draws texts to label. "
            "The log must also keep texts."
        )
    answers = [answers[at] for at in rows.rows]
    # Being right on a training text proves nothing. Being wrong on one, in service, is a fault.
    labels = classes.extended(rows.labels)
    is_wrong = ~labels.task.right(labels.numbers(rows.labels), answers_of(classifier, rows, labels))
    is_own = np.array([own.base_version == classifier.file.base_version for own in answers])
    counts_anyway = (is_own & is_wrong) | (stored_places(classifier, rows.texts) >= 0)
    origins = np.where(rows.origins == LabelOrigin.RANDOM, LabelOrigin.RANDOM, LabelOrigin.PICKED)
    evidence = evidence_among(rows.texts, origins, classifier, exempt=[counts_anyway])

    weighed = with_weights([answers[at] for at in evidence.places], table)
    weights = np.array([answer.weight for answer in weighed])
    is_picked = np.array([not answer.is_random for answer in weighed], np.bool_)
    evidence = evidence.weighted(weights).without(is_picked, "picked")
    if not len(evidence):
        raise DataError(
            f"The labels of {log} are no sample of its traffic. That takes labels for random "
            "answers of both decisions, accepted and reviewed, which the model has not learnt. "
            f"{' '.join(notes_on(evidence.set_aside))} Label the spot checks: `textcnn review` "
            "asks about those first."
        )
    return HeldOut.of(classifier, rows.take(evidence.places), evidence)
