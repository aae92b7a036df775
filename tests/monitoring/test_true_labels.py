"""What feedback adds to a verdict, and who is told."""

import json
import threading
import time
import urllib.parse
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import textcnn
from tests.support import KEYWORDS, another_version, give_labels, planted, with_targets, write_log
from textcnn.data.dataset import Dataset, read_dataset
from textcnn.data.origins import LabelOrigin
from textcnn.data.source import Source
from textcnn.traffic.matching import TrueLabel
from textcnn_monitoring.notifying import Notifier

DAY = 86_400


@pytest.fixture(scope="module")
def careful(classifier):
    return with_targets(classifier, precision=0.95)


@pytest.fixture
def serve(careful, tmp_path):
    careful.save(tmp_path / "m")

    def run(days_ago, relabel=None, *, rows=300, model=careful, is_correction=False):
        data = planted(rows, 70 + days_ago, 0.1)
        ids = [f"{model.version}-{days_ago}-{at}" for at in range(rows)]
        write_log(tmp_path / "log", model, data.texts, when=time.time() - days_ago * DAY, ids=ids)
        if relabel:
            pairs = enumerate(zip(data.labels, ids, strict=True))
            give_labels(
                tmp_path / "log",
                [
                    TrueLabel(
                        (relabel(at, x),), name, None, "correction" if is_correction else None
                    )
                    for at, (x, name) in pairs
                ],
            )

    return run


def unchanged(_, label):
    return label


def a_fifth_wrong(at, label):
    return label if at % 5 else {"物流": "质量"}.get(label, "物流")


def causes(cli, *flags):
    return {x["name"] for x in cli("drift", "m", "log", "--json", *flags).json["causes"]}


def test_a_window_has_the_figures_that_feedback_gives(cli, serve, careful):
    serve(0, unchanged)
    data = planted(300, 70, 0.1)
    pairs = list(zip(careful.predict(data.texts), data.labels, strict=True))
    accepted = [x.label == label for x, label in pairs if x.decision == "accept"]
    found = cli("drift", "m", "log", "--json").json
    assert (found["health"], found["served"]["labelled_share"]) == ("healthy", 1)
    assert found["served"]["accuracy"] == pytest.approx(
        sum(x.label == label for x, label in pairs) / 300
    )
    assert found["served"]["precision"] == sum(accepted) / len(accepted)


def test_labels_that_come_late_raise_the_alarm_until_another_model_serves(cli, serve, careful):
    serve(3, a_fifth_wrong)
    serve(0)
    assert causes(cli) == causes(cli, "--last-days", 1) == {"accuracy", "precision"}
    assert "misses its target" in cli("drift", "m", "log").out
    (newer := another_version(careful)).save("m")
    serve(0, model=newer)
    assert causes(cli) == set()


def test_a_few_labels_a_day_add_up(cli, serve):
    for days_ago in range(14):
        serve(days_ago, a_fifth_wrong, rows=8)
    assert "precision" in causes(cli, "--no-snapshot")


def test_corrections_raise_no_alarm(cli, serve):
    serve(0, a_fifth_wrong, is_correction=True)
    assert causes(cli, "--no-snapshot") == set()


def test_a_new_class_in_familiar_words_is_named_and_a_typing_error_is_not(cli, serve):
    serve(1, lambda at, label: label if at > 30 else f"typo {at}")
    assert "new_class" not in causes(cli, "--no-snapshot")
    serve(0, lambda at, label: label if at % 5 else "直播")
    found = cli("drift", "m", "log", "--json", "--no-snapshot").json
    (detail,) = (x["detail"] for x in found["causes"] if x["kind"] == "new_class")
    assert detail == "20% of the labelled texts are of a class that the model lacks: 直播."


