"""What a registry knows about each version, and the list of them."""

import dataclasses
import datetime as dt
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from textcnn.base.display import Block, Grid, Line, percent
from textcnn.base.git import Commit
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
    code_revision: str | None = None  # of the user's project, when it was first published
    uncommitted_changes: bool = False  # in that project
    textcnn_revision: str | None = None
    textcnn_version: str | None = None
    targets: Mapping[str, Any] = field(default_factory=dict)
    scores: Mapping[str, float | None] = field(default_factory=dict)
    verdict: str | None = None  # of the gate; None if nothing was checked
    reasons: list[str] = field(default_factory=list)
    fault: str | None = None  # why its model cannot be read

    @classmethod
    def parse(cls, content: bytes) -> "Release":
        document = dict(json.loads(content))
        if "textcnn_revision" not in document:  # Version 0.2.0 kept it as the code revision.
            document["textcnn_revision"] = document.pop("code_revision", None)
        return cls(**document)

    @property
    def commit(self) -> Commit | None:
        return Commit(self.code_revision, self.uncommitted_changes) if self.code_revision else None

    def from_commit(self, commit: Commit | None) -> "Release":
        if not commit:
            return self
        return dataclasses.replace(
            self, code_revision=commit.revision, uncommitted_changes=commit.has_changes
        )

    @classmethod
    def of(cls, classifier: Classifier, published: str, gate: Comparison | None) -> "Release":
        release = cls(
            classifier.version, published, targets=classifier.sections.policy.targets.as_dict()
        )
        if provenance := classifier.info().provenance:
            origin = provenance.origin
            validation = provenance.validation
            release = dataclasses.replace(
                release,
                data_revision=origin.data_revision,
                data_hash=origin.data_hash,
                textcnn_revision=origin.code_revision,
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
    uri: str
    current: str | None
    versions: list[Release]  # oldest first
    moves: tuple[Move, ...]

    def as_dict(self) -> dict[str, Any]:
        versions = [vars(x) | {"current": x.version == self.current} for x in self.versions]
        return {"current": self.current, "versions": versions, "moves": list(map(vars, self.moves))}

    def blocks(self) -> list[Block]:
        if not self.versions:
            return [Line(f"Nothing has been published to {self.uri} yet.")]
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
            (release.code_revision or "-")[:8] + "+" * release.uncommitted_changes,
            percent(release.scores.get("held_out_macro_f1")),
            percent(release.scores.get("gate_macro_f1")),
            "damaged" if release.fault else release.verdict or "not checked",
            ", ".join(release.targets) or "none",
        ]


def _local(time: str | None) -> str:
    return f"{dt.datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}" if time else "-"
