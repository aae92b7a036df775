"""The dashboard on ninety daily windows: the time to each page in Chromium, and its memory."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.harness import Bench, arguments, bench_from
from textcnn.base.progress import ignore
from textcnn.data.source import Source
from textcnn.http.sockets import free_ports
from textcnn.labels.policy import Targets
from textcnn.settings import DriftSettings
from textcnn.traffic.feedback import add_labels
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.matching import TrueLabel
from textcnn.traffic.table import TrafficTable
from textcnn.traffic.writing import LogSettings, LogWriter
from textcnn.workflows.thresholds import set_thresholds
from textcnn_monitoring.models import Models
from textcnn_monitoring.stage import Outputs, run_drift

DAYS = 90
GARBLED_DAYS = range(30, 34)
PROMOTION_DAY = 60


def write_workspace(bench: Bench, workspace: Path) -> None:
    old, new = (
        set_thresholds(bench.default_model("thucnews", seed), Targets(0.9), None, ignore).classifier
        for seed in (0, 1)
    )
    test = bench.rows("thucnews", "test")
    random = np.random.default_rng(0)
    true_labels: list[TrueLabel] = []
    with tempfile.TemporaryDirectory() as log:
        writer = LogWriter(LogSettings(log))
        for day in range(DAYS):
            model = old if day < PROMOTION_DAY else new
            size = 250 if day % 7 > 4 else random.integers(500, 700)
            places = random.permutation(len(test))[:size]
            drawn = test.take(places).texts
            if day in GARBLED_DAYS:
                drawn[::8] = [text.encode().decode("cp1252", "replace") for text in drawn[::8]]
            moment = time.time() - 86_400 * (DAYS - 1 - day)
            ids = [f"{day}-{at}" for at in range(len(drawn))]
            scores = model.engine.scores(drawn)
            writer.append(Logbook(model, True).records(drawn, scores, moment, ids))
            true_labels += [
                TrueLabel((test.labels[at],), x) for at, x in zip(places, ids, strict=True)
            ][::3]
        add_labels(TrafficTable(Path(log)), true_labels)
        models = Models(new, {old.version: old}.get)
        run_drift(models, Source(Path(log)), DriftSettings(by="day"), Outputs(None, workspace), [])


def measure(bench: Bench, screenshot: Path | None) -> dict[str, float]:
    if not (workspace := bench.results / "workspace").exists():
        write_workspace(bench, workspace)
    line = [
        "-m",
        "textcnn_cli",
        "dashboard",
        "--workspace",
        workspace,
        "--json",
        "--port",
        str(free_ports(1)[0]),
    ]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 1200, "height": 1000}
        )
        start = time.perf_counter()
        with subprocess.Popen([sys.executable, *line], stdout=subprocess.PIPE) as server:
            try:
                page.goto(json.loads(server.stdout.readline())["url"])
                first_page = time.perf_counter() - start
                if screenshot:
                    page.screenshot(path=screenshot)
                page.click("#windows tr.drift a", timeout=120_000)
                page.wait_for_selector("text=Mean value of", timeout=120_000)
                evidently = time.perf_counter() - start
                peak = Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]
            finally:
                server.terminate()
    return {
        "start to first page, s": first_page,
        "start to a window's report, s": evidently,
        "peak, MB": int(peak) * 1024 / 1e6,
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--screenshot", type=Path)
    parsed = parser.parse_args()
    figures = measure(bench := bench_from(parsed), parsed.screenshot)
    bench.report("dashboard", list(figures), [[f"{value:.1f}" for value in figures.values()]])


if __name__ == "__main__":
    main()
