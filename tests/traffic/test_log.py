import os
import subprocess
import sys
import time

import pytest

from tests.support import eventually, read_log
from textcnn.errors import DataError
from textcnn.traffic.folders import segments
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.record import Record
from textcnn.traffic.table import TrafficTable
from textcnn.traffic.writing import LogSettings, LogWriter

RECORD = Record(1.0, None, "v", "v", "a", "accept", {"tokens": 1}, "好")
WRITER = """
import itertools, sys
from textcnn.traffic.record import Record
from textcnn.traffic.writing import LogSettings, LogWriter
writer = LogWriter(LogSettings(sys.argv[1]))
for n in itertools.count():
    writer.append([Record(n, sys.argv[2], "v", "v", "a", "accept", {}, "好" * 50)])
"""
FULL_DISK = WRITER.replace("for n in itertools.count():", """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
for n in range(20):
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000 if n < 10 else 10**6, resource.RLIM_INFINITY))
""")  # fmt: skip


def test_a_line_of_format_1_reads_whole(tmp_path):
    (tmp_path / "traffic-20260101T000000-0123456789ab.jsonl").write_text(
        '{"format":1,"time":1.0,"event":null,"model":"v","measured_by":"v","label":"a",'
        '"decision":"accept","features":{"tokens":1},"text":"好"}\n',
        "utf-8",
    )
    columns = "time, version, measured_by, answered, decision, tokens, text, id"
    (row,) = TrafficTable(tmp_path).rows(f"SELECT {columns} FROM traffic")
    assert row == (1, "v", "v", ["a"], "accept", 1, "好", None)


@pytest.mark.parametrize(
    "name", ["traffic-20260101T000000-0123456789ab.jsonl", "feedback-20260101.jsonl"]
)
def test_a_newer_format_is_refused(tmp_path, name):
    (tmp_path / name).write_text('{"format":3}\n')
    with pytest.raises(DataError, match="Upgrade"):
        TrafficTable(tmp_path)


def test_features_see_the_text_and_the_log_does_not(classifier):
    texts = ["快递 13912345678 li@example.com"]
    (kept,), (bare,) = (
        Logbook(classifier, keep).records(texts, classifier.engine.scores(texts), 0)
        for keep in (True, False)
    )
    assert (kept.text, kept.features["characters"]) == ("快递 <phone> <email>", 29)
    assert bare == kept._replace(text=None)


def test_several_writers_killed_at_once_leave_every_line_in_order(tmp_path):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, name]) for name in "abc"]
    assert eventually(lambda: sum(path.stat().st_size > 50_000 for path in segments(tmp_path)) >= 3)
    for writer in writers:
        writer.kill()
        writer.wait()
    records = list(read_log(tmp_path))
    for name in "abc":
        numbers = sorted(record.time for record in records if record.event == name)
        assert numbers == list(range(len(numbers))) != []


def test_a_full_disk_drops_records_and_the_log_recovers(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", FULL_DISK, tmp_path, "a"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("not being logged")) == (0, 1)
    table = TrafficTable(tmp_path)
    rows = table.rows("SELECT time, number FROM traffic ORDER BY time")
    assert rows == list(zip([0, 1, 2, *range(10, 20)], range(1, 14), strict=True))
    assert table.notes()[0].startswith("1 line(s)")


def test_retention_removes_old_and_excess_segments_and_nothing_else(tmp_path):
    (old := tmp_path / "traffic-20200101T000000-0123456789ab.jsonl").write_bytes(RECORD.line())
    (theirs := tmp_path / "notes.jsonl").write_text("mine")
    for path in (old, theirs):
        os.utime(path, (0, time.time() - 31 * 86_400))
    writer = LogWriter(LogSettings(str(tmp_path), max_bytes=20_000))
    assert (old.exists(), theirs.exists()) == (False, True)
    for number in range(1_000):
        writer.append([RECORD._replace(time=number)])
    assert 10_000 < sum(path.stat().st_size for path in segments(tmp_path)) <= 20_200
    assert max(record.time for record in read_log(tmp_path)) == 999


@pytest.mark.parametrize("short_by", [0, 1, 2, 30])
def test_only_records_that_are_lost_count_as_dropped(tmp_path, monkeypatch, short_by):
    writer = LogWriter(LogSettings(str(tmp_path)))
    write = os.write
    room = 7 * len(RECORD.line()) - short_by
    monkeypatch.setattr(os, "write", lambda file, content: write(file, content[:room]))
    writer.append([RECORD] * 10)
    monkeypatch.undo()
    assert (
        writer.dropped
        == 10 - len(TrafficTable(tmp_path).rows("FROM traffic"))
        == 3 + (short_by > 1)
    )
