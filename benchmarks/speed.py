"""Raw text to probabilities on one thread, for each system, all within one run for each set."""

import subprocess
import sys
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.harness import Bench, best_seconds, class_numbers, sample
from textcnn.artifact.model_file import ModelFile
from textcnn.evaluation.baseline import fit_baseline
from textcnn.inference import kernels
from textcnn.inference.engine import Engine
from textcnn.inference.tables import Tables
from textcnn.text.vocabulary import token_ids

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


def detail(bench: Bench, name: str) -> dict[str, Any]:
    """Threads, explanations, start-up, memory and bandwidth of the default model."""
    return bench.once(f"speed/{name}-detail", lambda: _detail(bench, name))


def _detail(bench: Bench, name: str) -> dict[str, Any]:
    classifier, texts = bench.default_model(name), bench.rows(name, "test").texts
    many, some = texts * (60_000 // len(texts)), texts[:2_000]
    with ThreadPoolExecutor(2) as pool:
        halves = many[: len(many) // 2], many[len(many) // 2 :]
        two = best_seconds(lambda: list(pool.map(classifier.predict_proba, halves)), 9)
        one = best_seconds(lambda: pool.submit(classifier.predict_proba, many).result(), 9)
    explaining = best_seconds(lambda: [classifier.explain(text) for text in some])
    path = bench.model_path("default", name, 0)
    engine = Engine(ModelFile.read(path).model)
    command = [sys.executable, "-m", "textcnn_cli", "predict", str(path), texts[0]]
    return {
        "two_threads": one / two,
        "explain_us": 1e6 * explaining / len(some),
        "explain_cost": explaining
        / best_seconds(lambda: [classifier.predict_proba([t]) for t in some]),
        "first_answer_seconds": best_seconds(
            lambda: subprocess.run(command, check=True, capture_output=True), 3
        ),
        "predict_peak_mb": peak_mb([*command[:-1], "--file", str(bench.data / name / "test.csv")]),
        "kernel_gb_s": _kernel_bandwidth(engine, texts),
        "table_mb": engine.tables.responses.nbytes / 1e6,
        "vectorised": _vectorised(engine.tables),
        "read_gb_s": {
            level: _read_bandwidth(size)
            for level, size in (("L2", 2**18), ("L3", 2**23), ("memory", 2**29))
        },
    }


def peak_mb(command: list[str]) -> float:
    """Through a small parent, since a child's peak starts from its parent's."""
    done = subprocess.run([sys.executable, "-c", _PEAK, *command], check=True, capture_output=True)
    return int(done.stdout) * 1024 / 1e6


def _kernel_bandwidth(engine: Engine, texts: list[str]) -> float:
    scan, tables = engine.tokenizer.scan(texts), engine.tables
    ids = token_ids(tables.token_slots, scan.hashes)
    arguments = tables.responses, tables.widths, tables.filter_bias, ids, scan.offsets
    return (
        len(ids) * tables.responses[0].nbytes / best_seconds(lambda: kernels.pool(*arguments)) / 1e9
    )


def _vectorised(tables: Tables) -> dict[str, bool]:
    """Whether LLVM's output for each inner loop has vector arithmetic."""
    pooled = np.zeros((1, len(tables.filter_bias)), np.int16)
    logits = np.empty((1, len(tables.output)))
    ids, offsets = np.ones(1, np.int32), np.array([0, 1])
    loops = {
        kernels.pool: (
            (tables.responses, tables.widths, tables.filter_bias, ids, offsets),
            " x i16>",
        ),
        kernels.output_layer: ((pooled, tables.output, tables.affine, logits), " x i32>"),
        kernels.add_ngram_head: ((tables, ids, offsets, logits), " x float>"),
    }
    result = {}
    for kernel, (values, kind) in loops.items():
        (fresh := numba.njit(kernel.py_func))(*values)
        lines = fresh.inspect_llvm(fresh.signatures[0]).splitlines()
        result[kernel.__name__] = any("add " in line and kind in line for line in lines)
    return result


@numba.njit
def _total(values: Any) -> int:
    total = 0
    for i in range(len(values)):
        total += values[i]
    return total


def _read_bandwidth(size: int) -> float:
    values, passes = np.ones(size // 8, np.int64), max(2**28 // size, 1)
    return size * passes / best_seconds(lambda: [_total(values) for _ in range(passes)]) / 1e9
