"""Data and processes that tests in several folders share."""

import contextlib
import dataclasses
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil
import pytest

from textcnn.data.dataset import Dataset
from textcnn.settings import Settings, train_settings

ROOT = Path(__file__).parents[1]
FEEDBACK = ROOT / "examples/feedback.csv"
QUICK = {"embedding_dim": 32, "filters": 32, "max_epochs": 6, "device": "cpu"}
QUICK_FLAGS = [part for key, value in QUICK.items() for part in ("--set", f"train.{key}={value}")]
_IDENTITY = {
    f"GIT_{who}_{what}": "test@example.invalid"
    for who in ("AUTHOR", "COMMITTER")
    for what in ("NAME", "EMAIL")
}

KEYWORDS = {
    "物流": ["快递", "包裹", "发货", "驿站"],
    "质量": ["开裂", "掉色", "做工", "生锈"],
    "退款": ["退钱", "差价", "押金", "到账"],
    "投诉": ["骂人", "举报", "蛮横", "敷衍"],
}
_FILLER = textwrap.wrap(
    "今天昨晚我们你家这个那次已经还是真的觉得一直怎么为啥请问麻烦看看东西订单朋友上周"
    "孩子老人办公学校周末早上然后结果反正大概可能应该必须稍微特别比较另外其实总之谢谢",
    2,
)


def planted(rows, seed=0, noise=0.0, keywords=KEYWORDS):
    """Filler words with one keyword of the label. A share `noise` has none, and can't be told."""
    generator = random.Random(seed)
    texts = []
    labels = []
    for _ in range(rows):
        label = generator.choices(list(keywords), [4, 3, 2, 1, 1][: len(keywords)])[0]
        words = generator.sample(_FILLER, generator.randint(4, 10))
        if generator.random() >= noise:
            words.insert(generator.randint(0, len(words)), generator.choice(keywords[label]))
        texts.append("".join(words))
        labels.append(label)
    return Dataset.of(texts, labels)


def fit(data, **settings):
    from textcnn.export.fitting import fit

    return fit(data, Settings(train=train_settings(QUICK | settings)))


def altered(classifier, **sections):
    """A model with other sections, and so another version."""
    from textcnn import Classifier
    from textcnn.artifact.model_file import ModelFile

    return Classifier(ModelFile.of(dataclasses.replace(classifier.sections, **sections)))


def another_version(classifier, number=1):
    """A model with the same answers."""
    provenance = classifier.file.record.provenance
    origin = dataclasses.replace(provenance.origin, code_revision=f"revision {number}")
    provenance = dataclasses.replace(provenance, origin=origin)
    return altered(
        classifier, record=dataclasses.replace(classifier.file.record, provenance=provenance)
    )


def need(*programs):
    """Skip without a program, except in CI, which installs it."""
    if path := next(filter(None, map(shutil.which, programs)), None):
        return path
    (pytest.fail if os.environ.get("CI") else pytest.skip)(
        f"{programs[0]} is not installed; see CONTRIBUTING.md"
    )


def command(*arguments):
    return [sys.executable, "-m", "textcnn_cli", *map(str, arguments)]


