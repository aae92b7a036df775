"""A log, its labels and a drift workspace, as version 0.3.0 left them, open whole."""

import json
import shutil

import pytest

from tests.support import ROOT, give_labels, true_labels_in, write_log
from textcnn.traffic.ids import IdHasher
from textcnn.traffic.matching import TrueLabel
from textcnn.traffic.table import TrafficTable
from textcnn_monitoring.dashboard.pages import page_for
from textcnn_monitoring.health import Health
from textcnn_monitoring.history import History
from textcnn_serving.registry import Registry


@pytest.fixture(autouse=True)
def service(cli, tmp_path):
    shutil.unpack_archive(ROOT / "tests/fixtures/released-0.3.0/service.tar.xz", tmp_path)


def test_every_label_finds_its_answer_and_can_be_corrected(tmp_path):
    log = tmp_path / "traffic"
    rows = TrafficTable(log).rows(
        "SELECT text, truth, is_sampled FROM traffic WHERE truth NOT NULL"
    )
    recorded = json.loads((tmp_path / "labelled.json").read_bytes())
    assert sorted([text, truth] for text, truth, _ in rows) == recorded
    assert sum(is_sampled for *_, is_sampled in rows) == 140
    assert give_labels(log, [TrueLabel(("投诉",), "T1-0"), TrueLabel(("新",), "T1-2")]).changed == 1
    assert true_labels_in(log)[120:123:2] == ["投诉", "新"]


def test_a_label_under_a_reused_id_goes_to_no_other_text(classifier, tmp_path):
    log = tmp_path / "traffic"
    before = true_labels_in(log)
    write_log(log, classifier, ["另一个工单"], ids=["T1-0"], when=2e9)
    line = {"format": 1, "time": 2e9 + 1, "key": IdHasher(log)("T1-0"), "labels": ["物流"]}
    (log / "feedback-20330518.jsonl").write_text(json.dumps(line | {"is_correction": False}))
    assert true_labels_in(log) == [*before, None]
    assert TrafficTable(log).notes()[0].startswith("1 label(s) that version 0.3 stored")


@pytest.mark.parametrize("expired", ["nothing", "*.jsonl"])
def test_the_workspace_keeps_its_windows_and_its_alarm(cli, tmp_path, expired):
    for path in (tmp_path / "traffic").glob(expired):
        path.unlink()
    for _ in range(2):
        history = History.of(tmp_path / "drift-workspace", "topic")
        health = Health.of(history)
        windows = [(x.drift, x.rows, x.served.labelled) for x in history.windows]
        assert windows == [(False, 120, 40), (True, 120, 100)]
        assert (health.kinds, history.damaged) == (["confidence", "promise"], [])
        assert [x[0].check for x in history.file_tests] == ["sample.csv"]
        assert "54.3% are right" in page_for([history], {}, "en")
        assert cli("drift", "registry", "traffic", "--check").status == 3


def test_two_new_labels_do_not_end_its_alarm(cli, tmp_path):
    for path in (log := tmp_path / "traffic").glob("*.jsonl"):
        path.unlink()
    write_log(log, Registry("registry").load(), ["快递", "包裹"])
    give_labels(log, [TrueLabel(("物流",), text=text) for text in ("快递", "包裹")])
    assert cli("drift", "registry", "traffic", "--json").json["health"] == "drift"


def test_a_label_of_a_repeated_text_says_that_its_file_should_be_loaded_again(classifier, tmp_path):
    log = tmp_path / "traffic"
    ((text, label),) = TrafficTable(log).rows(
        "SELECT text, truth FROM traffic WHERE number = 90 AND id IS NULL"
    )
    write_log(log, classifier, [text] * 9, when=1e9)
    assert "Load their files again" in TrafficTable(log).notes()[0]
    give_labels(log, [TrueLabel(tuple(label), text=text)] * 10)
    assert (TrafficTable(log).notes(), true_labels_in(log)[:9]) == ([], label * 9)


def test_a_log_line_that_its_model_masked_still_finds_its_label(tmp_path):
    line = "05-02 09:41:07.215  2210  2388 D 快递"
    write_log(log := tmp_path / "new", Registry("registry").load(), [line])
    assert TrafficTable(log).rows("SELECT text FROM traffic") == [
        ("05-02 09:41:07.<phone> D 快递",)
    ]
    give_labels(log, [TrueLabel(("物流",), text=line)])
    assert true_labels_in(log) == ["物流"]
