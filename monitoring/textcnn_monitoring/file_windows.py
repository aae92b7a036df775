"""Cutting a file of texts into windows, as if one model had answered them all."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from textcnn.base.sampling import Reservoir
from textcnn.data.dates import read_times
from textcnn.data.origins import LabelOrigin
from textcnn.data.planning.known_labels import KnownClasses
from textcnn.data.reader import OpenTable, open_table
from textcnn.data.side_tables.class_map import read_class_map
from textcnn.data.source import Source
from textcnn.errors import DataError
from textcnn.evaluation.evidence import SetAside, evidence_among
from textcnn.evaluation.served import Grader, Stratum
from textcnn.inference.classifier import Classifier
from textcnn.labels.names import Label, names_of
from textcnn_monitoring.drift import diagnose
from textcnn_monitoring.periods import Calendar, note_on_future
from textcnn_monitoring.samples import SAMPLE_ROWS, Sample, thinned
from textcnn_monitoring.windows import Window, stable_id


class _FileRow(NamedTuple):
    text: str
    label: Label | None
    origin: LabelOrigin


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
    samples = defaultdict[float, Reservoir[_FileRow]](lambda: Reservoir(SAMPLE_ROWS))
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
    grader = Grader(
        {classifier.version: classifier.sections.labels}, read_class_map(source.class_map)
    )
    for start, drawn in sorted(samples.items()):
        span = spans.get(start, [time.time()])
        sample = Sample.of(classifier, [row.text for row in drawn.items])
        yield Window(
            stable_id(f"{source.name!a} {classifier.file.base_version} {calendar} {start}"),
            calendar,
            start if calendar.period else min(span[-1], time.time()),
            classifier.file.base_version,
            {classifier.version: span},
            drawn.offered,
            is_dated=start in spans,
            check=source.name,
            **diagnose(classifier, sample)._asdict(),
        ).with_strata(*_graded(classifier, grader, drawn.items))


def _graded(
    classifier: Classifier, grader: Grader, rows: Sequence[_FileRow]
) -> tuple[list[Stratum], SetAside]:
    """A file is no traffic, so it is measured as test rows are: on new texts, each once."""
    if not (rows := [row for row in rows if row.label is not None]):
        return [], {}
    origins = np.array([row.origin for row in rows])
    evidence = evidence_among([row.text for row in rows], origins, classifier)
    rows = [rows[at] for at in evidence.places[np.unique(evidence.groups, return_index=True)[1]]]
    truths = [names_of(row.label or ()) for row in rows]
    names = {name for truth in truths for name in truth}
    if len(grader.unknown_to_all(names)) == len(names):  # Then they are not its labels at all.
        return [], evidence.set_aside
    graded = (
        (classifier.version, answer.decision == "accept", False, truth, answer.labels, True, 1)
        for truth, answer in zip(
            truths, classifier.predict([row.text for row in rows]), strict=True
        )
    )
    return grader.strata(graded, classifier.sections.policy.targets.recall), evidence.set_aside


def _rows(
    classifier: Classifier, source: Source, calendar: Calendar, notes: list[str]
) -> Iterator[tuple[float, _FileRow]]:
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
        left_out = _left_out_by_weight(opened, notes)
        for at, row in enumerate(opened.table.rows):
            if at in left_out:
                continue
            moment = -np.inf if times is None else float(times[at])
            yield moment, _FileRow(opened.text_of(row), opened.label_of(row), opened.origin_of(row))
        notes += opened.notes


def _left_out_by_weight(opened: OpenTable, notes: list[str]) -> set[int]:
    """Return the places of the rows to skip, since the tests of drift take no weights."""
    columns = opened.origin_columns
    if columns.weight is None:
        return set()
    weights = [columns.read_sampling(row, opened.source.name)[0] for row in opened.table.rows]
    if places := np.flatnonzero(~thinned(np.array(weights))).tolist():
        notes.append(
            f"{len(places):,} row(s) of low weight are left out, so that the rest are like "
            "the traffic. `textcnn evaluate` uses them all."
        )
    return set(places)
