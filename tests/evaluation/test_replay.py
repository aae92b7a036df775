"""`compare` on texts without labels."""

import dataclasses

import numpy as np
import pandas
import pytest

from tests.support import altered, fit, planted, with_targets, write_log
from textcnn.curation.workbook import read_review
from textcnn.data.dataset import Dataset
from textcnn.evaluation.replay import replay
from textcnn.inference.fingerprints import row_hashes

TEXTS = [*planted(120, 61).texts, "退钱 13912345678"]


@pytest.fixture(scope="module")
def swapped():
    rows = planted(400, 62)
    other = {"退款": "质量", "质量": "退款"}
    return fit(Dataset.of(rows.texts, [other.get(x, x) for x in rows.labels]))


@pytest.mark.parametrize("traffic", ["log", "texts.txt"])
def test_a_replay_counts_what_would_change_and_never_promotes(
    cli, classifier, model_path, swapped, tmp_path, traffic
):
    (new := with_targets(swapped, keep_in_scope=0.8)).save(tmp_path / "new")
    write_log(tmp_path / "log", classifier, TEXTS)
    (tmp_path / "texts.txt").write_text("\n".join(TEXTS), "utf-8")
    pairs = list(zip(TEXTS, classifier.predict(TEXTS), new.predict(TEXTS), strict=True))
    changed = {text: b.label for text, a, b in pairs if a.label != b.label}
    shown = cli("compare", model_path, "new", traffic, "--json", "--check", "--review", "r.xlsx")
    assert (shown.status, shown.json["verdict"]) == (3, "inconclusive")
    found = shown.json["changed"]
    assert found["rows"] == sum(a.label != b.label for _, a, b in pairs) > 20
    assert found["decisions"] == sum(a.decision != b.decision for _, a, b in pairs) > 0
    assert {(x["old"], x["new"]) for x in found["moves"][:2]} == {
        ("退款", "质量"),
        ("质量", "退款"),
    }
    asked = {x.text: (x.suggestion, x.why) for x in read_review(tmp_path / "r.xlsx").answers}
    assert len(asked) > 20
    assert all(
        changed.get(text, "质量") == label and why == "changed"
        for text, (label, why) in asked.items()
    )
    printed = cli("compare", model_path, "new", traffic)
    assert (printed.status, "13912345678" in printed.out + shown.out) == (0, False)


def test_a_model_changes_nothing_against_itself(cli, classifier, model_path, tmp_path):
    write_log(tmp_path / "log", classifier, TEXTS)
    result = cli("compare", model_path, model_path, "log", "--json", "--review", "r.xlsx").json
    assert result["changed"] == {"rows": 0, "decisions": 0, "moves": [], "examples": []}
    assert not (tmp_path / "r.xlsx").exists()


def test_texts_that_a_model_trained_on_do_not_count_as_accepted(
    cli, classifier, model_path, tmp_path
):
    learnt, fresh = planted(300, 63, 0.5), planted(200, 64, 0.5)
    (new := with_targets(fit(learnt, max_epochs=20), precision=0.8)).save(tmp_path / "new")
    write_log(tmp_path / "log", classifier, learnt.texts + fresh.texts)
    result = cli("compare", model_path, "new", "log", "--json").json
    on_fresh, on_learnt = (
        sum(answer.decision == "accept" for answer in new.predict(rows.texts)) / len(rows)
        for rows in (fresh, learnt)
    )
    assert (result["rows"], result["new_texts"]) == (500, pytest.approx(200, abs=2))
    assert result["new_accepted"] == pytest.approx(on_fresh, abs=0.01)
    assert on_learnt > on_fresh + 0.1
    write_log(tmp_path / "learnt", classifier, learnt.texts)
    assert cli("compare", model_path, "new", "learnt", "--json").json["new_accepted"] is None


def test_learning_the_review_queue_does_not_skew_the_accepted_shares(classifier):
    old = with_targets(classifier, precision=0.99)
    traffic = planted(600, 65, 0.4)
    reviewed = [at for at, own in enumerate(old.predict(traffic.texts)) if own.decision == "review"]
    accepted = 1 - len(reviewed) / len(traffic)

    def having_learnt(places):
        hashes = np.sort(row_hashes(old.sections.text.scan(traffic.take(places).texts)))
        return altered(old, record=dataclasses.replace(old.file.record, row_hashes=hashes))

    most = replay(old, having_learnt(reviewed[20:]), traffic.texts)
    assert (most.old_accepted, most.new_accepted) == pytest.approx((accepted, accepted), abs=0.01)
    assert replay(old, having_learnt(reviewed), traffic.texts).new_accepted is None


def test_labels_under_an_unusual_name_are_asked_for_and_not_replayed(cli, model_path, tmp_path):
    rows = planted(120, 63)
    table = {"id": range(120), "text": rows.texts, "queue": rows.labels, "city": "北京"}
    pandas.DataFrame(table).to_csv(tmp_path / "a.csv", index=False)
    line = "compare", model_path, model_path, "a.csv", "--json"
    assert cli(*line).refused("queue", "--label")
    assert "changed" in cli(*line, "--label", "none").json
    pandas.DataFrame(table).drop(columns="queue").to_csv(tmp_path / "a.csv", index=False)
    assert cli(*line).json["changed"]["rows"] == 0


@pytest.mark.parametrize(
    "option", [("--protect", "退款=0.9"), ("--must-pass", "a.txt"), ("--train", "a.txt")]
)
def test_a_replay_refuses_the_checks_that_it_would_not_make(cli, model_path, tmp_path, option):
    (tmp_path / "a.txt").write_text("\n".join(TEXTS), "utf-8")
    assert cli("compare", model_path, model_path, "a.txt", *option).refused(option[0], "--label")
