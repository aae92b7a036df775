"""True labels come back: they are joined to the log, and measure what was served."""

import csv
import time

import pytest

from tests.support import (
    KEYWORDS,
    fit,
    give_labels,
    planted,
    true_labels_in,
    with_targets,
    write_log,
)
from textcnn.curation.logged_rows import with_feedback
from textcnn.data.dataset import Dataset, read_dataset
from textcnn.data.output.new_table import write_table
from textcnn.data.side_tables.class_map import read_class_map
from textcnn.data.source import Source
from textcnn.labels.class_map import ClassMap
from textcnn.traffic.ids import KEY_FILE, KEY_VARIABLE
from textcnn.traffic.matching import TrueLabel
from textcnn.traffic.record import Record
from textcnn.traffic.writing import LogSettings, LogWriter

ROWS = planted(200, 31, noise=0.3)
IDS = [f"{at:05}" for at in range(200)]


def save(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


@pytest.fixture
def served(classifier, tmp_path):
    model = with_targets(classifier, precision=0.97)
    write_log(tmp_path / "log", model, ROWS.texts, ids=IDS)
    return model.predict(ROWS.texts)


def share_right(answers, labels):
    return sum(x.label == label for x, label in zip(answers, labels, strict=False)) / len(answers)


@pytest.mark.parametrize(("column", "values"), [("工单号", IDS), ("text", ROWS.texts)])
def test_labels_measure_the_answers_as_they_were_given(cli, served, tmp_path, column, values):
    rows = [*zip(values[:150], ROWS.labels, strict=False), ("从未发来", "物流")]
    save(tmp_path / "final.csv", [column, "最终分类"], rows)
    command = "feedback", "log", "final.csv", *(["--id", column] if values is IDS else [])
    first = cli(*command, "--json").json
    assert (first["matched"], first["unmatched"], first["unmatched_rows"]) == (150, 1, [152])
    assert first["accuracy"] == pytest.approx(share_right(served[:150], ROWS.labels), abs=0.02)
    assert first["accuracy_interval"][0] < first["accuracy"] < first["accuracy_interval"][1] < 1
    assert first["labelled_share"] == pytest.approx(0.75, abs=0.02)
    stored = {path: path.read_bytes() for path in (tmp_path / "log").iterdir()}
    assert cli(*command, "--json").json == first | {"changed": 0}
    assert {path: path.read_bytes() for path in (tmp_path / "log").iterdir()} == stored
    assert "150 row(s) matched" in cli(*command).out


def test_precision_counts_only_accepted_answers_and_each_version_stands_apart(
    cli, served, classifier, tmp_path
):
    write_log(
        tmp_path / "log", classifier, ["快递包裹"], ids=["old"], when=time.time() - 3 * 86_400
    )
    save(
        tmp_path / "final.csv",
        ["id", "label"],
        [*zip(IDS, ROWS.labels, strict=True), ("old", "退款")],
    )
    result = cli("feedback", "log", "final.csv", "--json").json
    old = result["by_version"].pop(classifier.version)
    (new,) = result["by_version"].values()
    accepted = [(x, y) for x, y in zip(served, ROWS.labels, strict=True) if x.decision == "accept"]
    assert 0 < len(accepted) < 200
    assert new["precision"] == pytest.approx(share_right(*zip(*accepted, strict=True)))
    assert (old["accuracy"], next(iter(result["by_day"].values()))) == (0, old)


def test_the_latest_label_wins_and_corrections_never_measure(cli, served, tmp_path):
    def load(rows, *options):
        save(tmp_path / "final.csv", ["id", "label", "day"], rows)
        return cli("feedback", "log", "final.csv", "--json", *options).json

    right = served[0].label
    only = load([(IDS[1], "其他", "")], "--corrections")
    assert (only["accuracy"], only["set_aside"]) == (None, {"picked": 1})
    assert load([(IDS[0], right, ""), (IDS[0], "其他", "")])["accuracy"] == 0
    newest_first = [(IDS[0], right, "2126-03-02"), (IDS[0], "其他", "2126-03-01")]
    assert load(newest_first, "--time", "day")["accuracy"] == 1
    corrected = load([(IDS[0], "别的", "")], "--corrections")  # That answer is in the sample.
    assert (corrected["accuracy"], corrected["set_aside"]) == (0, {"picked": 1})
    assert load([(IDS[0], right, "")])["accuracy"] == 1
    assert true_labels_in(tmp_path / "log")[:3] == [right, "其他", None]


def test_one_row_labels_one_copy_of_its_text(cli, classifier, tmp_path):
    write_log(tmp_path / "log", classifier, ["快递包裹 13912345678"] * 500)
    save(tmp_path / "final.csv", ["text", "label"], [("快递包裹 13912345678", "物流")])
    result = cli("feedback", "log", "final.csv", "--json").json
    assert (result["labelled"], result["accuracy"]) == (1, 1)
    assert result["accuracy_interval"][0] < 0.3


def test_ids_work_without_texts_and_with_a_key_that_is_kept_elsewhere(
    classifier, tmp_path, monkeypatch
):
    monkeypatch.setenv(KEY_VARIABLE, "kept elsewhere")
    write_log(tmp_path, classifier, ["快递"], keep_text=False, ids=["a"])
    given = [
        TrueLabel(("物流",), "a"),
        TrueLabel(("物流",), text="快递"),
        TrueLabel(("物流",), "b"),
    ]
    assert give_labels(tmp_path, given) == (["matched", "unknown", "unknown"], 1)
    write_log(tmp_path, classifier, ["快递"], keep_text=False, ids=["b"])
    assert give_labels(tmp_path, given) == (["matched", "unknown", "matched"], 1)
    assert not (tmp_path / KEY_FILE).exists()


def test_a_models_own_answers_are_refused(cli, served, tmp_path):
    save(tmp_path / "out.csv", ["id", "text", "predicted_label"], [(IDS[0], "好", "物流")])
    refused = cli("feedback", "log", "out.csv", "--label", "predicted_label")
    assert (refused.status, "own answers" in refused.err) == (2, True)


def test_a_files_own_numbering_is_not_taken_for_the_requests_ids(cli, served, tmp_path):
    save(tmp_path / "final.csv", ["id", "text", "label"], [(IDS[1], ROWS.texts[0], "L2")])
    shown = cli("feedback", "log", "final.csv")
    assert ("--id id" in shown.err, "label(s) L2" in shown.err) == (True, True)
    assert true_labels_in(tmp_path / "log") == ["L2", *[None] * 199]
    save(tmp_path / "final.csv", ["工单号", "最终分类"], [("00001.0", "物流")])
    assert cli("feedback", "log", "final.csv").refused("--id")
    assert cli("feedback", "log", "final.csv", "--id", "工单号", "--json").json["matched"] == 1


def test_corrections_to_a_sample_lower_its_accuracy(cli, classifier, tmp_path):
    texts = planted(500, 32).texts
    write_log(tmp_path / "log", classifier, texts, ids=list(map(str, range(1, 501))))
    rows = [(at, answer.label) for at, answer in enumerate(classifier.predict(texts), 1)]
    save(tmp_path / "all.csv", ["id", "label"], rows)
    save(tmp_path / "wrong.csv", ["id", "label"], [(at, "其他") for at in range(1, 55)])
    assert cli("feedback", "log", "all.csv", "--json").json["accuracy"] == 1
    result = cli("feedback", "log", "wrong.csv", "--corrections", "--json").json
    assert (result["accuracy"], result["labelled"]) == (pytest.approx(446 / 500), 500)


def test_ids_that_restart_each_day_need_their_texts(cli, classifier, tmp_path):
    days = planted(200, 33), planted(200, 34)
    for days_ago, data in zip((3, 1), days, strict=True):
        when = time.time() - days_ago * 86_400
        write_log(tmp_path / "log", classifier, data.texts, ids=IDS, when=when)
    day = time.strftime("%Y-%m-%d", time.localtime(time.time() - 3 * 86_400))
    rows = [(*row, day) for row in zip(IDS, days[0].texts, days[0].labels, strict=True)]
    save(tmp_path / "first.csv", ["id", "text", "label", "closed"], rows)
    command = "feedback", "log", "first.csv", "--id", "id"
    by_id = cli(*command, "--text", "none", "--json").json
    assert (by_id["matched"], by_id["unmatched"], by_id["ambiguous"]) == (0, 0, 200)
    assert by_id["ambiguous_rows"] == list(range(2, 202))
    assert "200 row(s) fit several different answers" in cli(*command, "--text", "none").out
    assert cli(*command, "--text", "none", "--time", "closed", "--json").json["changed"] == 200
    assert cli(*command, "--json").json["changed"] == 0
    assert true_labels_in(tmp_path / "log") == [*days[0].labels, *[None] * 200]
    assert cli("merge", "log", "log", "-o", "rows.csv").status == 0
    merged = read_dataset(Source(tmp_path / "rows.csv"))
    assert (merged.texts, merged.labels) == (days[0].texts, days[0].labels)


@pytest.mark.parametrize("name", ["cut.csv", "cut.xlsx"])
def test_ids_that_excel_cut_match_only_with_their_texts(cli, classifier, tmp_path, name):
    ids = [2026_0302_0000_0000 + at for at in range(200)]
    write_log(tmp_path / "log", classifier, ROWS.texts, ids=list(map(str, ids)))
    rows = zip((number // 10 * 10 for number in ids), ROWS.texts, ROWS.labels, strict=True)
    write_table(tmp_path / name, ["id", "text", "label"], rows)
    alone = cli("feedback", "log", name, "--id", "id", "--text", "none", "--json")
    assert (alone.json["matched"], alone.json["ambiguous"], "Excel" in alone.err) == (0, 200, True)
    assert cli("feedback", "log", name, "--id", "id", "--json").json["matched"] == 20
    assert true_labels_in(tmp_path / "log") == [
        None if at % 10 else label for at, label in enumerate(ROWS.labels)
    ]
    save(tmp_path / "whole.csv", ["id", "label"], zip(ids, ROWS.labels, strict=True))
    assert cli("feedback", "log", "whole.csv", "--json").json["matched"] == 200


def relabelled(names):
    data = planted(600, 35)
    return fit(Dataset.of(data.texts, (names[label] for label in data.labels)), max_epochs=2)


@pytest.mark.parametrize(
    ("classes", "typed", "pairs"),
    [
        ("1 2 3 4", "1.0 2.0 3.0 4.00", ""),
        ("售前##物流 售后##质量 售后##退款 投诉", "物流 质量 退款 投诉", ""),
        ("物流 质量 退款 投诉", "物流 售后 售后 投诉", "质量,售后 退款,售后"),
        ("物流 售后 售后 投诉", "物流 质量 退款 投诉", "质量,售后 退款,售后"),
    ],
    ids=["numbers", "leaves", "merged since", "merged before"],
)
def test_a_class_is_one_class_in_every_command(cli, tmp_path, classes, typed, pairs):
    classes, typed = (dict(zip(KEYWORDS, own.split(), strict=True)) for own in (classes, typed))
    (model := relabelled(classes)).save("m")
    data = planted(200, 36)
    write_log(tmp_path / "log", model, data.texts, ids=IDS)
    save(
        tmp_path / "final.csv", ["id", "label"], zip(IDS, map(typed.get, data.labels), strict=True)
    )
    save(tmp_path / "data.csv", ["text", "label"], classes.items())
    (tmp_path / "map.csv").write_text("\n".join(["old,new", *pairs.split()]), "utf-8")
    result = cli(
        "feedback", "log", "final.csv", "--json", *["--class-map", "map.csv"] * bool(pairs)
    )
    assert (result.json["accuracy"], result.json["unknown_labels"]) == (1, [])
    drift = cli("drift", "m", "log", "--json").json
    assert (drift["served"]["accuracy"], drift["signals"]["new_class"]["value"]) == (1, 0)
    merged = cli("merge", "data.csv", "log", "-o", "out.csv", "--json").json
    assert (merged["added"], merged["new_labels"]) == (200, [])
    class_map = read_class_map("map.csv")
    added = with_feedback(
        read_dataset(Source(tmp_path / "data.csv")), tmp_path / "log", 1e10, ClassMap()
    )
    for rows in (added, read_dataset(Source(tmp_path / "out.csv"))):
        assert {class_map.renamed([name]) for name in rows.classes} == {
            class_map.renamed([name]) for name in classes.values()
        }


def test_a_typo_is_pointed_out_and_a_class_that_was_never_answered_is_not(
    cli, classifier, tmp_path
):
    write_log(tmp_path / "log", classifier, ["快递", "包裹"], ids=["a", "b"])
    save(tmp_path / "final.csv", ["id", "label"], [("a", "物留"), ("b", "投诉")])
    result = cli("feedback", "log", "final.csv", "--json")
    assert (result.json["unknown_labels"], "a typo for 物流" in result.err) == (["物留"], True)


def test_a_row_with_an_id_needs_no_text(cli, served, tmp_path):
    rows = [(IDS[0], ROWS.texts[0], "物流"), (IDS[1], "", "退款")]
    save(tmp_path / "final.csv", ["id", "text", "label"], rows)
    assert cli("feedback", "log", "final.csv", "--id", "id", "--json").json["matched"] == 2


def test_cells_are_read_as_several_labels_where_the_answers_have_several(cli, tmp_path):
    several = Record(1, None, "v", "v", "a", "accept", {}, "甲", ["a", "b"], "1")
    none = several._replace(label=None, labels=None, id="2")
    LogWriter(LogSettings(str(tmp_path / "log"))).append([several, none])
    save(tmp_path / "final.csv", ["id", "label"], [("1", "b,a"), ("2", "(none)")])
    result = cli("feedback", "log", "final.csv", "--json").json
    assert (result["labelled"], result["accuracy"]) == (2, 1)
