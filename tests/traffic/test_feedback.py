"""True labels come back: they are joined to the log, and measure what was served."""

import csv
import time

import pytest

from tests.support import planted, with_targets, write_log
from textcnn.traffic.feedback import Feedback, TrueLabel
from textcnn.traffic.ids import KEY_FILE, KEY_VARIABLE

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
    newest_first = [(IDS[0], right, "2026-03-02"), (IDS[0], "其他", "2026-03-01")]
    assert load(newest_first, "--time", "day")["accuracy"] == 1
    assert load([(IDS[0], "别的", "")], "--corrections")["accuracy"] == 1
    assert next(Feedback(tmp_path / "log").joined([])).latest.labels == ("别的",)


def test_copies_of_a_text_prove_no_more_than_one(cli, classifier, tmp_path):
    write_log(tmp_path / "log", classifier, ["快递包裹 13912345678"] * 500)
    save(tmp_path / "final.csv", ["text", "label"], [("快递包裹 13912345678", "物流")])
    result = cli("feedback", "log", "final.csv", "--json").json
    assert (result["labelled"], result["accuracy"]) == (500, 1)
    assert result["accuracy_interval"][0] < 0.3


def test_ids_work_without_texts_and_with_a_key_that_is_kept_elsewhere(
    classifier, tmp_path, monkeypatch
):
    monkeypatch.setenv(KEY_VARIABLE, "kept elsewhere")
    write_log(tmp_path, classifier, ["快递"], keep_text=False, ids=["a"])
    feedback = Feedback(tmp_path)
    given = [
        TrueLabel(("物流",), "a"),
        TrueLabel(("物流",), text="快递"),
        TrueLabel(("物流",), "b"),
    ]
    assert feedback.add(given) == (1, [1, 2], 1)
    write_log(tmp_path, classifier, ["快递"], keep_text=False, ids=["b"])
    assert feedback.add(given) == (2, [1], 1)
    assert not (tmp_path / KEY_FILE).exists()


def test_a_models_own_answers_are_refused(cli, served, tmp_path):
    save(tmp_path / "out.csv", ["id", "text", "predicted_label"], [(IDS[0], "好", "物流")])
    refused = cli("feedback", "log", "out.csv", "--label", "predicted_label")
    assert (refused.status, "own answers" in refused.err) == (2, True)


def test_a_files_own_numbering_is_not_taken_for_the_requests_ids(cli, served, tmp_path):
    save(tmp_path / "final.csv", ["id", "text", "label"], [(IDS[1], ROWS.texts[0], "L2")])
    shown = cli("feedback", "log", "final.csv")
    assert ("--id id" in shown.err, "label(s) L2" in shown.err) == (True, True)
    assert {x.record.text for x in Feedback(tmp_path / "log").joined([]) if x.latest} == {
        ROWS.texts[0]
    }
    save(tmp_path / "final.csv", ["工单号", "最终分类"], [("00001.0", "物流")])
    assert cli("feedback", "log", "final.csv").refused("--id")
    assert cli("feedback", "log", "final.csv", "--id", "工单号", "--json").json["matched"] == 1
