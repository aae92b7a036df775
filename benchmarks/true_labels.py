"""How often served accuracy's 95% interval covers the truth, and how soon a missed target is found.

Coverage goes the whole way: a log is written, labels are loaded from files, and `feedback` reports.
"""

import functools
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import Bench, arguments, bench_from, met
from textcnn.base.progress import ignore
from textcnn.data.output.new_table import write_table
from textcnn.data.source import Source
from textcnn.labels.policy import Targets
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.writing import LogSettings, LogWriter
from textcnn.workflows.feedback import load_feedback
from textcnn.workflows.thresholds import set_thresholds
from textcnn_monitoring.sequential import missed_runs

RUNS = 400
DAYS = 4
ANSWERS_A_DAY = 750
LABELS_A_DAY = 120  # of accepted answers, in the tests of a target


class Labelling(NamedTuple):
    accepted: float  # the share of such answers that get a label
    reviewed: float
    has_repeats: bool = False  # Then texts follow Zipf's law, and ten of them are 30% of traffic.
    column: str = "id"
    is_late: bool = False  # Then accepted answers get theirs over three days, and many are to come.


LABELLINGS = {
    "3% of all": Labelling(0.03, 0.03),
    "30% of all": Labelling(0.3, 0.3),
    "all reviewed, 3% of accepted": Labelling(0.03, 1),
    "all reviewed, 65% of accepted": Labelling(0.65, 1),
    "10%, with repeats": Labelling(0.1, 0.1, has_repeats=True),
    "10%, with repeats, by text": Labelling(0.1, 0.1, has_repeats=True, column="text"),
    "all reviewed, 20% of accepted, late": Labelling(0.2, 1, is_late=True),
}


def coverage(bench: Bench, labelling: Labelling) -> dict[str, float]:
    """The truth is the accuracy of the traffic that each log is drawn from."""
    model = set_thresholds(bench.default_model("thucnews"), Targets(0.95), None, ignore).classifier
    test = bench.rows("thucnews", "test")
    records = Logbook(model, True).records(test.texts, model.engine.scores(test.texts), 0)
    is_right = np.array([own.label for own in records]) == test.labels
    is_accepted = np.array([own.decision == "accept" for own in records])
    random = np.random.default_rng(list(LABELLINGS.values()).index(labelling))
    errors, covered = [], []
    for _ in range(RUNS):
        chances = random.permutation(np.arange(1.0, len(test) + 1) ** -int(labelling.has_repeats))
        chances /= chances.sum()
        served = random.choice(len(test), DAYS * ANSWERS_A_DAY, p=chances)
        ages = DAYS - (np.arange(len(served)) + 1) / ANSWERS_A_DAY
        rates = np.where(is_accepted[served], labelling.accepted, labelling.reviewed)
        waits = random.uniform(0, 3, len(served)) * is_accepted[served] * labelling.is_late
        chosen = np.flatnonzero((random.random(len(served)) < rates) & (waits <= ages))
        with tempfile.TemporaryDirectory() as folder:
            writer = LogWriter(LogSettings(folder))
            times = time.time() - 86_400 * ages
            writer.append(
                [
                    records[row]._replace(id=f"T{at}", time=times[at])
                    for at, row in enumerate(served)
                ]
            )
            writer.close()
            for export in np.array_split(chosen[np.argsort((waits - ages)[chosen])], 2):
                rows = [
                    (f"T{at}", test.texts[served[at]], test.labels[served[at]]) for at in export
                ]
                rows = [(row[labelling.column == "text"], row[2]) for row in rows]
                write_table(path := Path(folder, "labels.csv"), [labelling.column, "label"], rows)
                outcome = load_feedback(Path(folder), Source(path), None, are_corrections=False)
        figures = outcome.as_dict()
        truth = chances @ is_right
        errors.append(figures["accuracy"] - truth)
        covered.append(figures["accuracy_interval"][0] <= truth <= figures["accuracy_interval"][1])
    return {"covered": float(np.mean(covered)), "bias": float(np.mean(errors))}


def _stored(bench: Bench, number: int, name: str) -> dict[str, float]:
    return bench.once(f"true-labels/{number}", functools.partial(coverage, bench, LABELLINGS[name]))


def share_found(precision: float, days: int, *, good_days: int = 0, is_late: bool = False) -> float:
    """Return the share of runs with an alarm on any day, against a target of 95%."""
    random = np.random.default_rng(0)
    shares = np.array([0.97] * good_days + [precision] * days)
    found = []
    for _ in range(500 if is_late else 4_000):
        halves = random.binomial(LABELS_A_DAY // 2, shares, (2, len(shares)))
        whole = [(hits, LABELS_A_DAY) for hits in halves.sum(0)]
        # When half of the labels come three days late, each night sees other counts.
        nights = (
            whole[: max(day - 3, 0)] + [(hits, LABELS_A_DAY // 2) for hits in halves[0, :day][-3:]]
            for day in range(1, len(shares) + 1)
        )
        found.append(
            any(missed_runs(own, 0.95, 0.95, 0.05) for own in (nights if is_late else [whole]))
        )
    return float(np.mean(found))


def main() -> None:
    bench = bench_from(arguments(__doc__).parse_args())
    rows = []
    for name, result in zip(LABELLINGS, bench.each(_stored, enumerate(LABELLINGS)), strict=True):
        rows.append([name, f"{result['covered']:.1%}", f"{100 * result['bias']:+.2f}"])
    bench.report("coverage", ["labelled", "covered", "mean error, points"], rows)
    days = 2_000 // LABELS_A_DAY
    alarms = {
        "92.5%, within 2,000 labels": (found := share_found(0.925, days), met(found >= 0.9)),
        "the same, after 60 days at 97%": (share_found(0.925, days, good_days=60), ""),
        "85%, within 120 labels": (share_found(0.85, 1), ""),
        "95%, in 90 days": (found := share_found(0.95, 90), met(found <= 0.05)),
        "the same, with late labels": (
            found := share_found(0.95, 90, is_late=True),
            met(found <= 0.05),
        ),
    }
    table = ([name, f"{share:.1%}", verdict] for name, (share, verdict) in alarms.items())
    bench.report("targets", ["precision", "runs with an alarm", "target"], table)


if __name__ == "__main__":
    main()
