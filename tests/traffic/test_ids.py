"""The key of a log's ids is never replaced while the log has ids."""

import pytest

from tests.support import write_log
from textcnn.traffic.ids import CHECK_FILE, KEY_FILE, KEY_VARIABLE


@pytest.mark.parametrize("has_check", [True, False])  # A log of version 0.3 has none.
@pytest.mark.parametrize(("before", "after"), [("file", None), ("file", "other"), ("secret", None)])
def test_a_lost_or_different_key_stops_every_command(
    cli, classifier, model_path, tmp_path, monkeypatch, before, after, has_check
):
    log = tmp_path / "log"
    monkeypatch.setenv(KEY_VARIABLE, "" if before == "file" else before)
    write_log(log, classifier, ["快递"], ids=["a"])
    monkeypatch.setenv(KEY_VARIABLE, after or "")
    if not after:
        (log / KEY_FILE).unlink(missing_ok=True)
    if not has_check:
        (log / CHECK_FILE).unlink()
    had_key = (log / KEY_FILE).exists()
    (tmp_path / "ids.csv").write_text("id,label\na,物流\n", "utf-8")
    (tmp_path / "texts.csv").write_text("text,label\n快递,物流\n", "utf-8")
    assert cli("feedback", "log", "ids.csv").refused(KEY_VARIABLE, KEY_FILE)
    assert cli("serve", model_path, "--log", "log").refused(KEY_VARIABLE)
    assert cli("feedback", "log", "texts.csv", "--json").json["matched"] == 1
    assert (log / KEY_FILE).exists() == had_key


def test_the_key_may_change_until_the_first_id_and_may_move_to_the_variable(
    cli, classifier, tmp_path, monkeypatch
):
    log = tmp_path / "log"
    (tmp_path / "ids.csv").write_text("id,label\na,物流\n", "utf-8")
    monkeypatch.setenv(KEY_VARIABLE, "early")
    write_log(log, classifier, ['{"id":"a"}'])
    monkeypatch.delenv(KEY_VARIABLE)
    write_log(log, classifier, ["快递"], ids=["a"])
    monkeypatch.setenv(KEY_VARIABLE, (log / KEY_FILE).read_text())
    (log / KEY_FILE).unlink()
    assert cli("feedback", "log", "ids.csv", "--json").json["matched"] == 1
    monkeypatch.setenv(KEY_VARIABLE, "early")
    assert cli("feedback", "log", "ids.csv").refused("another key")