def hear_ctrl_c():
    """For `preexec_fn`. A suite that was started in the background hands on an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def still_running(processes, seconds=15):
    def alive():
        with contextlib.suppress(psutil.NoSuchProcess):
            return [own for own in processes if own.is_running() and own.status() != "zombie"]
        return alive()

    eventually(lambda: not alive(), seconds)
    return alive()


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    port: int
    log: Path

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)


@contextlib.contextmanager
def running(folder, *arguments, environment=None):
    """A real server on a free port, from when it says that it is ready."""
    from textcnn.http.sockets import free_ports

    if arguments[0] == "serve" and "--spot-check" not in arguments:  # They would vary by chance.
        arguments = (*arguments, "--spot-check", 0)
    port = free_ports(1)[0]
    log = folder / f"server-{port}.log"
    with log.open("wb") as errors:
        line = command(*arguments, "--port", port, "--json")
        process = subprocess.Popen(
            line, stdout=subprocess.PIPE, stderr=errors, cwd=folder, env=environment
        )
    server = Server(process, f"http://127.0.0.1:{port}", port, log)
    try:
        announced = process.stdout.readline()
        assert announced, log.read_text()
        assert json.loads(announced)["url"].startswith(server.url)
        yield server
    finally:
        server.stop()
        process.stdout.close()


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return result


class SteadyTraffic:
    """Sends requests without a break, and notes each failure and each change of version."""

    def __init__(self, url, texts, pause=0.01, check=lambda texts, reply: True):
        self.failures = []
        self.versions = []
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._send, args=[url, texts, pause, check])

    def __enter__(self):
        self._thread.start()
        assert eventually(lambda: self.versions), self.failures
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()

    def _send(self, url, texts, pause, check):
        with httpx.Client(base_url=url, timeout=30) as client:
            for text in itertools.cycle(texts):
                try:
                    batch = [text] if isinstance(text, str) else text
                    reply = client.post("/v1/models/textcnn:predict", json={"instances": batch})
                    assert check(batch, reply.raise_for_status().json()), reply.text
                    if [version := reply.json()["model_version"]] != self.versions[-1:]:
                        self.versions.append(version)
                except (httpx.HTTPError, AssertionError) as error:
                    self.failures.append(repr(error))
                if self._stop.wait(pause):
                    return


def shell(folder, line):
    done = subprocess.run(
        line, shell=True, cwd=folder, capture_output=True, text=True, env=os.environ | _IDENTITY
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def stages_run(printed):
    return [line.split("'")[1] for line in printed.splitlines() if line.startswith("Running stage")]


def with_targets(classifier, **targets):
    from textcnn.base.progress import ignore
    from textcnn.labels.policy import Targets
    from textcnn.workflows.thresholds import set_thresholds

    return set_thresholds(classifier, Targets(**targets), None, ignore).classifier


def write_log(folder, classifier, texts, *, keep_text=True, when=None, ids=()):
    from textcnn.traffic.logbook import Logbook
    from textcnn.traffic.writing import LogSettings, LogWriter

    records = Logbook(classifier, keep_text).records(
        texts, classifier.engine.scores(texts), when or time.time(), ids
    )
    writer = LogWriter(LogSettings(str(folder)))
    writer.record_classes(classifier.version, classifier.sections.labels)
    writer.append(records)
    writer.close()


def read_log(path):
    """Each whole line, read without DuckDB."""
    from textcnn.traffic.folders import segments
    from textcnn.traffic.record import parsed_record

    for line in (line for file in segments(path) for line in file.read_bytes().splitlines()):
        with contextlib.suppress(ValueError):
            yield parsed_record(line)


def give_labels(log, labels, **options):
    from textcnn.traffic.feedback import add_labels
    from textcnn.traffic.table import TrafficTable

    return add_labels(TrafficTable(log), labels, **options)


def true_labels_in(log):
    """For each answer in order, its latest label or None."""
    from textcnn.traffic.table import TrafficTable

    rows = TrafficTable(log).rows("SELECT truth[1] FROM traffic ORDER BY time, segment, number")
    return [label for (label,) in rows]


def agrees(a, b):
    """Whether two JSON values are the same, with numbers within 1e-5."""
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(agrees(a[key], b[key]) for key in a)
    if isinstance(a, list):
        return len(a) == len(b) and all(map(agrees, a, b))
    return abs(a - b) <= 1e-5 if isinstance(a, float) else a == b


def holds(document, recorded):
    """Whether `document` has all of `recorded`. Keys may have been added, at any depth."""
    if not isinstance(recorded, dict):
        return document == recorded
    return all(key in document and holds(document[key], x) for key, x in recorded.items())


REASONS = (  # as the core numbers them
    None, "empty", "no_known_token", "out_of_scope", "several_classes", "low_confidence", "rule",
    "unsure_leaf",
)  # fmt: skip
