"""When each version answered, and the changes of version that follow from that."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

# For each version, in order, the times of its answers that came next to another version's, and of
# its first and its last
AnswerTimes = Mapping[str, Sequence[float]]
UNKNOWN_VERSION = ""  # of a text whose answer never reached the collector
_HOUR = 3_600
_MOST_SWITCHES = 6  # More, with no pause of an hour, are a canary: versions answer side by side.


class Change(NamedTuple):
    time: float  # of the first answer of another version
    before: str
    version: str  # that was left answering
    shared: tuple[str, ...] = ()  # the versions that answered side by side, if any did
    shared_until: float | None = None


def changes_in(windows: Iterable[AnswerTimes]) -> list[Change]:
    answers = sorted(
        (time, version)
        for window in windows
        for version, times in window.items()
        for time in times
        if version != UNKNOWN_VERSION
    )
    spells: list[list[Change]] = []
    for (_, before), (time, version) in itertools.pairwise(answers):
        if version != before:
            if not spells or time - spells[-1][-1].time >= _HOUR:
                spells.append([])
            spells[-1].append(Change(time, before, version))
    return [
        x for spell in spells for x in (spell if len(spell) <= _MOST_SWITCHES else [_as_one(spell)])
    ]


def _as_one(spell: Sequence[Change]) -> Change:
    shared = tuple(dict.fromkeys([spell[0].before, *(change.version for change in spell)]))
    return Change(spell[0].time, spell[0].before, spell[-1].version, shared, spell[-1].time)


def serving_in(windows: Sequence[AnswerTimes]) -> tuple[str, ...]:
    """The version that gave the newest answer, and then any that are answering beside it."""
    _, newest, version = max(
        (name != UNKNOWN_VERSION, times[-1], name) for x in windows for name, times in x.items()
    )
    for change in changes_in(windows)[-1:]:
        if change.shared_until and newest - change.shared_until < _HOUR:
            return tuple(dict.fromkeys([version, *change.shared]))
    return (version,)
