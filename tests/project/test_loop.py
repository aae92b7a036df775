"""The tutorial's own commands go round the whole loop, while requests keep arriving."""

import contextlib
import datetime as dt
import os
import re
import shutil
import subprocess
from pathlib import Path

from tests.support import ROOT, SteadyTraffic, running
from textcnn import Classifier
from textcnn.data.dataset import read_dataset
from textcnn.data.source import Source
from textcnn_monitoring.history import History
from textcnn_serving.registry import Registry


def commands(page):
    return re.findall(r"```bash\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_both_tutorials_have_the_same_commands():
    assert commands("docs/tutorial.zh.md") == commands("docs/tutorial.md")


def test_the_tutorial_goes_round_the_loop(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.setenv("EXAMPLES", str(tmp_path / "examples"))
    monkeypatch.setenv("TZ", f"Etc/GMT{dt.datetime.now(dt.UTC).hour - 12:+}")  # It is noon there.
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    folder = tmp_path
    project = tmp_path / "build/tutorial/project"
    url = ""
    printed = []
    histories = []
    with contextlib.ExitStack() as stack:
        for block in commands("docs/tutorial.md"):
            if block.startswith("textcnn serve"):
                url = stack.enter_context(running(folder, *block.split()[1:])).url
                ordinary = read_dataset(Source(project.parent / "answers.csv")).texts[:300]
                traffic = stack.enter_context(SteadyTraffic(url, ordinary, pause=0.3))
                continue
            script = block.replace("http://127.0.0.1:8080", url) + "pwd"
            done = subprocess.run(
                ["bash", "-ec", script], cwd=folder, capture_output=True, text=True
            )
            assert done.returncode == 0, block + done.stdout + done.stderr
            folder = Path(done.stdout.splitlines()[-1])
            printed.append(done.stdout + done.stderr)
            if "textcnn drift" in block:
                entries = History.of(project / "drift-workspace", "textcnn").windows
                histories.append(
                    [(x.version, x.drift, [c.kind for c in x.causes][:1]) for x in entries]
                )
    first, second = (Classifier.load(project / x) for x in ("live.textcnn", "models/model.textcnn"))
    assert (traffic.failures, traffic.versions) == (
        [],
        [first.version, second.version, first.version],
    )
    assert histories[:2] == [[(first.version, False, [])], [(first.version, True, ["vocabulary"])]]
    assert histories[2][0] == (first.version, True, ["vocabulary"])
    assert histories[2][1][0] == second.version
    assert histories[2][1][2] in ([], ["class_mix"])
    assert (second.sections.policy.targets.as_dict(), "直播" in second.labels) == (
        {"precision": 0.95},
        True,
    )
    moves = Registry(str(project / "registry")).pointer().moves
    assert [move.action for move in moves] == ["publish", "publish", "rollback"]
    accuracies = re.findall(r"Served accuracy is ([\d.]+)%", "".join(printed))
    assert [float(share) > 90 for share in accuracies] == [True, False, True]
    expected = (
        "would get another label",
        "the model lacks: 直播",
        "reports/test/report.html",
        "New phrases",
        "Kept the targets",
        "took over from",
    )
    assert [words for words in expected if words not in "".join(printed)] == []
