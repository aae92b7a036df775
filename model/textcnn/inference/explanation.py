"""Which parts of a text gave its label."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from textcnn.base.display import Block, Displayable, Grid, Highlighted, Line

_SPANS_SHOWN = 8


class Span(NamedTuple):
    """`text` is the original's `[start:end]`, counted in code points."""

    text: str
    start: int
    end: int
    score: float


class FieldSpan(NamedTuple):
    """A span of a model with several text fields. Its offsets are within its own field."""

    text: str
    start: int
    end: int
    score: float
    field: str


@dataclass(frozen=True)
class Explanation(Displayable):
    """With the exact method, `baseline` and the scores of `spans` add up to `logit`.

    Spans are in reading order and never overlap. A positive score speaks for the label.
    """

    label: str | None
    probability: float
    logit: float
    baseline: float
    spans: list[Span | FieldSpan]
    method: str
    others: tuple["Explanation", ...] = ()  # one for each further label of the text
    rule: str | None = None  # the phrase of the rule that applied; the scores are the model's own

    def top(self, count: int = 3) -> list[Span | FieldSpan]:
        """The `count` spans that speak most for the label, strongest first."""
        return sorted((s for s in self.spans if s.score > 0), key=lambda s: -s.score)[:count]

    def as_dict(self) -> dict[str, Any]:
        """What `textcnn explain --json` prints."""
        document = {**vars(self), "spans": [span._asdict() for span in self.spans]}
        others = [other.as_dict() for other in document.pop("others")]
        return document | {"others": others} if others else document

    def blocks(self) -> list[Block]:
        ruled = (
            [Line(f"The rule '{self.rule}' applies. The figures are the model's own.")]
            if self.rule
            else []
        )
        if self.label is None:
            return [*ruled, Line("No label: none applies, or the model knows nothing in the text.")]
        strongest = sorted(self.spans, key=lambda span: -abs(span.score))
        scores = [(span.text, span.score) for span in strongest[:_SPANS_SHOWN]]
        if self.method == "exact":
            if rest := strongest[_SPANS_SHOWN:]:
                scores.append((f"({len(rest)} more)", sum(span.score for span in rest)))
            scores += [("(baseline)", self.baseline), ("= logit", self.logit)]
        return [
            Line(f"{self.label} ({self.probability:.1%})", "heading"),
            *ruled,
            *self._highlighted(),
            Grid(["phrase", "score"], [(text, f"{score:+.2f}") for text, score in scores], [1]),
            *(block for other in self.others for block in other.blocks()),
        ]

    def _highlighted(self) -> Iterator[Highlighted]:
        largest = max((abs(span.score) for span in self.spans), default=0) or 1
        for field, spans in itertools.groupby(self.spans, lambda span: getattr(span, "field", "")):
            pieces = [(f"{field}: ", 0.0)] if field else []
            done = 0
            for span in spans:  # Only spaces and invisible characters lie between spans.
                pieces += [(" " * (0 < done < span.start), 0.0), (span.text, span.score / largest)]
                done = span.end
            yield Highlighted(pieces)
