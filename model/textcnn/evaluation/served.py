"""How good the answers were as they were served, judged by the true labels that came back."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import AnyArray, Bools1d, Ints1d
from textcnn.evaluation.evidence import share_interval
from textcnn.labels.metrics import Interval
from textcnn.labels.names import same_label
from textcnn.labels.space import LabelSpace
from textcnn.text.likeness import near_groups
from textcnn.text.tokenizer import default_tokenizer
from textcnn.traffic.feedback import Labelled


@dataclass(frozen=True)
class ServedFigures:
    """Of some traffic. A figure is None if no label bears on it."""

    texts: int
    labelled: int
    labelled_share: float | None
    accuracy: float | None
    accuracy_interval: Interval | None
    precision: float | None  # of the answers that were accepted
    precision_interval: Interval | None

    @classmethod
    def of(cls, texts: int, right: Bools1d, accepted: Bools1d, groups: Ints1d) -> "ServedFigures":
        return cls(
            texts,
            len(right),
            len(right) / texts if texts else None,
            *_share(right, groups),
            *_share(right[accepted], groups[accepted]),
        )


def _share(hits: Bools1d, groups: Ints1d) -> tuple[float | None, Interval | None]:
    return (float(hits.mean()), share_interval(hits, groups)) if len(hits) else (None, None)


class ServedQuality(NamedTuple):
    overall: ServedFigures
    by_version: dict[str, ServedFigures]  # in the order in which they first answered
    by_day: dict[str, ServedFigures]  # by this machine's clock
    corrections: int  # texts that have only a correction, and so are in no figure
    never_served: list[str]  # true labels that no answer has


def served_quality(traffic: Iterable[Labelled]) -> ServedQuality:
    sizes = Counter[tuple[str, str]]()  # A part of the traffic is a kind and a name.
    members = defaultdict[tuple[str, str], list[int]](list)
    right: list[bool] = []
    accepted = []
    texts = []
    keys = []
    corrections = 0
    answered: set[str] = set()
    true: set[str] = set()
    for record, _, latest, truth in traffic:
        if not (record.model and record.decision):  # The answer never reached the collector.
            continue
        day = dt.datetime.fromtimestamp(record.time).astimezone().date().isoformat()
        parts = ("all", ""), ("version", record.model), ("day", day)
        sizes.update(parts)
        answered.update(record.labels or [record.label or ""])
        true.update(latest.labels if latest else ())
        corrections += bool(latest and not truth)
        if truth:
            for part in parts:
                members[part].append(len(right))
            right.append(same_label(truth.labels, tuple(record.labels or ()) or record.label or ()))
            accepted.append(record.decision == "accept")
            texts.append(record.text or "")
            keys.append(int(truth.key, 16))
    # Where the log keeps no texts, only a repeated id shows a copy.
    alike = near_groups(default_tokenizer().scan(texts)) if texts else np.zeros(0, np.uint64)
    has_text = np.array(list(map(bool, texts)), np.bool_)
    groups = np.unique(np.where(has_text, alike, np.array(keys, np.uint64)), return_inverse=True)[1]
    columns: list[AnyArray] = [np.array(right, np.bool_), np.array(accepted, np.bool_), groups]

    def figures(part: tuple[str, str]) -> ServedFigures:
        return ServedFigures.of(sizes[part], *(column[members[part]] for column in columns))

    return ServedQuality(
        figures(("all", "")),
        {name: figures((kind, name)) for kind, name in sizes if kind == "version"},
        {name: figures((kind, name)) for kind, name in sorted(sizes) if kind == "day"},
        corrections,
        LabelSpace(tuple(answered)).lacking(sorted(true)),
    )