@pytest.fixture
def webhook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["content-length"])))
            server.messages += [message] * (server.status == 200)
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages = []
        server.status = 200
        server.url = f"json://127.0.0.1:{server.server_port}/s3cret"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_change_of_health_is_sent_once_and_again_if_that_failed(
    cli, serve, careful, webhook, tmp_path, monkeypatch
):
    def run():
        result = cli("drift", "m", "log", "--lang", "en")
        assert "s3cret" not in result.out + result.err
        return result.status, [message["title"].rpartition(" ")[2] for message in webhook.messages]

    monkeypatch.setenv("TEXTCNN_NOTIFY", webhook.url)
    serve(0)
    assert run() == (0, [])
    write_log(tmp_path / "log", careful, ["<p>私密内容</p>"] * 100)
    webhook.status = 500
    assert run() == (2, [])
    webhook.status = 200
    assert run() == run() == (0, ["Drift"])
    (newer := another_version(careful)).save("m")
    serve(0, model=newer)
    assert run() == run() == (0, ["Drift", "Healthy"])
    assert "Fix the caller" in webhook.messages[0]["message"]
    assert "私密" not in str(webhook.messages)
    assert not any("s3cret" in x.read_text() for x in tmp_path.glob("drift-workspace/*/*.json"))


def test_the_documented_services_are_known_and_a_wrong_url_is_not_repeated(cli, serve):
    urls = [
        "dingtalk://12345678",
        "feishu://abc123",
        "wecombot://abc123",
        "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
        "mailtos://user:password@example.com",
    ]
    assert len(Notifier(urls)._services) == 5  # Nothing is sent.
    serve(0)
    refusal = cli("drift", "m", "log", "--notify", "dingtak://s3cret")
    assert (refusal.refused("Apprise"), "s3cret" in refusal.err) == (True, False)


def serve_and_label(log, model, data, are_labelled):
    ids = list(map(str, range(len(data))))
    write_log(log, model, data.texts, ids=ids)
    triples = zip(data.labels, ids, are_labelled, strict=True)
    give_labels(log, [TrueLabel((label,), name) for label, name, known in triples if known])


def test_wrong_answers_to_training_texts_miss_the_target(cli, careful, rows, tmp_path):
    data = Dataset.of(rows.texts[:500], map(a_fifth_wrong, range(500), rows.labels))
    careful.save("m")
    serve_and_label(tmp_path / "log", careful, data, [True] * len(data))
    found = cli("drift", "m", "log", "--json").json
    assert "precision" in {cause["name"] for cause in found["causes"]}
    for figure in ("accuracy", "precision"):
        assert found["served"][figure] == pytest.approx(found["signals"][figure]["value"])


def test_labels_for_the_review_queue_alone_are_no_sample(cli, careful, rows, tmp_path):
    data = planted(2_000, 76, 0.1)
    model = with_targets(careful, precision=0.99)
    model.save("m")
    reviewed = [answer.decision == "review" for answer in model.predict(data.texts)]
    serve_and_label(tmp_path / "log", model, data, reviewed)
    found = cli("drift", "m", "log", "--json").json
    assert (found["drift"], found["served"]["accuracy"]) == (False, None)
    assert "has not been measured" in found["verdict"]
    assert "accuracy is unmeasured" in cli("drift", "m", "log", "--report", "r.html").out
    rows.take(range(100)).save(tmp_path / "rows.jsonl")
    assert cli("merge", "rows.jsonl", "log", "-o", "merged.jsonl").status == 0
    assert set(read_dataset(Source(tmp_path / "merged.jsonl")).origins[100:]) == {
        LabelOrigin.PICKED
    }

    # With a fifth of the accepted texts labelled too, the two decisions are weighed.
    give_labels(
        tmp_path / "log",
        [TrueLabel((label,), str(at)) for at, label in enumerate(data.labels) if at % 5 == 0],
    )
    truth = textcnn.evaluate(model, data).accuracy
    served = cli("drift", "m", "log", "--json").json["served"]
    assert served["accuracy"] == pytest.approx(truth, abs=0.025)


