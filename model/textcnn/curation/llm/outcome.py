"""What `textcnn label` did."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.labels.metrics import Interval


@dataclass(frozen=True)
class Agreement:
    """With people's labels, on rows whose label the model was not shown."""

    share: float
    interval: Interval
    rows: int


@dataclass(frozen=True)
class Labelling(Displayable):
    requests: int  # that this run needed, not counting retries
    labelled: int  # rows
    unlabelled: int  # rows that still have no label
    labels: dict[str, int]
    agreement: Agreement | None

    def as_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def blocks(self) -> list[Block]:
        counts = (
            f"{self.labelled:,} row(s) are now model-labelled. {self.unlabelled:,} have no label."
        )
        verdict = "No rows that people labelled could check it, so its accuracy is unmeasured."
        if found := self.agreement:
            low, high = map(percent, found.interval)
            verdict = (
                f"It agrees with people on {percent(found.share)} of {found.rows:,} rows "
                f"(95% interval {low} to {high})."
            )
        sizes = [Grid(["class", "rows"], list(self.labels.items()), [1])] if self.labels else []
        return [Line(counts, "heading"), *sizes, Line(verdict)]
