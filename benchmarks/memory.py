"""The peak memory of a new process that loads a system and answers some texts."""

import json
import sys
import tempfile
import warnings
from pathlib import Path

import torch

from benchmarks import peers
from benchmarks.harness import Bench, class_numbers
from benchmarks.speed import peak_mb

_TEXTCNN = "from textcnn import Classifier; Classifier.load(path).predict_proba(texts)"
_PROGRAMS = {
    "default": _TEXTCNN,
    "classic": _TEXTCNN,
    # scikit-learn has no file format but pickle, so its vocabulary and weights are built again.
    "svm": (
        "import numpy; from textcnn.evaluation.baseline import fit_baseline;"
        "rows, labels = json.load(open(path)); fit_baseline(rows, "
        "numpy.array(labels)).predict(texts)"
    ),
    "fasttext": (
        "import fasttext; fasttext.load_model(path).predict([' '.join(t.split()) for t in texts])"
    ),
    "lstm": (
        "import torch; torch.set_grad_enabled(False); torch.jit.load(path)(torch.ones(64, "
        "32).long())"
    ),
}


def measure(bench: Bench, name: str) -> dict[str, float]:
    return bench.once(f"memory/{name}", lambda: _measure(bench, name))


def _measure(bench: Bench, name: str) -> dict[str, float]:
    rows = bench.rows(name)
    labels = class_numbers(rows.labels, rows.classes)
    with tempfile.TemporaryDirectory() as temporary, warnings.catch_warnings(action="ignore"):
        folder = Path(temporary)
        bench.default_model(name).save(folder / "default")
        bench.train(rows, preset="classic", max_epochs=1).save(folder / "classic")
        (folder / "svm").write_text(json.dumps([rows.texts, labels.tolist()]))
        peers.fit_fasttext(rows.texts, labels, 0, tune=False).save_model(str(folder / "fasttext"))
        network = peers.TorchPeer(peers.LSTM, rows.texts, labels).network
        torch.jit.trace(network, torch.ones(64, 32).long()).save(folder / "lstm")
        start = "import json, sys; path, texts = sys.argv[1], sys.argv[2:];"
        return {
            system: peak_mb(
                [sys.executable, "-c", start + program, str(folder / system), *rows.texts[:64]]
            )
            for system, program in _PROGRAMS.items()
        }
