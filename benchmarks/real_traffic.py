"""Precision targets on traffic that is unlike the training file: do they hold, and at what cost?"""

import dataclasses
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import Bench, arguments, bench_from, met
from textcnn.base.progress import ignore
from textcnn.curation.logged_rows import with_feedback
from textcnn.data.dataset import Dataset
from textcnn.errors import SettingsError
from textcnn.inference.classifier import Classifier
from textcnn.labels.class_map import ClassMap
from textcnn.labels.policy import Targets
from textcnn.traffic.feedback import add_labels
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.matching import TrueLabel
from textcnn.traffic.table import TrafficTable
from textcnn.traffic.writing import LogSettings, LogWriter
from textcnn.workflows.thresholds import held_out_in, set_thresholds


class Case(NamedTuple):
    files: tuple[str, ...]  # that make up the traffic
    out_of_scope: str | None
    labels: int
    targets: tuple[float, ...]
    retrainings: int


CASES = {
    "sofmattress": Case(("traffic",), "none", 198, (0.8,), 50),
    "clinc": Case(("test", "out_of_scope"), "oos", 500, (0.9,), 3),
    "ewect": Case(("shifted",), None, 500, (0.7, 0.8), 50),
    "thucnews": Case(("test",), None, 500, (0.9,), 0),
    "waimai": Case(("test",), None, 500, (0.9,), 0),
}
_SAMPLES = 50
Outcome = dict[str, float] | None  # None if the target is refused


def _halves(bench: Bench, name: str, seed: int) -> tuple[Dataset, Dataset]:
    """Return the traffic that gets labels, and the rest."""
    first, *others = (bench.rows(name, file) for file in CASES[name].files)
    traffic = first.followed_by(*others) if others else first
    order = np.random.default_rng(seed).permutation(len(traffic))
    return traffic.take(order[: CASES[name].labels]), traffic.take(order[CASES[name].labels :])


def _log(folder: Path, model: Classifier, rows: Dataset) -> Path:
    ids = list(map(str, range(len(rows))))
    writer = LogWriter(LogSettings(str(folder)))
    scores = model.engine.scores(rows.texts)
    writer.append(Logbook(model, True).records(rows.texts, scores, time.time(), ids))
    writer.close()
    labels = [TrueLabel((str(label),), name) for label, name in zip(rows.labels, ids, strict=True)]
    add_labels(TrafficTable(folder), labels)
    return folder


def _outcome(
    case: Case, target: float, model: Classifier, log: Path | None, rest: Dataset
) -> Outcome:
    given = held_out_in(model, log, {}, ignore) if log else None
    try:
        answers = set_thresholds(model, Targets(target), given, ignore).classifier.predict(
            rest.texts
        )
    except SettingsError:
        return None
    right = np.array([own.label == label for own, label in zip(answers, rest.labels, strict=True)])
    accepted = np.array([own.decision == "accept" for own in answers])
    confidence = np.array([own.confidence or 0 for own in answers])
    acceptable = np.array([own.label != case.out_of_scope for own in answers])
    ranked = right[acceptable][np.argsort(-confidence[acceptable], kind="stable")]
    reaching = np.cumsum(ranked) >= target * np.arange(1, len(ranked) + 1)
    in_scope = np.array([label != case.out_of_scope for label in rest.labels])
    return {
        "precision": float(right[accepted].mean()),
        "in_scope_automated": float(accepted[in_scope].mean()),
        "of_hindsight": float(accepted.sum() / (np.flatnonzero(reaching).max(initial=0) + 1)),
    }


def first_guess(bench: Bench, name: str, target: float, seed: int) -> Outcome:
    return _outcome(
        CASES[name], target, bench.default_model(name), None, _halves(bench, name, seed)[1]
    )


def on_the_log(bench: Bench, name: str, target: float, seed: int) -> Outcome:
    model = bench.default_model(name)
    labelled, rest = _halves(bench, name, seed)
    with tempfile.TemporaryDirectory() as folder:
        return _outcome(CASES[name], target, model, _log(Path(folder), model, labelled), rest)


def retrained(bench: Bench, name: str, target: float, seed: int) -> Outcome:
    labelled, rest = _halves(bench, name, seed)
    rows = dataclasses.replace(bench.rows(name), out_of_scope=CASES[name].out_of_scope)
    path = bench.model_path("retrained", name, seed)
    if not path.exists():
        with tempfile.TemporaryDirectory() as folder:
            log = _log(Path(folder), bench.default_model(name), labelled)
            bench.train(with_feedback(rows, log, np.inf, ClassMap()), seed=seed).save(path)
    return _outcome(CASES[name], target, Classifier.load(path), None, rest)


def _row(
    bench: Bench, name: str, target: float, way: Callable[..., Outcome], samples: int
) -> list[Any]:
    granted = list(filter(None, bench.each(way, [(name, target, seed) for seed in range(samples)])))
    held = sum(own["precision"] >= target for own in granted)
    precision = f"{np.mean([own['precision'] for own in granted]):.1%}" if granted else ""
    # A refusal automates nothing.
    automated, of_hindsight = (
        sum(own[key] for own in granted) / samples for key in ("in_scope_automated", "of_hindsight")
    )
    verdict = ""
    if name == "sofmattress" and way is retrained:
        verdict = f"45% of in-scope texts: {met(automated >= 0.45)}"
    elif CASES[name].labels == 500 and way is not first_guess:
        verdict = f"80% of hindsight: {met(of_hindsight >= 0.8)}"
    counts = f"{len(granted)} of {samples}", held
    shares = precision, f"{automated:.0%}", f"{of_hindsight:.0%}"
    return [name, target, way.__name__.replace("_", " "), *counts, *shares, verdict]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=list(CASES), choices=list(CASES))
    parsed = parser.parse_args()
    bench = bench_from(parsed)
    rows = []
    for name in parsed.sets:
        bench.default_model(name)
        ways = {first_guess: _SAMPLES, on_the_log: _SAMPLES, retrained: CASES[name].retrainings}
        rows += [
            _row(bench, name, target, way, samples)
            for target in CASES[name].targets
            for way, samples in ways.items()
            if samples
        ]
    header = ["set", "target", "thresholds", "granted", "held", "precision"]
    bench.report("real-traffic", [*header, "in-scope automated", "of hindsight", "target"], rows)


if __name__ == "__main__":
    main()
