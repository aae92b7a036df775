"""What a registry knows about each version, and the list of them."""

import dataclasses
import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from textcnn.base.display import Block, Grid, Line, percent
from textcnn.evaluation.comparison import Comparison
from textcnn.inference.classifier import Classifier
from textcnn_serving.pointer import Move

_MOVES_SHOWN = 10


@dataclass(frozen=True)
class Release:
    """A version's `release.json`."""

    version: str
    published: str | None  # ISO 8601
    data_revision: str | None = None
    data_hash: str | None = None
    code_revision: str | None = None
    textcnn_version: str | None = None
    targets: Mapping[str, Any] = field(default_factory=dict)
    scores: Mapping[str, float | None] = field(default_factory=dict)
    verdict: str | None = None  # of the gate; None if nothing was checked
    reasons: list[str] = field(default_factory=list)
    fault: str | None = None  # why its model cannot be read

    @classmethod
    def of(cls, classifier: Classifier, published: str, gate: Comparison | None) -> "Release":
        release = cls(classifier.version, published, targets=classifier.policy.targets.as_dict())
        if provenance := classifier.info().provenance:
            origin, validation = provenance.origin, provenance.validation
            release = dataclasses.replace(
                release,
                data_revision=origin.data_revision,
                data_hash=origin.data_hash,
                code_revision=origin.code_revision,
                textcnn_version=origin.textcnn_version,
                scores={
                    "held_out_accuracy": validation.accuracy,
                    "held_out_macro_f1": validation.macro_f1,
                },
            )
        if not gate:
            return release
        tested = {} if gate.tested_macro_f1 is None else {"gate_macro_f1": gate.tested_macro_f1}
        return dataclasses.replace(
            release, scores={**release.scores, **tested}, verdict=gate.verdict, reasons=gate.reasons
        )


@dataclass(frozen=True)
class Listing:
    current: str | None
    versions: list[Release]  # oldest first
    moves: tuple[Move, ...]

    def as_dict(self) -> dict[str, Any]:
        versions = [vars(x) | {"current": x.version == self.current} for x in self.versions]
        return {"current": self.current, "versions": versions, "moves": list(map(vars, self.moves))}

    def blocks(self) -> list[Block]:
        if not self.versions:
            return [Line("Nothing has been published here yet.")]
        header = [
            "",
            "version",
            "published",
            "data",
            "code",
            "held-out F1",
            "gate F1",
            "gate",
            "targets",
        ]
        moves = [
            (_local(move.time), move.action, move.before or "-", move.version)
            for move in self.moves[-_MOVES_SHOWN:]
        ]
        return [
            Grid(header, list(map(self._row, self.versions)), [5, 6]),
            Grid(["the pointer moved", "by", "from", "to"], moves),
        ]

    def _row(self, release: Release) -> list[str]:
        return [
            "current" if release.version == self.current else "",
            release.version,
            _local(release.published),
            (release.data_revision or release.data_hash or "-")[:12],
            (release.code_revision or release.textcnn_version or "-")[:8],
            percent(release.scores.get("held_out_macro_f1")),
            percent(release.scores.get("gate_macro_f1")),
            "damaged" if release.fault else release.verdict or "not checked",
            ", ".join(release.targets) or "none",
        ]


def _local(time: str | None) -> str:
    return f"{dt.datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}" if time else "-"
