"""Raw text to probabilities on one thread, for each system, all within one run for each set."""

import subprocess
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.harness import Bench, best_seconds, class_numbers, sample
from textcnn.evaluation.baseline import fit_baseline

Predict = Callable[[Sequence[str]], Any]
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, "
    "capture_output=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measure(bench: Bench, name: str) -> dict[str, Any]:
    return bench.once(f"speed/{name}", lambda: _measure(bench, name))


def _builders(bench: Bench, name: str) -> dict[str, Callable[[], Predict]]:
    """A network's speed doesn't depend on its weights, so the networks are not trained here."""
    rows = bench.rows(name)
    labels = class_numbers(rows.labels, rows.classes)

    def fasttext() -> Predict:
        model = peers.fit_fasttext(rows.texts, labels, 0, tune=False)
        return lambda texts: model.predict(list(map(peers.fasttext_line, texts)))

    def classic() -> Predict:
        return bench.train(rows, preset="classic", max_epochs=1).predict_proba

    return {
        "default": lambda: bench.default_model(name).predict_proba,
        "classic": classic,
        "svm": lambda: fit_baseline(rows.texts, labels).decision_function,
        "fasttext": fasttext,
        "lstm": lambda: peers.TorchPeer(peers.LSTM, rows.texts, labels, longest=256).predict_proba,
        "onnx": lambda: peers.on_onnx_runtime(peers.TorchPeer(peers.PaddedCNN, rows.texts, labels)),
        "eager": lambda: peers.TorchPeer(peers.PaddedCNN, rows.texts, labels).predict_proba,
    }


def _measure(bench: Bench, name: str) -> dict[str, Any]:
    torch.set_num_threads(1)
    texts = sample(bench.rows(name, "test"), 3_000, 0).texts
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        systems = {system: build() for system, build in _builders(bench, name).items()}
        rounds = [
            {system: _time(predict, texts) for system, predict in systems.items()} for _ in range(3)
        ]
    fastest = {system: np.min([times[system] for times in rounds], axis=0) for system in systems}
    return {
        system: {"single_us": times[0], "batch_us": times[1]} for system, times in fastest.items()
    }


def _time(predict: Predict, texts: list[str]) -> tuple[float, float]:
    """Microseconds a text, one at a time and in batch. Slow systems get fewer texts."""
    cost = best_seconds(lambda: predict(texts[:20]), 2) / 20
    some = texts[: max(int(0.15 / cost), 128)]
    few = some[:200] if best_seconds(lambda: predict(texts[:1]), 2) > 2e-4 else some
    single = best_seconds(lambda: [predict([text]) for text in few], 1) / len(few)
    return 1e6 * single, 1e6 * best_seconds(lambda: predict(some), 1 + 2 * (cost < 1e-4)) / len(
        some
    )


def peak_mb(command: list[str]) -> float:
    """Through a small parent, since a child's peak starts from its parent's."""
    done = subprocess.run([sys.executable, "-c", _PEAK, *command], check=True, capture_output=True)
    return int(done.stdout) * 1024 / 1e6
