"""Merging answers that come from no review workbook."""

import json

from tests.data.samples import delimited
from tests.support import give_labels, planted, write_log
from textcnn.curation.workbook import read_review
from textcnn.data.dataset import read_dataset
from textcnn.data.origins import LabelOrigin
from textcnn.data.source import Source
from textcnn.traffic.matching import TrueLabel

DATA = [("text", "label"), ("快递没到", "物流"), ("杯子裂了", "物流"), ("要退钱", "退款")]


def merged(cli, tmp_path, answers):
    (tmp_path / "data.csv").write_text(delimited(DATA), "utf-8")
    result = cli("merge", "data.csv", answers, "-o", "out.csv", "--json")
    assert result.status == 0, result.err
    rows = read_dataset(Source(tmp_path / "out.csv"), checked=True)
    return dict(zip(rows.texts, zip(rows.labels, rows.origins, strict=True), strict=True))


def test_a_logs_feedback_is_merged_with_its_corrections_marked(cli, classifier, tmp_path):
    texts = ["杯子裂了", "直播卡顿", "没有标注", "直播卡顿"]
    write_log(tmp_path / "log", classifier, texts, ids=list("abcd"))
    assert "textcnn feedback" in cli("merge", "log", "log", "-o", "none.csv").err
    give_labels(
        tmp_path / "log",
        [TrueLabel(("质量",), "a", picked_for="correction"), TrueLabel(("其他",), "d")],
    )
    give_labels(tmp_path / "log", [TrueLabel(("直播",), "b")])
    assert merged(cli, tmp_path, "log") == {
        "快递没到": ("物流", LabelOrigin.UNMARKED),
        "杯子裂了": ("质量", LabelOrigin.PICKED),
        "要退钱": ("退款", LabelOrigin.UNMARKED),
        "直播卡顿": ("直播", LabelOrigin.RANDOM),
    }


def test_any_labelled_table_is_merged_but_not_a_models_labels(cli, tmp_path):
    rows = [("内容", "分类", "labelled_by"), ("杯子裂了", "质量", ""), ("新的", "质量", "model")]
    (tmp_path / "more.csv").write_bytes(delimited(rows, ";").encode("utf-16"))
    labels = {text: label for text, (label, _) in merged(cli, tmp_path, "more.csv").items()}
    assert labels == {"快递没到": "物流", "杯子裂了": "质量", "要退钱": "退款"}


def test_a_label_studio_export_with_several_labels_is_merged(cli, tmp_path):
    result = [{"value": {"choices": ["物流", "退款"]}}]
    task = {"id": 1, "data": {"text": "没到，退款吧"}, "annotations": [{"result": result}]}
    (tmp_path / "export.json").write_text(json.dumps([task]))
    assert merged(cli, tmp_path, "export.json")["没到，退款吧"][0] == ("物流", "退款")


def test_review_does_not_ask_about_a_text_that_has_been_answered(
    cli, classifier, model_path, tmp_path
):
    texts = planted(40, 77).texts
    write_log(tmp_path / "log", classifier, texts * 2, ids=list(map(str, range(80))))
    give_labels(tmp_path / "log", [TrueLabel(("物流",), str(at)) for at in range(30)])
    assert cli("review", model_path, "log", "-o", "review.xlsx").status == 0
    asked = {answer.text for answer in read_review(tmp_path / "review.xlsx").answers}
    assert set() < asked <= set(texts[30:])


def test_the_answers_have_reading_options_of_their_own(cli, tmp_path):
    (tmp_path / "data.csv").write_text(delimited(DATA), "utf-8")
    (tmp_path / "more.csv").write_text("内容,初始分类,最终分类\n杯子裂了,物流,质量\n", "utf-8")
    line = "merge", "data.csv", "more.csv", "-o", "out.csv"
    assert cli(*line).refused("--answers-label")
    changed = cli(*line, "--answers-label", "最终分类", "--json").json["changed"]
    assert changed == [{"row": 3, "from": "物流", "to": "质量"}]


def test_a_garbled_text_is_not_merged(cli, classifier, tmp_path):
    texts = ["直播卡顿", "直播卡顿".encode().decode("latin-1")]
    write_log(tmp_path / "log", classifier, texts, ids=["a", "b"])
    give_labels(tmp_path / "log", [TrueLabel(("直播",), name) for name in "ab"])
    assert list(merged(cli, tmp_path, "log"))[3:] == ["直播卡顿"]
    write_log(tmp_path / "log", classifier, ["没货?????", *planted(99).texts], when=86_400)
    give_labels(tmp_path / "log", [TrueLabel(("物流",), text="没货?????")])
    assert list(merged(cli, tmp_path, "log"))[3:] == ["直播卡顿", "没货?????"]
