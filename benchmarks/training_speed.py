"""Training against padded Conv1d on one thread, and how it grows with the rows."""

import functools
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.harness import (
    Bench,
    arguments,
    bench_from,
    best_seconds,
    class_numbers,
    met,
    sample,
)
from benchmarks.speed import peak_mb
from textcnn.data.dataset import Dataset
from textcnn.labels.single_label import SingleLabel
from textcnn.settings import train_settings
from textcnn.text.tokenizer import default_tokenizer
from textcnn.text.vocabulary import Vocabulary
from textcnn.training.network.batches import Examples, batches_for
from textcnn.training.network.initial import initial_network
from textcnn.training.network.loop import Trainer


def epoch(bench: Bench, name: str) -> dict[str, float]:
    """One epoch of the classic network, on our path for the device and as it is usually written."""
    rows = bench.rows(name)
    device = torch.device(bench.device)
    labels = class_numbers(rows.labels, rows.classes)
    scan = default_tokenizer().scan(rows.texts)
    settings = train_settings({"preset": "classic"})
    vocabulary = Vocabulary.count(scan, min_freq=2, max_size=50_000)
    targets = np.eye(len(rows.classes), dtype=np.float32)[labels]
    batches = batches_for(Examples(vocabulary.ids(scan), scan.offsets, targets), device)
    network = initial_network(vocabulary.tokens, rows.label_space, settings).to(device)
    ours = Trainer(network, batches, np.ones(len(rows)), settings, SingleLabel())
    padded = peers.TorchPeer(peers.PaddedCNN, rows.texts, labels, bench.device)
    times = {}
    for system, trainer in (("ours", ours), ("padded", padded)):
        trainer.run_epoch(np.arange(len(rows) if device.type == "cuda" else 256))  # warm-up
        start = time.perf_counter()
        trainer.run_epoch(np.arange(len(rows)))
        trainer.network.output.state_dict()[
            "1.bias" if system == "padded" else "bias"
        ].cpu()  # waits for a GPU
        times[system] = time.perf_counter() - start
    return times


def whole(bench: Bench, name: str) -> dict[str, float]:
    """The default from rows to an exported model, and the classic recipe until it stops early."""
    rows = bench.rows(name)
    labels = class_numbers(rows.labels, rows.classes)
    bench.train(sample(rows, 300, 0), max_epochs=1)
    return {
        "ours": best_seconds(lambda: bench.train(rows), 1),
        "padded": best_seconds(
            lambda: peers.TorchPeer(peers.PaddedCNN, rows.texts, labels, bench.device).fit(), 1
        ),
    }


def _many_classes(rows: Dataset) -> Dataset:
    """6,000 titles. Each ends in the start of one of 1,000 others, which gives its class."""
    texts = sample(rows, 7_000, 0).texts
    made_up = (text + texts[6_000 + at % 1_000][:6] for at, text in enumerate(texts[:6_000]))
    return Dataset.of(made_up, (str(at % 1_000) for at in range(6_000)))


def growth(bench: Bench) -> dict[str, Any]:
    """The whole command on 2,000 and on 20,000 titles, less what it costs on 100."""
    parts = [bench.rows("thucnews", side) for side in ("train", "test")]
    rows = type(parts[0]).of(parts[0].texts + parts[1].texts, parts[0].labels + parts[1].labels)
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for given in (*(sample(rows, x, 0) for x in (100, 2_000, 20_000)), _many_classes(rows)):
            given.save(path := Path(folder, "rows.jsonl"))
            command = [sys.executable, "-m", "textcnn_cli", "train", str(path), "-o", f"{folder}/m"]
            start = time.perf_counter()
            peak = peak_mb(command)
            costs.append([time.perf_counter() - start, peak])
    seconds, megabytes = (np.array(costs[2]) - costs[0]) / (np.array(costs[1]) - costs[0])
    return {
        "time": seconds,
        "memory": megabytes,
        "seconds_and_peak_mb": costs[:3],
        "with_1000_classes": costs[3],
    }


def main() -> None:
    bench = bench_from(arguments(__doc__).parse_args())
    torch.set_num_threads(1)
    rows = []
    with threadpool_limits(1):
        for work, name, least in (
            (epoch, "thucnews", 2),
            (epoch, "waimai", 10),
            (whole, "thucnews", 1),
            (whole, "banking77", 1),
        ):
            times = bench.once(
                f"training/{work.__name__}-{name}-{bench.device}",
                functools.partial(work, bench, name),
            )
            ratio = times["padded"] / times["ours"]
            target = [f"≥ {least}", met(ratio >= least)] if bench.device == "cpu" else ["", ""]
            rows.append(
                [
                    f"{work.__name__}, {name}",
                    f"{times['ours']:.2f}",
                    f"{times['padded']:.2f}",
                    f"{ratio:.1f}",
                    *target,
                ]
            )
    bench.report(
        f"training-{bench.device}", ["", "ours, s", "padded, s", "ratio", "target", ""], rows
    )
    if bench.device == "cpu":
        grown = bench.once("training/growth", lambda: growth(bench))
        limits = {"time": 12, "memory": 10}
        costs = np.transpose(grown["seconds_and_peak_mb"])
        bench.report(
            "growth",
            ["rows", "100", "2,000", "20,000", "factor", "target", ""],
            (
                [
                    f"{key}, {unit}",
                    *(f"{x:.0f}" for x in figures),
                    f"{grown[key]:.1f}",
                    f"≤ {most}",
                    met(grown[key] <= most),
                ]
                for (key, most), unit, figures in zip(
                    limits.items(), ("s", "MB"), costs, strict=True
                )
            ),
        )


if __name__ == "__main__":
    main()
