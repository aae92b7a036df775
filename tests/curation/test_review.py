import csv
import random
import time
from collections import Counter

import openpyxl
import pytest

from tests.support import KEYWORDS, QUICK_FLAGS, fit, planted
from textcnn.curation.workbook_words import in_english
from textcnn.data.dataset import Dataset, read_dataset
from textcnn.data.source import Source
from textcnn.data.stored import load_rows
from textcnn.settings import Settings
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.writing import LogSettings, LogWriter
from textcnn.workflows.prepared import TEST
from textcnn.workflows.stages import prepare_stage


def sheet_rows(path):
    rows = list(openpyxl.load_workbook(path)["review"].values)
    records = [dict(zip(map(in_english, rows[0]), row, strict=True)) for row in rows[1:]]
    return [record | {"why": in_english(record.get("why", ""))} for record in records]


def resave(path, rows):
    """As a colleague might: rows and columns in another order, in a new workbook."""
    book = openpyxl.Workbook()
    names = sorted(rows[0])
    for row in [
        names,
        *([own[name] for name in names] for own in random.Random(0).sample(rows, len(rows))),
    ]:
        book.active.append(row)
    book.save(path)


def with_flips(data, count):
    return Dataset.of(
        data.texts,
        [
            ("退款" if x == "物流" else "物流") if at < count else x
            for at, x in enumerate(data.labels)
        ],
    )


def test_audit_ranks_flipped_labels_first(cli, tmp_path):
    with_flips(planted(600), 30).save(tmp_path / "rows.jsonl")
    ranked = cli("audit", "rows.jsonl", "--suspects", "--json").json["suspects"]
    assert sum(suspect["row"] <= 30 for suspect in ranked[:30]) >= 28
    assert "disputed" in cli("audit", "rows.jsonl", "--suspects").out


def test_review_picks_uncertain_and_new_rows_once_each(cli, model_path, tmp_path, rows):
    sure = planted(300, 21).texts
    unsure = planted(30, 22, 1.0).texts
    texts = [*sure, *unsure, *(f"=元宇宙 nft 第{n}期" for n in range(20)), *rows.texts[:200]]
    (tmp_path / "new.txt").write_text("\n".join(texts), "utf-8")
    assert (
        cli("review", model_path, "new.txt", "-o", "r.xlsx", "--rows", 20, "--random", 0).status
        == 0
    )
    picked = sheet_rows(tmp_path / "r.xlsx")
    assert Counter(row["why"] for row in picked) == {"uncertain": 19, "new": 1}
    assert sum(row["text"] in unsure for row in picked) >= 17
    sheet = openpyxl.load_workbook(tmp_path / "r.xlsx")["review"]
    assert sheet["B2"].value.startswith("=元宇宙")
    assert sheet["B2"].data_type == "s"
    (menu,) = sheet.data_validations.dataValidation
    assert (menu.type, menu.showErrorMessage, str(menu.sqref)) == ("list", False, "C2:C21")


