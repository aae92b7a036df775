"""Two versions' traffic, over the time in which both have been answering."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from textcnn.base.display import Block, Grid, Line, percent
from textcnn.traffic.reading import is_log, read_log

_CLASSES_SHOWN = 8


@dataclass
class _Traffic:
    texts: int = 0
    sums: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)

    def means(self) -> dict[str, float | None]:
        names = "sent_to_review", "confidence", "oov_rate"
        return {name: self.sums[name] / self.texts if self.texts else None for name in names}

    def share(self, label: str) -> float | None:
        return self.labels[label] / self.texts if self.texts else None


@dataclass(frozen=True)
class SideBySide:
    log: Path
    versions: dict[str, _Traffic]  # the current one, then the candidate

    @classmethod
    def read(cls, log: Path, current: str, candidate: str) -> "SideBySide":
        versions = {current: _Traffic(), candidate: _Traffic()}
        if not is_log(log):
            return cls(log, versions)
        since = min(
            (x.time for x in read_log(log, []) if x.model == candidate), default=float("inf")
        )
        for record in read_log(log, []):
            if record.time >= since and (traffic := versions.get(record.model or "")):
                traffic.texts += 1
                traffic.labels.update(record.labels or [record.label or "(no label)"])
                measured = {name: record.features[name] for name in ("confidence", "oov_rate")}
                traffic.sums.update({**measured, "sent_to_review": record.decision == "review"})
        return cls(log, versions)

    def as_dict(self) -> dict[str, Any]:
        return {
            version: {"texts": traffic.texts, **traffic.means(), "labels": traffic.labels}
            for version, traffic in self.versions.items()
        }

    def blocks(self) -> list[Block]:
        (current, old), (candidate, new) = self.versions.items()
        if not new.texts:
            return [
                Line(
                    f"{self.log} holds no traffic of the canary {candidate} to compare.",
                    "bad",
                )
            ]
        rows = [["texts", f"{old.texts:,}", f"{new.texts:,}"]]
        rows += [
            [name.replace("_", " "), percent(mean), percent(new.means()[name])]
            for name, mean in old.means().items()
        ]
        commonest = (old.labels + new.labels).most_common(_CLASSES_SHOWN)
        rows += [
            [label, percent(old.share(label)), percent(new.share(label))] for label, _ in commonest
        ]
        return [
            Grid(
                ["since the canary began", f"{current} (current)", f"{candidate} (canary)"],
                rows,
                [1, 2],
            )
        ]
