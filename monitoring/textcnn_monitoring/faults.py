"""Tests for text that was changed on its way to the model."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from textcnn.base.arrays import Bools1d, Ints1d, Records1d
from textcnn.text.damage import DAMAGE
from textcnn.text.scripts import SCRIPTS
from textcnn_monitoring.signals import ALPHA, Reading, Reference, signal
from textcnn_monitoring.wording import Bilingual, say

References = Sequence[Records1d]
_VARIED_ROWS = 10
_CUT_SPREAD = 3  # A cut by bytes, or a stripped space, lands within a few characters.
_FAMILIAR = 0.6  # of the usual share of pairs that the model has seen


class FaultTest(NamedTuple):
    name: str
    affected: Bools1d  # for each row
    reading: Reading  # of their share
    finding: Callable[..., Bilingual]  # takes `now` and `usual`
    shown_at: Literal["start", "end"] = "start"  # of a text, for an example


def fault_tests(features: Records1d, references: References) -> Iterator[FaultTest]:
    clean = np.ones(len(features), np.bool_)

    def share(
        column: str, values: Sequence[int], up: float, among: int = 1
    ) -> tuple[Bools1d, Reading]:
        """Return the rows, not yet found faulty, whose `column` is in `values`, and their share."""
        usual = [Reference(np.isin(x[column], values), x["predicted"]) for x in references]
        flagged = np.isin(features[column], values) & clean
        # No class explains damage. But a class may have its own script, template or length.
        classes = None if column in ("damage", "tokens") else features["predicted"]
        return flagged, signal(flagged, usual, classes, up=up, alpha=ALPHA / among)

    marks = range(1 << len(DAMAGE))
    tests = [
        FaultTest(
            name, *share("damage", [m for m in marks if m >> bit & 1], 0.01), partial(say, name)
        )
        for bit, name in enumerate(DAMAGE)
    ]
    for test in (*tests, FaultTest("empty", *share("tokens", [0], 0.02), partial(say, "empty"))):
        clean &= ~(test.affected & test.reading.alarm)
        yield test

    if len(np.unique(features)) < min(len(features) / 2, _VARIED_ROWS):
        return  # One caller who repeats a few texts is no template, and no change of script.

    # Garbled or wrapped texts also change script, edges and length; that is not a second fault.
    gains = np.bincount(features["script"][clean], minlength=len(SCRIPTS)) / len(features)
    gains -= np.bincount(references[0]["script"], minlength=len(SCRIPTS)) / len(
        references[0]["script"]
    )
    script = int(gains.argmax())
    written = share("script", [script], 0.05, len(SCRIPTS))
    where = partial(say, "script" if script else "no_letters", script=SCRIPTS[script])
    yield FaultTest("script", *written, where)

    templates = []
    for side in ("opening", "closing"):
        commonest = int(np.bincount(features[side][clean], minlength=2)[1:].argmax()) + 1
        repeated = share(side, [commonest], 0.4, 100)
        end: Literal["start", "end"] = "start" if side == "opening" else "end"
        templates.append(FaultTest("template", *repeated, partial(say, side), end))
    yield max(templates, key=lambda test: (test.reading.alarm, test.reading.value))

    distinct = np.unique(features[clean])  # The copies of one popular text are no pile.
    limit = _likeliest_cut(distinct["characters"], references[-1]["characters"])
    lengths = range(max(limit - _CUT_SPREAD, 0) + 1, limit + 1)
    # Titles pile up at one length too. But a cut leaves the usual words, and a new topic does not.
    seen_pairs = 1 - features["unseen_bigram_rate"][np.isin(features["characters"], lengths)]
    usually = 1 - references[0]["unseen_bigram_rate"].mean()
    is_familiar = len(seen_pairs) and seen_pairs.mean() >= _FAMILIAR * usually
    cut = share("characters", lengths if is_familiar else (), 0.15, 100)
    yield FaultTest("truncation", *cut, partial(say, "truncation", limit=limit), "end")


def _likeliest_cut(lengths: Ints1d, reference: Ints1d) -> int:
    """The length at which texts pile up, with those that should be longer missing; 0 if none."""
    best = 0
    best_excess = 0.0
    values, counts = np.unique(lengths[lengths > 0], return_counts=True)
    for limit in values[np.argsort(-counts)[:5]].tolist():
        missing = np.mean(reference > limit) - np.mean(lengths > limit)
        start = limit - _CUT_SPREAD
        piled = missing - (np.mean(reference > start) - np.mean(lengths > start))
        excess = float(min(piled, missing))
        # A cut leaves a cliff: few texts are just longer than the limit.
        cliff = np.sum(lengths == limit + 1) < 0.4 * np.sum(lengths == limit)
        if cliff and excess > max(best_excess, 0.1):
            best = limit
            best_excess = excess
    return best
