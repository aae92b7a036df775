"""False alarms, planted faults and new topics over many windows, and memory on a long log."""

import functools
import sys
import tempfile
import time
import urllib.parse
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.harness import Bench, arguments, bench_from, met
from benchmarks.speed import peak_mb
from textcnn.inference.classifier import Classifier
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.writing import LogSettings, LogWriter
from textcnn_monitoring.drift import Finding, diagnose
from textcnn_monitoring.windows import Window

WINDOWS = 100
_SETS = ("thucnews", "ewect", "banking77")
_UNSEEN_CLASS = "sports"
FAULTS: dict[str, Callable[[str], str]] = {
    # Plain ASCII survives any wrong decoding, so English gets the quotes that phones type.
    "mojibake": lambda text: (
        (f"“{text}”" if text.isascii() else text).encode().decode("cp1252", "replace")
    ),
    "HTML": lambda text: f"<p>{text}</p>",
    "URL escapes": urllib.parse.quote,
}


def _population(
    bench: Bench, name: str, without: str | None = None
) -> tuple[Classifier, list[str]]:
    """A model of 65% of the training file, and the rest of that file to draw windows from."""
    rows = bench.rows(name)
    order = np.random.default_rng(0).permutation(np.flatnonzero(np.array(rows.labels) != without))
    cut, path = len(order) * 65 // 100, bench.model_path(f"drift-{without}", name, 0)
    if not path.exists():
        bench.train(rows.take(order[:cut])).save(path)
    return Classifier.load(path), rows.take(order[cut:]).texts


def _findings(classifier: Classifier, *parts: tuple[list[str], int]) -> list[Finding]:
    """Each window has `count` texts from each `(texts, count)`."""
    random = np.random.default_rng(1)
    windows = (
        [
            texts[at]
            for texts, count in parts
            for at in random.choice(len(texts), count, replace=False)
        ]
        for _ in range(WINDOWS)
    )
    return [diagnose(classifier, Window.of(classifier, texts)) for texts in windows]


def _share(findings: list[Finding], kind: str | None = None) -> float:
    return float(
        np.mean([any(kind in (None, c.kind) for c in result.causes) for result in findings])
    )


def ordinary(bench: Bench, name: str) -> dict[str, float]:
    classifier, texts = _population(bench, name)
    rates = {
        f"false alarms, {n:,} rows": _share(_findings(classifier, (texts, n)))
        for n in (200, 500, 2_000)
    }
    for fault, damage in FAULTS.items():
        findings = _findings(classifier, (texts, 450), (list(map(damage, texts)), 50))
        rates[f"10% {fault}, found as preprocessing"] = _share(findings, "preprocessing")
    return rates


def new_topic(bench: Bench, name: str) -> dict[str, Any]:
    if name == "thucnews":
        classifier, texts = _population(bench, name, _UNSEEN_CLASS)
        test = bench.rows(name, "test")
        new = test.take(np.flatnonzero(np.array(test.labels) == _UNSEEN_CLASS)).texts
    else:
        (classifier, texts), new = _population(bench, name), bench.rows(name, "shifted").texts
    findings = _findings(classifier, (texts, 400), (new, 100))
    phrases = [[phrase.phrase for phrase in result.emerging_phrases[:8]] for result in findings[:3]]
    return {
        "found": _share(findings),
        "as_vocabulary": _share(findings, "vocabulary"),
        "phrases": phrases,
    }


def long_log(bench: Bench) -> dict[str, list[float]]:
    """Peak megabytes and seconds of the command, as one log grows to a million texts."""
    classifier, texts = _population(bench, "thucnews")
    records = Logbook(classifier, True).records(
        texts[:2_000], classifier.scores(texts[:2_000]), time.time()
    )
    costs, written = {}, 0
    with tempfile.TemporaryDirectory() as folder:
        writer, model = (
            LogWriter(LogSettings(folder)),
            bench.model_path("drift-None", "thucnews", 0),
        )
        for count in (100_000, 1_000_000):
            while written < count:
                writer.append(records)
                written += len(records)
            start = time.perf_counter()
            peak = peak_mb(
                [sys.executable, "-m", "textcnn_cli", "drift", str(model), folder, "--no-snapshot"]
            )
            costs[f"{count:,}"] = [peak, time.perf_counter() - start]
    return costs


def main() -> None:
    bench = bench_from(arguments(__doc__).parse_args())
    rates = [
        bench.once(f"drift/{name}", functools.partial(ordinary, bench, name)) for name in _SETS
    ]
    rows = []
    for key in rates[0]:
        result, quiet = [rate[key] for rate in rates], key.startswith("false")
        passed = max(result) <= 0.02 if quiet else min(result) >= 0.95
        rows.append([key, "≤ 2%" if quiet else "≥ 95%", *(f"{x:.0%}" for x in result), met(passed)])
    topics = [
        bench.once(f"drift/topic-{name}", functools.partial(new_topic, bench, name))
        for name in _SETS[:2]
    ]
    for title, key in (
        ("20% new topic, found", "found"),
        ("and named as vocabulary", "as_vocabulary"),
    ):
        rows.append(
            [
                title,
                "≥ 90%",
                *(f"{result[key]:.0%}" for result in topics),
                "",
                met(all(result[key] >= 0.9 for result in topics)),
            ]
        )
    bench.report("drift", ["measure", "target", *_SETS, ""], rows)
    print("Phrases:", [result["phrases"] for result in topics])
    print(
        "Peak MB and seconds, by logged texts:",
        bench.once("drift/long-log", lambda: long_log(bench)),
    )


if __name__ == "__main__":
    main()