def test_todays_review_queue_does_not_hide_what_earlier_labels_show(cli, serve, careful, tmp_path):
    serve(2, a_fifth_wrong)
    today = planted(3_000, 77, 0.1)
    reviewed = [answer.decision == "review" for answer in careful.predict(today.texts)]
    assert sum(reviewed) > 100
    serve_and_label(tmp_path / "log", careful, today, reviewed)
    assert {"accuracy", "precision"} <= causes(cli)


def test_a_target_that_is_missed_a_little_every_day_is_found(cli, careful, tmp_path):
    careful.save("m")
    for day in range(14):
        answered = planted(400, day)
        pairs = zip(answered.texts, careful.predict(answered.texts), strict=True)
        texts, labels = zip(
            *[(x, y.label) for x, y in pairs if y.decision == "accept"][:120], strict=True
        )
        ids = [f"{day}-{at}" for at in range(120)]
        write_log(tmp_path / "log", careful, texts, when=time.time() - (13 - day) * DAY, ids=ids)
        wrong = [a_fifth_wrong(0, label) for label in labels[:9]]
        truths = zip([*wrong, *labels[9:]], ids, strict=True)
        give_labels(tmp_path / "log", [TrueLabel((label,), name) for label, name in truths])
        if not day:
            assert "may be chance" in cli("drift", "m", "log", "--json").json["verdict"]
    found = cli("drift", "m", "log", "--json").json
    assert (found["health"], found["served"]["labelled"]) == ("drift", 1_680)
    assert "92.5% are right, against a target of 95.0%" in found["causes"][0]["detail"]


def test_a_recall_target_is_tested_with_weights(cli, classifier, tmp_path):
    (model := with_targets(classifier, precision=0.99, recall={"退款": 0.8})).save("m")
    data = planted(3_000, 78, 0.1)
    reviewed = [answer.decision == "review" for answer in model.predict(data.texts)]
    is_labelled = [own or at % 20 == 0 for at, own in enumerate(reviewed)]
    serve_and_label(tmp_path / "log", model, data, is_labelled)
    found = cli("drift", "m", "log", "--json").json
    pairs = zip(model.predict(data.texts), data.labels, strict=True)
    found_each = [answer.label == label for answer, label in pairs if label == "退款"]
    recall = sum(found_each) / len(found_each)
    assert found["signals"]["recall of 退款"]["value"] == pytest.approx(recall, abs=0.05)
    assert found["causes"] == []
    give_labels(tmp_path / "log", [TrueLabel(("退款",), str(at)) for at in range(0, 3_000, 4)])
    assert "recall" in causes(cli)


def test_a_change_of_class_mix_does_not_hide_a_missed_target(cli, serve, careful, tmp_path):
    serve(2, a_fifth_wrong)
    write_log(
        tmp_path / "log", careful, planted(500, 42, 0.1, dict(reversed(KEYWORDS.items()))).texts
    )
    found = cli("drift", "m", "log", "--json").json
    assert {"class_mix", "promise"} <= {cause["kind"] for cause in found["causes"]}
    assert ("misses its target" in found["verdict"], "no change" in found["verdict"]) == (
        True,
        False,
    )


def test_other_thresholds_are_not_blamed_for_an_earlier_miss(cli, serve, careful):
    serve(0, a_fifth_wrong)
    assert "precision" in causes(cli)
    (stricter := with_targets(careful, precision=0.98)).save("m")
    serve(0, model=stricter)
    found = cli("drift", "m", "log", "--json").json
    assert (found["health"], found["model_version"]) == ("healthy", stricter.version)
    assert "target of 98.0% may not hold" in found["verdict"]
    serve(0, rows=5)
    assert "precision" in causes(cli)


@pytest.mark.parametrize("lost", ["feedback-*", "[ft]*.jsonl"])
def test_an_alarm_outlives_its_labels_and_newer_labels_end_it(cli, serve, tmp_path, lost):
    serve(3, a_fifth_wrong)
    assert "precision" in causes(cli)
    for path in (tmp_path / "log").glob(lost):
        path.unlink()
    serve(1)
    assert "precision" in causes(cli)
    serve(0, unchanged, rows=1_500)
    found = cli("drift", "m", "log", "--json").json
    assert (found["verdict"], found["served"]["labelled"]) == ("No drift: nothing to do.", 1_500)
    assert [window["drift"] for window in found["windows"]] == [True, False, False]


