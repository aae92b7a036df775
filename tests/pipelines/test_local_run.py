"""What a pipeline run on this machine keeps, and how it ends."""

import datetime as dt
import json
import os
import signal
import subprocess

import psutil
import pytest

from tests.support import QUICK, QUICK_FLAGS, command, hear_ctrl_c, planted, still_running
from textcnn import Classifier
from textcnn.data.output.new_table import write_table
from textcnn.settings import load_settings
from textcnn.training.checkpoint import Checkpoint
from textcnn.workflows import stages
from textcnn.workflows.prepared import Prepared

SECRET = "王小明的住址"


@pytest.fixture
def tickets(tmp_path, monkeypatch):
    """Dated rows, newest first, with numbers for labels and a column that is never chosen."""
    data = planted(600, 81, 0.05)
    first = dt.date(2026, 12, 1)
    rows = [
        (SECRET, first - dt.timedelta(at // 10), text, data.classes.index(label))
        for at, (text, label) in enumerate(zip(data.texts, data.labels, strict=True))
    ]
    write_table(tmp_path / "tickets.csv", ["客户", "日期", "内容", "分类"], rows)
    (tmp_path / "names.txt").write_text("\n".join(data.classes), "utf-8")
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    return data


def kept_files(tmp_path):
    return [path for path in (tmp_path / "local_outputs").rglob("*") if path.is_file()]


def test_a_run_keeps_only_the_chosen_columns_and_no_temporary_folder(cli, tickets, tmp_path):
    reading = "--set", "data.time=日期", "--set", "data.label_names=names.txt"
    result = cli("pipeline", "run", "--data", "tickets.csv", *reading, *QUICK_FLAGS, "--json")
    assert "running train" in result.err
    model = Classifier.load(result.json["model"])
    assert (model.labels, model.file.record.provenance.outcome.validated_by) == (
        tickets.classes,
        "time",
    )
    cli(
        "pipeline",
        "run",
        "batch",
        "--data",
        "tickets.csv",
        "--model",
        result.json["model"],
        "-o",
        "o.csv",
    )
    assert (tmp_path / "o.csv").read_text("utf-8").count(SECRET) == 600
    forms = SECRET.encode(), json.dumps(SECRET).strip('"').encode()
    assert len(kept_files(tmp_path)) > 10
    assert [p for p in kept_files(tmp_path) if any(form in p.read_bytes() for form in forms)] == []
    assert list((tmp_path / "scratch").iterdir()) == []


def test_the_stages_validate_on_the_newest_rows(tickets, tmp_path):
    quick = [f"train.{key}={value}" for key, value in QUICK.items()]
    settings = load_settings(None, ["data.time=日期", *quick])
    stages.prepare_stage(tmp_path / "tickets.csv", settings, prepared := tmp_path / "prepared")
    stages.train_stage(prepared, settings, tmp_path / "checkpoint")
    times = Prepared.read(prepared).learnt.times
    first = Checkpoint.read(tmp_path / "checkpoint").validated[0]
    assert times[first.held_rows].max() == times.max()
    assert times[first.held_rows].min() > times[first.fitted_rows].max()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_signal_ends_every_step_and_nothing_is_published(tickets, tmp_path, number):
    endless = "--set", "train.max_epochs=9999", "--set", "train.patience=9999"
    with subprocess.Popen(
        command("pipeline", "run", "--data", "tickets.csv", *endless),
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=hear_ctrl_c,
    ) as process:
        next(line for line in process.stderr if "running train" in line)
        family = psutil.Process(process.pid).children(recursive=True)
        os.kill(process.pid, number)
        assert "Traceback" not in process.stderr.read()
    assert (len(family) >= 3, still_running(family)) == (True, [])
    assert process.returncode == (-number if number == signal.SIGKILL else 128 + number)
    assert not (tmp_path / "registry").exists()
    assert list((tmp_path / "scratch").iterdir()) == []
