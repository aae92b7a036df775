"""A window is the texts that one model answered in one period, with their measurements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, zip_longest
from typing import NamedTuple

import numpy as np

from textcnn.artifact.sections import TEXT_FEATURES
from textcnn.base.arrays import Records1d
from textcnn.data.origins import LabelOrigin
from textcnn.evaluation.evidence import SetAside, evidence_among
from textcnn.evaluation.served import Graded, Tally
from textcnn.inference.classifier import Classifier
from textcnn.labels.names import Label, names_of
from textcnn.labels.policy import Targets
from textcnn.traffic.features import meter_for
from textcnn.traffic.record import STORED_CHARACTERS
from textcnn_monitoring.versions import AnswerTimes

SAMPLE_ROWS = 10_000  # Enough to see any shift that is large enough to act on.
FEATURE_NAMES = TEXT_FEATURES.names or ()
_ROWS_AT_ONCE = 500


class Row(NamedTuple):
    text: str | None
    features: tuple[float, ...] | None = None  # if the model that served it measured them
    label: Label | None = None  # the true one, in a file
    origin: LabelOrigin = LabelOrigin.UNMARKED


@dataclass(frozen=True)
class Window:
    features: Records1d = field(default_factory=lambda: np.zeros(0, TEXT_FEATURES))  # of a sample
    texts: list[str] = field(default_factory=list)  # of that sample; empty where the log has none
    rows: int = 0  # before sampling
    model: str = ""  # the base version, which models share if only their thresholds differ
    start: float | None = None  # of its period; without periods, the time of its newest row
    versions: AnswerTimes = field(default_factory=dict)
    unmeasured: int = 0  # rows that only another model measured, and whose text was not kept
    labelled: int = 0  # rows with a true label, whether or not it is evidence
    tally: Tally = field(default_factory=Tally)
    unseen: list[Graded] = field(default_factory=list)  # of its graded rows, those new to the model
    sample: list[Graded] = field(default_factory=list)  # of those, the ones that are not picked
    promises: Mapping[str, Targets] = field(default_factory=dict)  # by version
    set_aside: SetAside = field(default_factory=dict)  # labelled rows that are no evidence

    @classmethod
    def of(cls, classifier: Classifier, texts: list[str], labels: Sequence[Label] = ()) -> "Window":
        rows = [Row(text, label=label) for text, label in zip_longest(texts, labels)]
        return measured(classifier, rows)


def measured(classifier: Classifier, rows: Sequence[Row]) -> Window:
    """Measure the rows that lack their features, and grade those that have a label."""
    features = np.array([row.features or (0,) * len(FEATURE_NAMES) for row in rows], TEXT_FEATURES)
    texts = [row.text or "" for row in rows]
    raw = [at for at, row in enumerate(rows) if not row.features]
    meter = meter_for(classifier)
    for start in range(0, len(raw), _ROWS_AT_ONCE):
        part = raw[start : start + _ROWS_AT_ONCE]
        batch = [texts[at] for at in part]
        scores = classifier.engine.scores(batch)
        features[part] = meter.measure(batch, scores).features
        for at, text in zip(part, batch, strict=True):
            texts[at] = classifier.sections.text.mask(text, STORED_CHARACTERS)
    window = Window(features, texts, len(rows), classifier.file.base_version)
    labelled = [row for row in rows if row.label is not None]
    return _with_grades(window, classifier, labelled) if labelled else window


def _with_grades(window: Window, classifier: Classifier, rows: Sequence[Row]) -> Window:
    texts = [row.text or "" for row in rows]
    evidence = evidence_among(texts, np.array([row.origin for row in rows]), classifier)
    window = replace(window, labelled=len(rows), set_aside=evidence.set_aside)
    texts = [texts[at] for at in evidence.places.tolist()]
    truths = [names_of(rows[at].label or ()) for at in evidence.places.tolist()]
    labels = classifier.sections.labels
    if not labels.matrix(labels.numbers(truths)).any():  # Then they are not its labels at all.
        return window
    version = classifier.version
    graded = [
        Graded(truth, tuple(answer.labels), answer.decision == "accept", version, text)
        for truth, answer, text in zip(truths, classifier.predict(texts), texts, strict=True)
    ]
    tally = Tally(len(graded), sum(row.is_accepted for row in graded), graded)
    promises = {version: classifier.sections.policy.targets}
    return replace(window, tally=tally, unseen=graded, sample=graded, promises=promises)


def with_served(window: Window, classifier: Classifier | None, tally: Tally) -> Window:
    """The figures are of all that was served, and the tests of the rows that are evidence."""
    window = replace(window, labelled=len(tally.graded), tally=tally)
    if not classifier or not (tally.graded or tally.corrections):
        return window
    graded = tally.graded
    is_picked = tally.picked()
    with_text = np.flatnonzero([bool(row.text) for row in graded])
    texts = [graded[at].text for at in with_text]
    evidence = evidence_among(texts, np.zeros(len(texts)), classifier)
    is_unseen = ~np.isin(np.arange(len(graded)), np.delete(with_text, evidence.places))
    picked = tally.corrections + int((is_picked & is_unseen).sum())
    return replace(
        window,
        unseen=list(compress(graded, is_unseen)),
        sample=list(compress(graded, is_unseen & ~is_picked)),
        set_aside={**evidence.set_aside, "picked": picked},
    )