@pytest.mark.parametrize("alter", [urllib.parse.quote, lambda text: text[:6]])
def test_labels_of_altered_texts_are_no_reason_to_retrain(cli, serve, careful, tmp_path, alter):
    data = planted(400, 79)
    ids = list(map(str, range(400)))
    texts = [alter(text) for text in data.texts]
    write_log(tmp_path / "log", careful, texts, when=time.time() - 2 * DAY, ids=ids)
    give_labels(
        tmp_path / "log", [TrueLabel((x,), y) for x, y in zip(data.labels, ids, strict=True)]
    )
    verdict = cli("drift", "m", "log", "--json").json["verdict"]
    assert ("Fix the caller first" in verdict, "retrain" in verdict) == (True, False)
    serve(0)
    found = cli("drift", "m", "log", "--json").json
    assert (found["health"], found["served"]["labelled"]) == ("healthy", 0)
    assert "retraining won't help" in found["windows"][0]["verdict"]


def test_a_miss_on_sound_texts_outlasts_a_fault_beside_it(cli, serve, careful, tmp_path):
    serve(2, a_fifth_wrong)
    write_log(tmp_path / "log", careful, ["<p>快递"] * 50, when=time.time() - 2 * DAY)
    assert {"html", "precision"} <= causes(cli)
    serve(0)
    assert causes(cli) == {"accuracy", "precision"}


def test_labels_that_only_dilute_a_miss_do_not_end_it_and_corrections_do(cli, careful, tmp_path):
    careful.save("m")
    texts = planted(600, 80).texts
    write_log(tmp_path / "log", careful, texts, ids=list(map(str, range(600))))
    answers = enumerate(careful.predict(texts))
    right = [TrueLabel((x.label,), str(at)) for at, x in answers if x.decision == "accept"]
    wrong = [own._replace(labels=(a_fifth_wrong(0, own.labels[0]),)) for own in right[:15]]
    found = []
    for labels in (wrong + right[15:60], right[60:250], right[:15]):
        give_labels(tmp_path / "log", labels)
        found.append("precision" in causes(cli))
    assert found == [True, True, False]  # at 75%, 94% and 100%


def test_a_handful_of_right_answers_does_not_show_a_target_to_be_met(cli, serve, careful, tmp_path):
    serve(0)
    write_log(tmp_path / "log", careful, ["快递包裹"])
    give_labels(tmp_path / "log", [TrueLabel(("物流",), text="快递包裹")])
    assert "only 1 label" in cli("drift", "m", "log", "--json").json["verdict"]


def test_dropping_a_class_takes_its_labels_out_of_the_history(cli, serve, tmp_path):
    serve(0, lambda at, label: label if at % 5 else "广告")
    assert "new_class" in causes(cli)
    (tmp_path / "map.csv").write_text("old,new\n广告,\n", "utf-8")
    (tmp_path / "none.csv").write_text("id,label\nnobody,物流\n", "utf-8")
    assert cli("feedback", "log", "none.csv", "--class-map", "map.csv").status == 0
    assert causes(cli) == set()


def test_late_labels_count_after_a_part_of_their_window_has_expired(cli, serve, careful, tmp_path):
    write_log(tmp_path / "log", careful, planted(200, 81).texts, when=time.time() - 1)
    (expiring,) = (tmp_path / "log").glob("traffic-*")
    serve(0)
    assert causes(cli) == set()
    expiring.unlink()
    labels = map(a_fifth_wrong, range(300), planted(300, 70, 0.1).labels)
    given = [TrueLabel((x,), f"{careful.version}-0-{at}") for at, x in enumerate(labels)]
    give_labels(tmp_path / "log", given)
    found = cli("drift", "m", "log", "--json").json
    assert "promise" in {cause["kind"] for cause in found["causes"]}
    assert sum(window["rows"] for window in found["windows"]) == 500
