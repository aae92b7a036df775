"""Cutting a file or a traffic log into windows, each a bounded sample of its rows."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from textcnn.artifact.sections import TEXT_FEATURES
from textcnn.base.arrays import Floats1d, Records1d
from textcnn.base.sampling import Reservoir
from textcnn.data.dates import read_times
from textcnn.data.reader import open_table
from textcnn.data.table import Source
from textcnn.errors import DataError
from textcnn.inference.classifier import Classifier
from textcnn.traffic.features import text_features
from textcnn.traffic.reading import is_log, read_log
from textcnn.traffic.record import STORED_CHARACTERS

Period = Literal["day", "week"]
SAMPLE_ROWS = 10_000  # Enough to see any shift that is large enough to act on.
_FIELDS = TEXT_FEATURES.names or ()


class _Item(NamedTuple):
    time: float | None
    text: str | None
    label: str  # the true one, or empty
    features: tuple[float, ...] | None  # if this model's weights measured them
    stranger: str | None  # the other model version that answered


@dataclass(frozen=True)
class Window:
    features: Records1d  # `TEXT_FEATURES` of the sampled rows
    texts: list[str]  # one for each, masked; empty where the log holds none
    labels: list[str]  # one for each; empty where none was given
    rows: int  # before sampling
    start: dt.datetime | None = None
    strangers: dict[str, int] = field(default_factory=dict)  # version: rows that it answered
    unmeasured: int = 0  # rows that only another model measured, and whose text was not kept

    @classmethod
    def of(cls, classifier: Classifier, texts: list[str]) -> "Window":
        return _window(
            classifier, [_Item(None, text, "", None, None) for text in texts], len(texts)
        )


def read_windows(
    classifier: Classifier,
    source: Source,
    by: Period | None,
    notes: list[str],
    last_days: float | None = None,
) -> Iterator[Window]:
    """Oldest first. Days and weeks are UTC's, and weeks begin on Monday."""
    log = is_log(source.path) or (source.path.is_dir() and not any(source.path.iterdir()))
    if (by or last_days) and not (log or source.time):
        raise DataError(f"To cut {source.name} by time, name its date column with --time.")
    since = dt.datetime.now(dt.UTC).timestamp() - 86_400 * last_days if last_days else -np.inf
    since = _period_start(since, by) if by and last_days else since
    samples: dict[float, Reservoir[_Item]] = defaultdict(lambda: Reservoir(SAMPLE_ROWS))
    strangers: dict[float, Counter[str]] = defaultdict(Counter)
    unmeasured, newest = Counter[float](), None
    for item in (
        _from_log(classifier, source, notes) if log else _from_file(classifier, source, notes)
    ):
        key = 0.0
        if item.time is not None and (by or last_days) and item.time <= since:
            continue
        if item.time is not None and np.isfinite(item.time):
            key = _period_start(item.time, by) if by else 0.0
            newest = max(newest or item.time, item.time)
        sample = samples[key]
        if item.features or item.text is not None:
            sample.add(item)
        else:
            unmeasured[key] += 1
        if item.stranger:
            strangers[key][item.stranger] += 1
    for key in sorted(samples) or [0.0]:
        sample, moment = samples[key], key if by and newest is not None else newest
        start = None if moment is None else dt.datetime.fromtimestamp(moment, dt.UTC)
        window = _window(classifier, sample.items, sample.offered + unmeasured[key])
        yield replace(
            window, start=start, strangers=dict(strangers[key]), unmeasured=unmeasured[key]
        )
        del samples[key]


def _period_start(time: float, by: Period) -> float:
    day = time // 86_400
    return 86_400 * (day if by == "day" else day - (day + 3) % 7)  # 1 January 1970 was a Thursday.


def _from_log(classifier: Classifier, source: Source, notes: list[str]) -> Iterator[_Item]:
    base = classifier.base_version
    for record in read_log(source.path, notes):
        ours = record.measured_by == base
        measured = tuple(map(record.features.__getitem__, _FIELDS)) if ours else None
        # A server measures with the model that answers. The collector has its own copy.
        familiar = record.model in (base, classifier.version) or (ours and record.event is None)
        yield _Item(record.time, record.text, "", measured, None if familiar else record.model)


def _from_file(classifier: Classifier, source: Source, notes: list[str]) -> Iterator[_Item]:
    times: Floats1d | None = None
    if source.time:  # Read first and whole, because the column as a whole settles its spelling.
        if str(source.path) == "-":
            raise DataError("--time needs a file, not standard input. Save the rows first.")
        with open_table(source, need_label=False) as opened:
            cells = [(row.cells[opened.time or 0], row.number) for row in opened.table.rows]
        times = read_times([cell for cell, _ in cells], [n for _, n in cells], source.name)
        if undated := int(np.isinf(times).sum()):
            notes.append(f"{undated} row(s) have no time, so they are in no day or week.")
    with open_table(source, need_label=False) as opened:
        opened = opened.with_any_label(classifier.labels)
        for at, row in enumerate(opened.table.rows):
            label = opened.label_of(row).strip()
            yield _Item(
                None if times is None else float(times[at]), opened.text_of(row), label, None, None
            )
        notes += opened.notes


def _window(classifier: Classifier, items: list[_Item], rows: int) -> Window:
    # Another model's measurements say nothing of this one, so those rows are measured again.
    features = np.array([item.features or (0,) * len(_FIELDS) for item in items], TEXT_FEATURES)
    raw = [at for at, item in enumerate(items) if not item.features]
    texts = [item.text or "" for item in items]
    for part in (raw[start : start + 500] for start in range(0, len(raw), 500)):
        own = [texts[at] for at in part]
        features[part] = text_features(
            classifier, own, classifier.scores(own), classifier.record.drift_reference.seen_ngrams
        )
        for at, text in zip(part, own, strict=True):
            texts[at] = classifier.mask(text, STORED_CHARACTERS)
    return Window(features, texts, [item.label for item in items], rows)
