"""Two models' answers to the same unlabelled texts: what would change, but not what is right."""

import dataclasses
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from textcnn.base.arrays import Bools1d, Floats1d
from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.errors import DataError
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import has_learnt
from textcnn.labels.class_map import ClassMap
from textcnn.labels.names import NO_LABEL, label_key, same_label, written
from textcnn.text.fields import readable
from textcnn.text.likeness import near_groups
from textcnn.text.text_lists import chunks

_SHOWN = 10
_LEAST_COVERED = 0.95
_ROWS_FOR_SHARES = 20_000  # Looking for near-duplicates of training texts is slow.
_NO_VERDICT = (
    "A replay uses no true labels, so neither model is shown to be better. A person can judge the "
    "texts that change, in the workbook of --review."
)


@dataclass(frozen=True)
class Move:
    old: str
    new: str
    rows: int


@dataclass(frozen=True)
class Difference:
    text: str
    old: tuple[str, ...]
    new: tuple[str, ...]
    confidence: float  # of the model that is the less sure of the two


@dataclass(frozen=True)
class Replay(Displayable):
    rows: int
    changed_labels: int
    changed_decisions: int
    new_texts: int  # that the two shares rest on: neither model has trained on them
    old_accepted: float | None
    new_accepted: float | None
    moves: list[Move]  # the commonest first
    differences: list[Difference]  # one of each group of near-copies, the most telling first
    examples: list[Difference]  # the first of those, masked

    def as_dict(self) -> dict[str, Any]:
        return {
            "verdict": "inconclusive",
            "reasons": [_NO_VERDICT],
            "rows": self.rows,
            "new_texts": self.new_texts,
            "old_accepted": self.old_accepted,
            "new_accepted": self.new_accepted,
            "changed": {
                "rows": self.changed_labels,
                "decisions": self.changed_decisions,
                "moves": list(map(dataclasses.asdict, self.moves)),
                "examples": list(map(dataclasses.asdict, self.examples)),
            },
        }

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [
            Line(
                f"Of {self.rows:,} texts, {self.changed_labels:,} would get another label, and "
                f"{self.changed_decisions:,} another decision.",
                "heading",
            ),
            Line(
                f"Accepted: {percent(self.old_accepted)} before, {percent(self.new_accepted)} now, "
                f"judged by {self.new_texts:,} texts that neither model has trained on."
                if self.new_accepted is not None
                else "A model has trained on too many of them to show the share that it accepts."
            ),
        ]
        if self.moves:
            moves = [(x.old, x.new, x.rows) for x in self.moves[:_SHOWN]]
            examples = [(_named(x.old), _named(x.new), x.text[:60]) for x in self.examples]
            blocks += [
                Grid(["old", "new", "texts"], moves, [2]),
                Grid(["old", "new", "text"], examples),
            ]
        return [*blocks, Line(_NO_VERDICT)]


class _Answers(NamedTuple):
    labels: list[tuple[str, ...]]
    accepted: Bools1d
    confidence: Floats1d


def replay(
    old: Classifier, new: Classifier, texts: list[str], class_map: ClassMap | None = None
) -> Replay:
    """The most telling texts are those on which both models are sure, and yet differ."""
    if old.fields != new.fields:
        raise DataError(
            "The two models have other text columns, so they cannot take the same texts."
        )
    before = _answers(old, texts)
    after = _answers(new, texts)
    pairs = list(zip(before.labels, after.labels, strict=True))
    families = (class_map or ClassMap()).between(old.labels, new.labels).families()
    differs = {
        pair: not same_label(*(tuple(families.get(label_key(x), x) for x in own) for own in pair))
        for pair in set(pairs)
    }
    confidence = np.minimum(before.confidence, after.confidence)
    changed = [at for at in np.argsort(-confidence, kind="stable").tolist() if differs[pairs[at]]]
    groups: Any = (
        near_groups(new.sections.text.scan([texts[at] for at in changed])) if changed else []
    )
    firsts = [changed[at] for at in np.sort(np.unique(groups, return_index=True)[1])]
    differences = [
        Difference(texts[at], before.labels[at], after.labels[at], float(confidence[at]))
        for at in firsts
    ]
    moves = Counter(tuple(map(_named, pairs[at])) for at in changed)
    drawn = np.random.default_rng(0).permutation(len(texts))[:_ROWS_FOR_SHARES]
    sample = [texts[at] for at in drawn]
    new_to_old, new_to_new = (~has_learnt(model.file, sample) for model in (old, new))
    return Replay(
        len(texts),
        len(changed),
        int((before.accepted != after.accepted).sum()),
        int((new_to_old & new_to_new).sum()),
        *_accepted_shares(before.accepted[drawn], after.accepted[drawn], new_to_old, new_to_new),
        [Move(was, now, rows) for (was, now), rows in moves.most_common()],
        differences,
        [
            dataclasses.replace(x, text=readable(new.sections.text.mask(x.text, 200)))
            for x in differences[:_SHOWN]
        ],
    )


def _accepted_shares(
    before: Bools1d, after: Bools1d, new_to_old: Bools1d, new_to_new: Bools1d
) -> tuple[float | None, float | None]:
    """Return the shares of new texts that the two models accept.

    The new model has mostly learnt texts that the old one sent to review. So within each of the old
    decisions, the texts that it has not learnt stand for all.
    """
    was, now, is_new = before[new_to_old], after[new_to_old], new_to_new[new_to_old]
    strata = [own for own in (was, ~was) if (own & is_new).any()]
    sizes = [int(own.sum()) for own in strata]
    if not strata or sum(sizes) < _LEAST_COVERED * len(was):
        return float(was.mean()) if len(was) else None, None
    shares = [now[own & is_new].mean() for own in strata]
    return float(was.mean()), float(np.average(shares, weights=sizes))


def _answers(model: Classifier, texts: list[str]) -> _Answers:
    space = model.sections.labels
    labels = []
    accepted = []
    confidence = []
    for part in chunks(texts):
        scores = model.engine.scores(texts[part])
        decisions = model.sections.decide(scores)
        labels += space.name_lists(decisions.labels)
        accepted.append(decisions.accepted)
        confidence.append(space.task.confidence(scores.probabilities, decisions.labels))
    return _Answers(labels, np.hstack(accepted), np.hstack(confidence))


def _named(labels: tuple[str, ...]) -> str:
    return written(labels) or NO_LABEL
