"""Every command that reads a traffic log, on a month of answers, beside an earlier checkout.

The log has a file for each hour, a change of model, and a true label for one answer in ten.
"""

import json
import os
import shutil
import subprocess
import sys
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench, arguments, bench_from, met
from textcnn.base.progress import ignore
from textcnn.data.output.new_table import write_table
from textcnn.http.sockets import free_ports
from textcnn.labels.policy import Targets
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.writing import LogSettings, LogWriter
from textcnn.workflows.thresholds import set_thresholds
from textcnn_serving.registry import Registry

DAYS = 30
_PACKAGES = ("model", "serving", "monitoring", "components", "pipelines", "cli")
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=-3);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
# Each measurement's command, and how many times as fast it should be
_COMMANDS = {
    "feedback": ("feedback log labels.csv --id id", 10),
    "drift": ("drift registry log", 10),
    "merge": ("merge data.csv log -o merged.csv", 10),
    "review": ("review live.textcnn log -o review.xlsx", 10),
    "replay": ("compare old.textcnn live.textcnn log", None),
    "drift, a night later": ("drift registry log", None),
    "drift, a small log": ("drift registry small --workspace small-workspace", 2),
}


def write_inputs(bench: Bench, name: str, answers: int, folder: Path) -> None:
    """Each text is a test row with a number, so that few are the same."""
    old, live = (
        set_thresholds(bench.default_model(name, seed), Targets(0.9), None, ignore).classifier
        for seed in (0, 1)
    )
    folder.mkdir(parents=True)
    for title, model, replaced in (("old", old, None), ("live", live, old.version)):
        model.save(folder / f"{title}.textcnn")
        Registry(str(folder / "registry")).publish(model, replaced)
    rows = bench.rows(name)
    write_table(folder / "data.csv", ["text", "label"], zip(rows.texts, rows.labels, strict=True))
    test = bench.rows(name, "test")
    random = np.random.default_rng(0)
    hours = 24 * (DAYS + 1)
    labelled = []
    for hour in range(hours):
        model = old if hour < hours // 3 else live
        places = random.integers(len(test), size=answers // (24 * DAYS))
        texts = [f"{test.texts[at]} {random.integers(1000)}" for at in places]
        ids = [f"T{hour}-{at}" for at in range(len(texts))]
        served = time.time() - 3_600 * (hours - hour)
        records = Logbook(model, True).records(texts, model.engine.scores(texts), served, ids)
        writer = LogWriter(LogSettings(str(folder / "log")))
        writer.append([row._replace(time=served + at / 100) for at, row in enumerate(records)])
        writer.close()
        written = max((folder / "log").glob("traffic-*"))
        opened = time.strftime("%Y%m%dT%H%M%S", time.gmtime(served))
        home = folder / ("last-day" if hour >= 24 * DAYS else "log")
        home.mkdir(exist_ok=True)
        written.rename(home / f"traffic-{opened}-{written.name[-18:]}")
        if hour < 24 * DAYS:
            labelled += [(ids[at], texts[at], test.labels[places[at]]) for at in range(len(ids))][
                ::10
            ]
    write_table(folder / "labels.csv", ["id", "text", "label"], labelled)
    writer = LogWriter(LogSettings(str(folder / "small")))
    texts = test.texts[:500]
    writer.append(Logbook(live, True).records(texts, live.engine.scores(texts), time.time()))


@dataclass(frozen=True)
class Checkout:
    code: Path
    folder: Path

    @property
    def environment(self) -> dict[str, str]:
        paths = (str(self.code.resolve() / package) for package in _PACKAGES)
        return os.environ | {"PYTHONPATH": os.pathsep.join(paths)}

    def cost(self, line: str) -> list[float]:
        """Return the command's seconds and peak megabytes."""
        command = [sys.executable, "-c", _PEAK, sys.executable, "-m", "textcnn_cli", *line.split()]
        start = time.perf_counter()
        peak = subprocess.check_output(command, cwd=self.folder, env=self.environment)
        return [time.perf_counter() - start, int(peak) * 1024 / 1e6]

    def feedback_seconds(self) -> list[float]:
        """Return the time of a new server's first `:feedback`, and the median of the next ones."""
        line = f"-m textcnn_cli serve live.textcnn --log log --json --port {free_ports(1)[0]}"
        command = [sys.executable, *line.split(), "--keep-days", "90"]
        times = []
        with subprocess.Popen(
            command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE
        ) as server:
            try:
                url = json.loads(server.stdout.readline())["url"] + "/v1/models/textcnn:feedback"
                for hour in range(10):
                    body = json.dumps({"instances": [{"id": f"T{hour}-1", "label": "a"}]})
                    start = time.perf_counter()
                    assert json.load(urllib.request.urlopen(url, body.encode()))["matched"] == 1
                    times.append(time.perf_counter() - start)
            finally:
                server.terminate()
        return [times[0], float(np.median(times[1:]))]

    def measure(self, inputs: Path) -> dict[str, list[float]]:
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(inputs, self.folder)
        costs = {}
        for name, (line, _) in _COMMANDS.items():
            if "night" in name:
                shutil.copytree(inputs / "last-day", self.folder / "log", dirs_exist_ok=True)
            costs[name] = self.cost(line)
        return costs | {":feedback": self.feedback_seconds()}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "--before", type=Path, required=True, help="a checkout, with its core built"
    )
    parser.add_argument("--set", default="thucnews")
    parser.add_argument("--answers", type=int, default=1_000_000)
    bench = bench_from(parsed := parser.parse_args())
    key = f"traffic/{parsed.set}-{parsed.answers}"
    if not (inputs := bench.results / key / "inputs").exists():
        write_inputs(bench, parsed.set, parsed.answers, inputs)
    before, now = (
        bench.once(
            f"{key}/{name}", lambda c=code, n=name: Checkout(c, inputs.with_name(n)).measure(inputs)
        )
        for name, code in (("before", parsed.before), ("now", Path(__file__).parents[1]))
    )
    rows = []
    for name, (_, least) in _COMMANDS.items():
        ratio = before[name][0] / now[name][0]
        figures = (f"{seconds:.1f} s, {peak:.0f} MB" for seconds, peak in (before[name], now[name]))
        verdict = f"≥ {least}: {met(ratio >= least and now[name][1] < 500)}" if least else ""
        rows.append([name, *figures, f"{ratio:.1f}", verdict])
    for at, name in enumerate(("the first :feedback", "a later :feedback")):
        old, new = before[":feedback"][at], now[":feedback"][at]
        rows.append([name, f"{old:.3f} s", f"{new:.3f} s", f"{old / new:.1f}", met(new < 1)])
    bench.report("traffic", ["", "before", "now", "times as fast", "target"], rows)


if __name__ == "__main__":
    main()
