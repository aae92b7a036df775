"""False alarms, planted faults, surges and new topics over many windows.

The limits were chosen on `--tuning`. The default sets and seeds took no part in that.
"""

import functools
import tempfile
import time
import urllib.parse
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench, arguments, bench_from, met
from textcnn.base.progress import ignore
from textcnn.data.dataset import Dataset
from textcnn.data.source import Source
from textcnn.inference.classifier import Classifier
from textcnn.labels.policy import Targets
from textcnn.settings import DriftSettings
from textcnn.traffic.feedback import add_labels
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.matching import TrueLabel
from textcnn.traffic.table import TrafficTable
from textcnn.traffic.writing import LogSettings, LogWriter
from textcnn.workflows.thresholds import set_thresholds
from textcnn_monitoring.drift import diagnose
from textcnn_monitoring.models import Models
from textcnn_monitoring.samples import Sample
from textcnn_monitoring.stage import Outputs, run_drift

WINDOWS = 100
TUNING = ("thucnews", "ewect", "banking77"), 0
FRESH = ("shopping", "kuake_qic", "trec", "clinc"), 7
FAULTS: dict[str, Callable[[str], str]] = {
    # Plain ASCII survives any wrong decoding, so English gets the quotes that phones type.
    "mojibake": lambda text: (
        (f"“{text}”" if text.isascii() else text).encode().decode("cp1252", "replace")
    ),
    "HTML": lambda text: f"<p>{text}</p>",
    "URL escapes": urllib.parse.quote,
}
Part = tuple[list[str], int]  # texts, and how many of them a window has


def _population(
    bench: Bench, name: str, seed: int, without: str | None = None
) -> tuple[Classifier, Dataset]:
    """A model of 60% of the training file, and the rest of that file to draw windows from."""
    rows = bench.rows(name)
    order = np.random.default_rng(seed).permutation(
        np.flatnonzero(np.array(rows.labels) != without)
    )
    cut = len(order) * 60 // 100
    path = bench.model_path(f"drift-{without}", name, seed)
    if not path.exists():
        bench.train(rows.take(order[:cut]), seed=seed).save(path)
    return Classifier.load(path), rows.take(order[cut:])


def _kinds(
    classifier: Classifier, seed: int, *parts: Part, windows: int = WINDOWS
) -> list[set[str]]:
    """The kinds of cause that are found in each of some windows."""
    random = np.random.default_rng(seed + 1)
    drawn = (
        [texts[at] for texts, count in parts for at in random.permutation(len(texts))[:count]]
        for _ in range(windows)
    )
    return [
        {x.kind for x in diagnose(classifier, Sample.of(classifier, texts)).causes}
        for texts in drawn
    ]


def _share(windows: list[set[str]], kind: str | None = None) -> float:
    return float(np.mean([kind in kinds if kind else bool(kinds) for kinds in windows]))


def _of_class(rows: Dataset, label: str) -> list[str]:
    return [
        text for text, its_label in zip(rows.texts, rows.labels, strict=True) if its_label == label
    ]


def rates(bench: Bench, name: str, seed: int) -> dict[str, float]:
    classifier, rows = _population(bench, name, seed)
    texts = rows.texts
    result = {
        f"false alarms, {n:,} rows": _share(_kinds(classifier, seed, (texts, n)))
        for n in (30, 200, 500, 2_000)
    }
    for fault, damage in FAULTS.items():
        windows = _kinds(classifier, seed, (texts, 450), (list(map(damage, texts)), 50))
        result[f"10% {fault}, found"] = _share(windows, "preprocessing")
    garbled = list(map(FAULTS["mojibake"], texts))
    result["10 of 20 rows garbled, found"] = _share(
        _kinds(classifier, seed, (texts, 10), (garbled, 10))
    )
    largest = [label for label, count in Counter(rows.labels).most_common(5) if count >= 50]
    surges = [
        kinds
        for label in largest
        for kinds in _kinds(
            classifier, seed, (texts, 350), (_of_class(rows, label), 150), windows=20
        )
    ]
    result["surge of a known class, found as class_mix"] = _share(surges, "class_mix")
    result["false alarms of vocabulary in that surge"] = _share(surges, "vocabulary")

    everything = bench.rows(name)
    topic = Counter(everything.labels).most_common(2)[1][0]  # the second largest class
    classifier, rows = _population(bench, name, seed, topic)
    windows = _kinds(classifier, seed, (rows.texts, 400), (_of_class(everything, topic), 100))
    result["20% new topic, found"] = _share(windows)
    result["20% new topic, found as vocabulary"] = _share(windows, "vocabulary")
    return result | _with_labels(classifier, seed, rows, _of_class(everything, topic), topic)


def _with_labels(
    classifier: Classifier, seed: int, known: Dataset, new: list[str], topic: str
) -> dict[str, float]:
    """Windows of 500 logged texts, 100 of which get their true label back."""
    model = set_thresholds(classifier, Targets(precision=0.9), None, ignore).classifier
    random = np.random.default_rng(seed + 2)

    def kinds(new_rows: int) -> set[str]:
        rows = known.take(random.permutation(len(known))[: 500 - new_rows])
        texts = [*rows.texts, *random.choice(new, new_rows, replace=False).tolist()]
        labels = [*rows.labels, *[topic] * new_rows]
        ids = list(map(str, range(500)))
        with tempfile.TemporaryDirectory() as log:
            records = Logbook(model, True).records(
                texts, model.engine.scores(texts), time.time(), ids
            )
            writer = LogWriter(LogSettings(log))
            writer.append(records)
            writer.close()
            answered = random.permutation(500)[:100]
            add_labels(
                TrafficTable(Path(log)), [TrueLabel((labels[at],), ids[at]) for at in answered]
            )
            summary = run_drift(Models(model), Source(Path(log)), DriftSettings(), Outputs(), [])
        return set(summary.health.kinds)

    return {
        "false alarms, with 100 labels": _share([kinds(0) for _ in range(WINDOWS)]),
        "20% new class, with 100 labels, named": _share(
            [kinds(100) for _ in range(WINDOWS)], "new_class"
        ),
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "--tuning", action="store_true", help="use the sets that limits are chosen on"
    )
    bench = bench_from(parsed := parser.parse_args())
    (names, seed) = TUNING if parsed.tuning else FRESH
    by_set = [
        bench.once(f"drift/{x}-{seed}", functools.partial(rates, bench, x, seed)) for x in names
    ]
    rows = []
    for key in by_set[0]:
        shares = [result[key] for result in by_set]
        quiet = key.startswith("false")
        least = 0.95 if "labels" in key else 0.9
        passed = max(shares) <= 0.02 if quiet else min(shares) >= least
        rows.append(
            [key, "≤ 2%" if quiet else f"≥ {least:.0%}", *(f"{x:.0%}" for x in shares), met(passed)]
        )
    bench.report("drift", ["measure", "target", *names, ""], rows)


if __name__ == "__main__":
    main()
