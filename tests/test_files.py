import subprocess
import sys
from pathlib import Path

import pytest

from textcnn.base.files import atomic_path, write_text
from textcnn.errors import TextCNNError

KILLED = """
import os, pathlib, sys
from textcnn.base.files import atomic_path
with atomic_path(pathlib.Path(sys.argv[1])) as partial:
    partial.write_text("half")
    os.kill(os.getpid(), 9)
"""


def test_the_next_write_clears_away_what_a_killed_one_left(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path / "out"])
    assert [path.suffix for path in tmp_path.iterdir()] == [".partial"]
    write_text(tmp_path / "out", "whole")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_write_that_is_still_going_on_is_left_alone(tmp_path):
    with atomic_path(tmp_path / "out") as partial:
        partial.write_text("slow")
        write_text(tmp_path / "out", "quick")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["slow"]


def test_a_file_that_another_program_holds_is_named_and_kept(tmp_path, monkeypatch):
    def as_windows_does(*_):
        raise PermissionError(13, "Access is denied")

    write_text(tmp_path / "out.csv", "old")
    monkeypatch.setattr(Path, "replace", as_windows_does)
    with pytest.raises(TextCNNError, match=r"out\.csv.*Excel"):
        write_text(tmp_path / "out.csv", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