def test_corrections_come_back_by_id_and_other_columns_are_kept(cli, model_path, tmp_path):
    truth = planted(400, 23)
    given = with_flips(truth, 10)
    with (tmp_path / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        numbered = zip((f"{n:04}" for n in range(400)), given.texts, given.labels, strict=True)
        csv.writer(file).writerows([("id", "内容", "分类"), *numbered])
    original = (tmp_path / "rows.csv").read_bytes()
    cli("review", model_path, "rows.csv", "-o", "r.xlsx", "--rows", 30, "--random", 0)
    answers = sheet_rows(tmp_path / "r.xlsx")
    right = dict(zip(truth.texts, truth.labels, strict=True))
    assert {row["text"] for row in answers if row["why"] == "suspect_label"} == set(
        truth.texts[:10]
    )
    resave(tmp_path / "r.xlsx", [row | {"answer": right[row["text"]] + " "} for row in answers])
    merged = cli("merge", "rows.csv", "r.xlsx", "-o", "out.csv", "--json").json
    assert ([own["row"] for own in merged["changed"]], merged["confirmed"]) == (
        list(range(2, 12)),
        20,
    )
    assert read_dataset(Source(tmp_path / "out.csv")).labels == truth.labels
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        marks = [row["picked_for"] for row in csv.DictReader(file)]
    assert marks == ["suspect_label"] * 10 + [""] * 390
    assert "\n0007," in (tmp_path / "out.csv").read_text("utf-8")
    assert cli("merge", "rows.csv", "r.xlsx", "-o", "rows.csv").refused("also an input")
    assert (tmp_path / "rows.csv").read_bytes() == original


@pytest.fixture
def from_log(cli, classifier, model_path, tmp_path):
    texts = planted(300, 24).texts
    writer = LogWriter(LogSettings(str(tmp_path / "log")))
    writer.append(
        Logbook(classifier, True).records(texts, classifier.engine.scores(texts), time.time())
    )
    planted(50, 25).save(tmp_path / "rows.jsonl")
    assert (
        cli("review", model_path, "log", "-o", "r.xlsx", "--rows", 10, "--random", 40).status == 0
    )
    return sheet_rows(tmp_path / "r.xlsx")


def test_logged_texts_are_added_and_only_the_random_slice_estimates_accuracy(
    cli, from_log, tmp_path
):
    answers = ["新类"] * 20 + [row["suggestion"] for row in from_log[20:]]  # 10 chosen, 10 random
    resave(
        tmp_path / "r.xlsx", [row | {"answer": x} for row, x in zip(from_log, answers, strict=True)]
    )
    merged = cli("merge", "rows.jsonl", "r.xlsx", "-o", "out.xlsx", "--json").json
    assert (merged["added"], merged["new_labels"]) == (50, ["新类"])
    assert (merged["live_accuracy"]["accuracy"], merged["live_accuracy"]["rows"]) == (0.75, 40)
    assert len(read_dataset(Source(tmp_path / "out.xlsx"))) == 100
    assert "75.0%" in cli("merge", "log", "r.xlsx", "-o", "alone.csv").out


def test_an_unanswered_or_half_sorted_sheet_is_refused(cli, from_log, tmp_path):
    assert cli("merge", "rows.jsonl", "r.xlsx", "-o", "out.csv").refused("answer column", "empty")
    mixed = [
        a | {"text": b["text"], "answer": "x"}
        for a, b in zip(from_log, from_log[::-1], strict=True)
    ]
    resave(tmp_path / "r.xlsx", mixed)
    assert cli("merge", "rows.jsonl", "r.xlsx", "-o", "out.csv").refused("sorted without")


def test_answers_are_never_overwritten_and_another_column_is_not_taken_for_labels(
    cli, model_path, tmp_path
):
    (tmp_path / "new.csv").write_text(
        "\n".join(["text,类型", *(f"{t},APP" for t in planted(60, 26).texts)]), "utf-8"
    )
    assert [cli("review", model_path, "new.csv", "-o", "r.xlsx").status for _ in range(2)] == [0, 0]
    resave(
        tmp_path / "r.xlsx", [row | {"answer": "物流"} for row in sheet_rows(tmp_path / "r.xlsx")]
    )
    assert cli("review", model_path, "new.csv", "-o", "r.xlsx").refused("holds answers")
    merged = cli("merge", "new.csv", "r.xlsx", "-o", "out.csv", "--json").json
    assert (merged["changed"], merged["labelled"]) == ([], 60)
    assert (tmp_path / "out.csv").read_text("utf-8").count(",APP,物流") == 60


def test_an_answer_does_not_spread_to_lines_with_another_code(cli, model_path, tmp_path):
    (tmp_path / "logs.txt").write_text("快递 80070005\n快递 80070057\n", "utf-8")
    resave(tmp_path / "r.xlsx", [{"id": "", "text": "快递 80070057", "answer": "参数"}])
    cli("merge", "logs.txt", "r.xlsx", "-o", "out.csv")
    assert read_dataset(Source(tmp_path / "out.csv")).texts == ["快递 80070057"]


@pytest.mark.parametrize(
    ("language", "heading", "why"), [("auto", "答案", "随机抽样"), ("en", "answer", "random")]
)
def test_the_workbook_follows_the_texts_and_either_language_comes_back(
    cli, model_path, tmp_path, language, heading, why
):
    planted(100, 26).save(tmp_path / "rows.jsonl")
    options = "--rows", 0, "--random", 20, "--language", language, "--json"
    assert cli("review", model_path, "rows.jsonl", "-o", "r.xlsx", *options).json["why"] == {
        "random": 20
    }
    sheet = (book := openpyxl.load_workbook("r.xlsx"))["review"]
    assert (sheet["C1"].value, sheet["G2"].value) == (heading, why)
    for row in range(2, 22):
        sheet[f"C{row}"] = sheet[f"D{row}"].value
    book.save("r.xlsx")
    assert (
        cli("merge", "rows.jsonl", "r.xlsx", "-o", "out.csv", "--json").json["live_accuracy"][
            "rows"
        ]
        == 20
    )


LAYOUTS = {
    "text,a,b\n甲,1,0\n乙,1,1\n": ["text,a,b,c", "甲,0,1,1", "乙,0,0,0"],
    "text,label\n甲,a\n乙,a|b\n丙,b\n丁,c\n": ["text,label", "甲,b|c", "乙,[]", "丙,b", "丁,c"],
    "text,一级,二级\n甲,a,\n乙,b,x\n": ["text,一级,二级", '甲,"[""b"", ""c""]",', "乙,[],"],
}


@pytest.mark.parametrize("content", LAYOUTS)
def test_several_labels_are_written_back_as_the_file_has_them(cli, tmp_path, content):
    (tmp_path / "rows.csv").write_text(content, "utf-8")
    (tmp_path / "r.csv").write_text("id,text,answers\n,甲,b，c\n,乙,(none)\n", "utf-8")
    assert cli("merge", "rows.csv", "r.csv", "-o", "out.csv").status == 0
    assert (tmp_path / "out.csv").read_text("utf-8-sig").splitlines() == LAYOUTS[content]
    assert read_dataset(Source(tmp_path / "out.csv")).labels[:2] == [("b", "c"), ()]


def test_from_no_labels_to_a_first_model(cli, tmp_path):
    topics = {name: [f"{a}{b}" for a in words for b in words] for name, words in KEYWORDS.items()}
    truth = planted(600, 27, keywords=topics)
    with (tmp_path / "new.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("工单号", "内容"), *enumerate(truth.texts)])
    audited = cli("audit", "new.csv", "--json").json
    assert (audited["rows"], audited["labels"], audited["conflicts"]) == (600, {}, [])
    assert cli("review", "none", "new.csv", "-o", "r.xlsx", "--rows", 60).status == 0
    picked = sheet_rows(tmp_path / "r.xlsx")
    right = dict(zip(truth.texts, truth.labels, strict=True))
    assert [row["group"] for row in picked] == sorted(row["group"] for row in picked)
    assert (len(picked), {right[row["text"]] for row in picked}) == (60, set(KEYWORDS))
    assert any("快递" in row["phrases"] for row in picked)
    resave(tmp_path / "r.xlsx", [row | {"answer": right[row["text"]]} for row in picked])
    assert cli("merge", "new.csv", "r.xlsx", "-o", "labelled.csv", "--json").json["labelled"] == 60
    assert cli("train", "labelled.csv", "-o", "m", *QUICK_FLAGS, "--json").json["macro_f1"] > 0.6


def test_planted_rows_are_named_as_the_teachers_of_a_wrong_answer(cli, tmp_path):
    rows = planted(600, 28)
    texts = [*rows.texts[:200], "那个冰箱的快递", "冰箱快递来了", "请问冰箱快递", *rows.texts[200:]]
    data = Dataset.of(texts, [*rows.labels[:200], *["退款"] * 3, *rows.labels[200:]])
    data.save(tmp_path / "rows.jsonl")
    fit(data).save(tmp_path / "m")
    taught = cli("explain", "m", "冰箱快递", "--for", "退款", "--data", "rows.jsonl", "--json").json
    assert {(x["row"], x["label"]) for x in taught["examples"][:3]} == {
        (n, "退款") for n in (201, 202, 203)
    }
    assert "冰箱快递来了".encode() not in (tmp_path / "m").read_bytes()
    planted(50, 29).save(tmp_path / "other.jsonl")
    assert cli("explain", "m", "冰箱快递", "--data", "other.jsonl").refused("trained on no row")


def test_merge_writes_into_numbered_label_columns(cli, from_log, tmp_path):
    rows = planted(60, 5)
    lines = (
        f"{text},{label},{'退款' if at % 3 and label != '退款' else ''}"
        for at, (text, label) in enumerate(zip(rows.texts, rows.labels, strict=True))
    )
    (tmp_path / "two.csv").write_text("\n".join(["text,label1,label2", *lines]), "utf-8")
    resave(tmp_path / "r.xlsx", [row | {"answer": "物流"} for row in from_log])
    assert cli("merge", "two.csv", "r.xlsx", "-o", "out.csv", "--task", "multi").status == 0
    merged = read_dataset(Source(tmp_path / "out.csv", label=["label1", "label2"], task="multi"))
    assert (len(merged), merged.labels[-1]) == (60 + len(from_log), ("物流",))


def test_an_answer_may_name_a_class_in_a_tree_by_its_last_step(cli, from_log, tmp_path):
    (tmp_path / "tree.csv").write_text("text,label\n退钱,售后##退货\n慢,配送##延误\n", "utf-8")
    resave(tmp_path / "r.xlsx", [from_log[0] | {"answer": "延误"}, *from_log[1:]])
    assert cli("merge", "tree.csv", "r.xlsx", "-o", "out.csv", "--json").json["new_labels"] == []
    assert read_dataset(Source(tmp_path / "out.csv")).labels[-1] == "配送##延误"


def test_a_merge_marks_what_was_picked_and_only_random_rows_are_tested_on(cli, from_log, tmp_path):
    planted(600, 25).save(tmp_path / "rows.jsonl")
    resave(tmp_path / "r.xlsx", [row | {"answer": row["suggestion"]} for row in from_log])
    merged = cli("merge", "rows.jsonl", "r.xlsx", "-o", "once.csv", "--json").json
    assert (merged["set_aside"]["picked"], merged["live_accuracy"]["rows"]) == (10, 40)
    assert cli("merge", "once.csv", "r.xlsx", "-o", "twice.csv").status == 0
    assert (tmp_path / "twice.csv").read_bytes() == (tmp_path / "once.csv").read_bytes()
    prepare_stage(tmp_path / "twice.csv", Settings(), tmp_path)
    tested = set(load_rows(tmp_path / TEST).texts)
    whys = Counter(row["why"] for row in from_log if row["text"] in tested)
    assert list(whys) == ["random"]
    assert 12 <= whys["random"] <= 28


def test_a_text_that_was_answered_is_never_asked_about_again(cli, model_path, tmp_path):
    with_flips(planted(300, 31, 0.3), 20).save(tmp_path / "rows.jsonl")

    def asked(source, output):
        assert cli("review", model_path, source, "-o", output, "--rows", 40).status == 0
        return {row["text"] for row in sheet_rows(output)}

    first = asked("rows.jsonl", "first.xlsx")
    assert asked("rows.jsonl", "unanswered.xlsx") == first
    book = openpyxl.load_workbook("first.xlsx")
    header, *rows = book["review"].rows
    place = [in_english(cell.value) for cell in header].index("answer")
    for row in rows:
        row[place].value = "投诉"
    book.save("first.xlsx")
    assert not asked("rows.jsonl", "second.xlsx") & first
    changed = cli("merge", "rows.jsonl", "first.xlsx", "-o", "merged.jsonl", "--json").json[
        "changed"
    ]
    texts = read_dataset(Source(tmp_path / "merged.jsonl")).texts
    assert not asked("merged.jsonl", "elsewhere/third.xlsx") & {
        texts[x["row"] - 1] for x in changed
    }
