"""Cutting a file or a traffic log into windows. A window is what one model served in one period."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from textcnn.artifact.sections import TEXT_FEATURES
from textcnn.base.arrays import Floats1d, Records1d
from textcnn.base.sampling import Reservoir
from textcnn.data.dates import read_times
from textcnn.data.origins import LabelOrigin
from textcnn.data.planning.known_labels import KnownClasses
from textcnn.data.reader import open_table
from textcnn.data.source import Source
from textcnn.errors import DataError
from textcnn.evaluation.evidence import SetAside, evidence_among
from textcnn.inference.classifier import Classifier
from textcnn.labels.names import Label
from textcnn.traffic.features import plain_answers, text_features
from textcnn.traffic.reading import is_log, read_log
from textcnn.traffic.record import STORED_CHARACTERS
from textcnn_monitoring.models import Models
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.stints import Span, Turns

SAMPLE_ROWS = 10_000  # Enough to see any shift that is large enough to act on.
_FIELDS = TEXT_FEATURES.names or ()
_ROWS_AT_ONCE = 500


class _Item(NamedTuple):
    time: float | None
    text: str | None
    label: Label | None  # the true one
    features: tuple[float, ...] | None  # if the model that served it measured them
    model: str  # the base version of that model
    version: str
    may_share: bool = False  # whether another version may answer at the same time, as a canary does
    origin: LabelOrigin = LabelOrigin.UNMARKED


@dataclass(frozen=True)
class Window:
    features: Records1d  # TEXT_FEATURES of the sampled rows
    texts: list[str]  # one for each, masked; empty where the log holds none
    rows: int  # before sampling
    model: str = ""  # the base version, which models share if only their thresholds differ
    start: float | None = None  # of its period; without periods, the time of its newest row
    versions: dict[str, Span] = field(default_factory=dict)  # when each answered
    stints: dict[str, list[Span]] = field(default_factory=dict)  # the same, around interruptions
    unmeasured: int = 0  # rows that only another model measured, and whose text was not kept
    labelled: int = 0  # of the sampled rows
    # Whether the model is right, by the place of the first row of each group that is evidence
    right: dict[int, bool] = field(default_factory=dict)
    set_aside: SetAside = field(default_factory=dict)  # labelled rows that are no evidence

    @classmethod
    def of(cls, classifier: Classifier, texts: list[str], labels: Sequence[Label] = ()) -> "Window":
        model, pairs = (
            (classifier.file.base_version, classifier.version),
            zip_longest(texts, labels),
        )
        return _measured(classifier, [_Item(None, *pair, None, *model) for pair in pairs])


class _Gathering:
    """A window while its rows are being read."""

    def __init__(self) -> None:
        self.sample, self.unmeasured = Reservoir[_Item](SAMPLE_ROWS), 0
        self.versions: dict[str, Span] = {}

    def add(self, item: _Item, turns: Turns) -> None:
        """`turns` is shared by the windows of one period."""
        if item.features or item.text is not None:
            self.sample.add(item)
        else:
            self.unmeasured += 1
        if (moment := item.time) is not None and moment > -np.inf:
            first, last = self.versions.get(item.version, (moment, moment))
            self.versions[item.version] = min(first, moment), max(last, moment)
            turns.add(item.version, moment, may_share=item.may_share)

    @property
    def newest(self) -> float | None:
        return max((last for _, last in self.versions.values()), default=None)


def read_windows(
    models: Models,
    source: Source,
    calendar: Calendar,
    notes: list[str],
    last_days: float | None = None,
) -> Iterator[Window]:
    """In the order of their newest rows. A file's rows are all taken as the main model's."""
    by = calendar.period
    log = is_log(source.path) or (source.path.is_dir() and not any(source.path.iterdir()))
    if (by or last_days) and not (log or source.time):
        raise DataError(f"To cut {source.name} by time, name its date column with --time.")
    since = time.time() - 86_400 * last_days if last_days else np.finfo(float).min
    since = calendar.start(since) if by and last_days else since
    gathered: dict[tuple[float, str], _Gathering] = defaultdict(_Gathering)
    turns: dict[float, Turns] = defaultdict(Turns)
    start = end = 0.0
    items = (
        _from_log(models, source, notes)
        if log
        else _from_file(models.main, source, calendar, notes)
    )
    for item in items:
        if item.time is not None and (by or last_days) and item.time < since:
            continue
        if by and item.time is not None and not start <= item.time < end:
            end = calendar.end(start := calendar.start(item.time))
        gathered[start, item.model].add(item, turns[start])
    if not gathered:
        yield Window.of(models.main, [])
    for key in sorted(gathered, key=lambda key: gathered[key].newest or 0):
        (start, model), gathering = key, gathered.pop(key)
        classifier = models.find(model)
        window = (
            _measured(classifier, gathering.sample.items)
            if classifier
            else Window.of(models.main, [])
        )
        yield replace(
            window,
            rows=gathering.sample.offered + gathering.unmeasured,
            model=model,
            start=start if by else gathering.newest,
            versions=gathering.versions,
            stints={
                name: x
                for name, x in turns[start].interrupted().items()
                if name in gathering.versions
            },
            unmeasured=gathering.unmeasured + (0 if classifier else gathering.sample.offered),
        )


def _from_log(models: Models, source: Source, notes: list[str]) -> Iterator[_Item]:
    for record in read_log(source.path, notes):
        version = record.model or record.measured_by  # The collector may have missed the answer.
        served_by = models.find(version)
        # A server measures with the model that answers. The collector may have had another one.
        fallback = record.measured_by if record.event is None else version
        model = served_by.file.base_version if served_by else fallback
        measured = (
            tuple(map(record.features.__getitem__, _FIELDS))
            if record.measured_by == model
            else None
        )
        yield _Item(
            record.time, record.text, None, measured, model, version, record.event is not None
        )


def _from_file(
    classifier: Classifier, source: Source, calendar: Calendar, notes: list[str]
) -> Iterator[_Item]:
    model = classifier.file.base_version, classifier.version
    known = KnownClasses(classifier.labels)
    with open_table(source.for_model(classifier), need_label=False, known=known) as opened:
        times: Floats1d | None = None
        if (place := opened.plan.time) is not None:  # The whole column settles its spelling.
            cells = [(row.cells[place], row.number) for row in opened.table.rows]
            dates = [date for date, _ in cells]
            times = read_times(dates, [n for _, n in cells], source.name, calendar.zone)
            if undated := int(np.isinf(times).sum()):
                notes.append(f"{undated} row(s) have no time, so they are in no day or week.")
        for at, row in enumerate(opened.table.rows):
            label = opened.label_of(row)
            moment = None if times is None else float(times[at])
            yield _Item(
                moment, opened.text_of(row), label, None, *model, origin=opened.origin_of(row)
            )
        notes += opened.notes


def _measured(classifier: Classifier, items: list[_Item]) -> Window:
    features = np.array([item.features or (0,) * len(_FIELDS) for item in items], TEXT_FEATURES)
    raw = [at for at, item in enumerate(items) if not item.features]
    texts, seen_ngrams = (
        [item.text or "" for item in items],
        classifier.file.record.drift_reference.seen_ngrams,
    )
    for start in range(0, len(raw), _ROWS_AT_ONCE):
        part = raw[start : start + _ROWS_AT_ONCE]
        batch = [texts[at] for at in part]
        features[part] = text_features(
            classifier.sections, batch, classifier.engine.scores(batch), seen_ngrams
        )
        for at, text in zip(part, batch, strict=True):
            texts[at] = classifier.sections.text.mask(text, STORED_CHARACTERS)
    labelled = {at: item.label for at, item in enumerate(items) if item.label is not None}
    window = Window(
        features, texts, len(items), classifier.file.base_version, labelled=len(labelled)
    )
    return _with_accuracy(window, classifier, items, labelled) if labelled else window


def _with_accuracy(
    window: Window, classifier: Classifier, items: list[_Item], labelled: dict[int, Label]
) -> Window:
    origins = np.array([items[at].origin for at in labelled])
    evidence = evidence_among([items[at].text or "" for at in labelled], origins, classifier)
    firsts = evidence.places[np.unique(evidence.groups, return_index=True)[1]]
    places = np.array(list(labelled))[firsts].tolist()
    labels = classifier.sections.labels
    truth = labels.numbers([labelled[at] for at in places])
    if not labels.matrix(truth).any():  # Then they are not this model's labels at all.
        return replace(window, set_aside=evidence.set_aside)
    probabilities = classifier.engine.scores([items[at].text or "" for at in places]).probabilities
    right = labels.task.right(truth, plain_answers(labels, probabilities)).tolist()
    return replace(
        window, right=dict(zip(places, right, strict=True)), set_aside=evidence.set_aside
    )
