"""Cutting a file of texts into windows, as if one model had answered them all."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from textcnn.base.sampling import Reservoir
from textcnn.data.dates import read_times
from textcnn.data.planning.known_labels import KnownClasses
from textcnn.data.reader import open_table
from textcnn.data.source import Source
from textcnn.errors import DataError
from textcnn.inference.classifier import Classifier
from textcnn_monitoring.periods import Calendar, note_on_future
from textcnn_monitoring.windows import SAMPLE_ROWS, Row, Window, measured


def file_windows(
    classifier: Classifier,
    source: Source,
    calendar: Calendar,
    last_days: float | None,
    notes: list[str],
) -> Iterator[Window]:
    """The oldest first."""
    is_cut = bool(calendar.period or last_days)
    if is_cut and not source.time:
        raise DataError(f"To cut {source.name} by time, name its date column with --time.")
    since = calendar.since(last_days)
    tomorrow = calendar.tomorrow()
    samples = defaultdict[float, Reservoir[Row]](lambda: Reservoir(SAMPLE_ROWS))
    spans: dict[float, list[float]] = {}
    future = 0
    for moment, row in _rows(classifier, source, calendar, notes):
        future += moment >= tomorrow
        is_dated = since <= moment < tomorrow
        if is_dated or not is_cut:
            start = calendar.start(moment) if calendar.period else 0
            samples[start].add(row)
            if is_dated:
                first, last = spans.get(start, (moment, moment))
                spans[start] = [min(first, moment), max(last, moment)]
    notes += note_on_future(future * is_cut)
    for start in sorted(samples):
        sample = samples.pop(start)
        window = replace(measured(classifier, sample.items), rows=sample.offered)
        if span := spans.get(start):
            begins = start if calendar.period else min(span[-1], time.time())
            window = replace(window, start=begins, versions={classifier.version: span})
        yield window


def _rows(
    classifier: Classifier, source: Source, calendar: Calendar, notes: list[str]
) -> Iterator[tuple[float, Row]]:
    """Each with its time, which is minus infinity if it has none."""
    known = KnownClasses(classifier.labels)
    with open_table(source.for_model(classifier), need_label=False, known=known) as opened:
        times = None
        if (place := opened.plan.time) is not None:  # The whole column settles its spelling.
            cells = [(row.cells[place], row.number) for row in opened.table.rows]
            dates = [date for date, _ in cells]
            times = read_times(dates, [n for _, n in cells], source.name, calendar.zone)
            if undated := int(np.isinf(times).sum()):
                notes.append(f"{undated} row(s) have no time, so they are in no day or week.")
        for at, row in enumerate(opened.table.rows):
            moment = -np.inf if times is None else float(times[at])
            yield (
                moment,
                Row(opened.text_of(row), None, opened.label_of(row), opened.origin_of(row)),
            )
        notes += opened.notes
