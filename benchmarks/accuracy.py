"""Test macro-F1, processor time for training, and size of one system on one set, with one seed."""

import functools
import time
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.harness import Bench, class_numbers, macro_f1, on_all_rows, sample, sample_of_each
from textcnn.data.dataset import Dataset
from textcnn.evaluation.baseline import fit_baseline

MAIN = ("default", "classic", "svm", "fasttext", "lstm")
EXTRA = ("pretrained", "1mb", "svm@2000", "default@2000", "pretrained@2000")


def measure(bench: Bench, system: str, name: str, seed: int) -> dict[str, Any]:
    """`system@N` trains on a sample of N rows, and `system@Nx` on N rows of each class."""
    seed = 0 if system == "svm" else seed  # It has no randomness.
    return bench.once(
        f"accuracy/{system}-{name}-{seed}", lambda: _measure(bench, system, name, seed)
    )


def _measure(bench: Bench, system: str, name: str, seed: int) -> dict[str, Any]:
    kind, _, count = system.partition("@")
    rows, test = (bench.rows(name.removesuffix("-7"), side) for side in ("train", "test"))
    if name.endswith("-7"):  # seven of its classes, at random
        seven = np.random.default_rng(seed).choice(rows.classes, 7, replace=False)
        rows, test = (
            side.take(np.flatnonzero(np.isin(side.labels, seven))) for side in (rows, test)
        )
    if count:
        rows = (
            sample_of_each(rows, int(count[:-1]), seed)
            if "x" in count
            else sample(rows, int(count), seed)
        )
    torch.set_num_threads(1)
    with threadpool_limits(1):
        if kind in ("svm", "fasttext", "lstm"):
            return _peer(bench, kind, rows, test, seed)
    settings = {
        "default": {},
        "classic": {"preset": "classic"},
        "pretrained": {"pretrained": "auto"},
        "1mb": {"max_size": "1MB"},
    }[kind]
    _warm_up(bench)
    start = time.process_time()
    classifier = bench.train(rows, seed=seed, **settings)
    seconds = time.process_time() - start
    if not count:
        classifier.save(bench.model_path(system, name, seed))
    figures = on_all_rows(classifier, test).headline()
    kept = {key: figures[key] for key in ("macro_f1", "accuracy", "calibration_error")}
    return kept | {"seconds": seconds, "bytes": len(classifier.to_bytes()), "device": bench.device}


@functools.cache
def _warm_up(bench: Bench) -> None:
    """Loads the compiled kernels and the dictionary, off the clock."""
    bench.train(sample(bench.rows("waimai"), 100, 0), max_epochs=1, refit=False)


def _peer(bench: Bench, kind: str, rows: Dataset, test: Dataset, seed: int) -> dict[str, Any]:
    classes = sorted({*rows.labels, *test.labels})
    labels = class_numbers(rows.labels, classes)
    truth = class_numbers(test.labels, classes)
    start = time.process_time()
    device = "cpu"
    if kind == "svm":
        model = fit_baseline(rows.texts, labels)
        seconds = time.process_time() - start
        answers = model.predict(test.texts)
        words = sum(len(word.encode()) for word in model[0].get_feature_names_out())
        size = model[1].coef_.size * 4 + words
    elif kind == "fasttext":
        model = peers.fit_fasttext(rows.texts, labels, seed)
        seconds = time.process_time() - start
        answers = peers.fasttext_answers(model, test.texts)
        size = peers.fasttext_bytes(model)
    else:
        device = bench.device
        model = peers.TorchPeer(peers.LSTM, rows.texts, labels, device, seed, longest=256).fit(3)
        seconds = time.process_time() - start
        answers = model.predict_proba(test.texts).argmax(1)
        size = model.size()
    scores = {"macro_f1": macro_f1(truth, answers), "accuracy": float(np.mean(truth == answers))}
    return scores | {"seconds": seconds, "bytes": size, "device": device}
