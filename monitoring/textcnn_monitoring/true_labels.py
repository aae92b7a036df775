"""Pooling each version's true labels over its windows, and testing them against its goals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from textcnn.evaluation.served import ServedFigures, Stratum
from textcnn.inference.classifier import Classifier
from textcnn.labels.policy import Basis
from textcnn.text.damage import DAMAGE
from textcnn_monitoring.causes import Cause
from textcnn_monitoring.goals import Goal, goals_of
from textcnn_monitoring.models import Models
from textcnn_monitoring.sequential import missed_runs
from textcnn_monitoring.signals import Reading
from textcnn_monitoring.windows import Window, open_problems

Days = list[list[Stratum]]


@dataclass(frozen=True)
class Quality:
    """A version's answers since its open problem began, or else since its last one ended."""

    served: ServedFigures
    since: float
    targets: dict[str, float] | None  # by signal; None if the version was not at hand
    causes: list[Cause]
    signals: dict[str, Reading]
    rests_on: Basis | None = None  # of its thresholds


def judge_labels(
    windows: Sequence[Window], models: Models, earlier: dict[str, Quality]
) -> tuple[list[Window], dict[str, Quality]]:
    """Return the windows with what their labels show, and each version's quality.

    `earlier` are the qualities of the last run, whose problems only labels can end.
    """
    judged = {
        own.id: replace(own, causes=own.text_causes, signals=dict(own.signals))
        if own.strata
        else own
        for own in windows
    }
    qualities = dict(earlier)
    for version in dict.fromkeys(stratum.version for own in windows for stratum in own.strata):
        found = models.find(version)
        answered = [own for own in judged.values() if own.strata and version in own.versions]
        classifier = found if found and found.version == version else None
        before = earlier.get(version)
        strata = [own for window in answered for own in window.strata if own.version == version]
        labels = sum(stratum.labelled + stratum.excluded for stratum in strata)
        # Version 0.3 kept no counts, and a few new labels must not end a problem that it found.
        if not (before and before.causes) or labels >= min(before.served.labelled, 100):
            days = _counted(version, answered, windows)
            qualities[version] = _pooled(classifier, answered, days, before)
    return list(judged.values()), qualities


def _counted(version: str, answered: Sequence[Window], windows: Sequence[Window]) -> Days:
    """Return each window's strata. Texts that a caller altered are left out once that has ended."""
    problems = open_problems([own for own in windows if own.model == answered[-1].model])
    faulty_since = [own.since for own in problems if own.cause.kind == "preprocessing"]
    days = []
    for window in answered:
        strata = [stratum for stratum in window.strata if stratum.version == version]
        faults = {cause.name for cause in window.causes if cause.kind == "preprocessing"}
        if faults and not any(since <= window.start for since in faulty_since):
            is_told_apart = faults <= {*DAMAGE, "empty"}  # Other faults leave no mark on a text.
            strata = [stratum for stratum in strata if is_told_apart and not stratum.is_damaged]
        days.append(strata)
    return days


def _pooled(
    classifier: Classifier | None, windows: Sequence[Window], days: Days, before: Quality | None
) -> Quality:
    """Also adds its findings to the windows."""
    everything = [stratum for day in days for stratum in day]
    goals = list(goals_of(classifier, everything)) if classifier else []
    onsets: dict[Goal, int] = {}
    recoveries = [0]
    for goal in goals:
        counts = list(_daily_counts(goal, days))
        runs = missed_runs(counts, goal.tested, goal.limit, goal.risk)
        if before and (reading := before.signals.get(goal.signal)) and reading.alarm:
            # More labels for the same days may weaken the evidence, which is no recovery.
            first = sum(window.start < before.since for window in windows)
            hits, trials = goal.counts([own for day in days[first:] for own in day])
            if hits < goal.limit * trials and all(end and end <= first for _, end in runs):
                runs.append((first, None))
        missed = {at for first, end in runs for at in range(first, end or len(days))}
        for at, window in enumerate(windows):
            _add_finding(window, goal, goal.counts(days[at]), is_missed=at in missed)
        recoveries += [end for _, end in runs if end]
        onsets.update((goal, first) for first, end in runs if not end)
    start = max(onsets.values() or recoveries)
    strata = [stratum for day in days[start:] for stratum in day]
    targets = {goal.signal: goal.usual for goal in goals if goal.kind == "promise"}
    quality = Quality(
        ServedFigures.of(strata),
        windows[start].start,
        targets if classifier else None,
        [],
        {},
        classifier.sections.policy.rests_on if classifier else None,
    )
    for goal in goals:
        hits, trials = goal.counts(strata)
        if goal in onsets and hits >= goal.limit * trials:  # It shows only over its own days.
            hits, trials = goal.counts([own for day in days[onsets[goal] :] for own in day])
        if trials:
            quality.signals[goal.signal], cause = goal.finding(
                hits, trials, is_missed=goal in onsets
            )
            quality.causes.extend([cause] * (goal in onsets))
    return quality


def _daily_counts(goal: Goal, days: Days) -> Iterator[tuple[float, float]]:
    """A day whose labels cannot measure the goal by themselves is pooled with the next."""
    waiting: list[Stratum] = []
    for day in days:
        waiting += day if any(stratum.labelled for stratum in day) else []
        yield (counts := goal.counts(waiting))
        waiting = [] if counts[1] else waiting


def _add_finding(window: Window, goal: Goal, counts: tuple[float, float], is_missed: bool) -> None:
    if counts[1]:
        is_missed &= counts[0] < goal.limit * counts[1]
        reading, cause = goal.finding(*counts, is_missed=is_missed)
        shown = getattr(window.served, goal.signal, None) or reading.value  # of all its answers
        window.signals[goal.signal] = replace(reading, value=shown)
        window.causes.extend([cause] * is_missed)
