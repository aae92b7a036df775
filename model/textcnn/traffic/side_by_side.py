"""Two versions' traffic, over the time in which both have been answering."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textcnn.base.display import Block, Grid, Line, percent
from textcnn.traffic.folders import is_log
from textcnn.traffic.table import TrafficTable

_CLASSES_SHOWN = 8
_MEANS = ("sent_to_review", "confidence", "oov_rate")
_SHARED = """
FROM answers WHERE version = $1 AND time >= (SELECT min(time) FROM answers WHERE version = $2)
"""
_FIGURES = f"""
SELECT count(*), avg((decision IS NOT DISTINCT FROM 'review')::INT), avg(confidence), avg(oov_rate),
    (SELECT histogram(name) FROM (
        SELECT unnest(if(answered = [], ['(no label)'], answered)) AS name {_SHARED}))
{_SHARED}
"""


@dataclass(frozen=True)
class SideBySide:
    log: Path
    versions: dict[str, dict[str, Any]]  # the figures of the current one, then of the candidate

    @classmethod
    def read(cls, log: Path, current: str, candidate: str) -> "SideBySide":
        table = TrafficTable(log) if is_log(log) else None
        versions: dict[str, dict[str, Any]] = {}
        for version in (current, candidate):
            row: Any = table.rows(_FIGURES, version, candidate)[0] if table else (0, *[None] * 4)
            means = dict(zip(_MEANS, row[1:], strict=False))
            versions[version] = {"texts": row[0], **means, "labels": Counter(row[-1])}
        return cls(log, versions)

    def blocks(self) -> list[Block]:
        (current, old), (candidate, new) = self.versions.items()
        if not new["texts"]:
            return [
                Line(f"{self.log} holds no traffic of the canary {candidate} to compare.", "bad")
            ]
        rows = [["texts", f"{old['texts']:,}", f"{new['texts']:,}"]]
        rows += [
            [name.replace("_", " "), percent(old[name]), percent(new[name])] for name in _MEANS
        ]
        for label, _ in (old["labels"] + new["labels"]).most_common(_CLASSES_SHOWN):
            shares = (side["labels"][label] / max(side["texts"], 1) for side in (old, new))
            rows.append([label, *map(percent, shares)])
        header = ["since the canary began", f"{current} (current)", f"{candidate} (canary)"]
        return [Grid(header, rows, [1, 2])]
