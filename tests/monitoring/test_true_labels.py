"""What feedback adds to a verdict, and who is told."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import textcnn
from tests.support import another_version, planted, with_targets, write_log
from textcnn.data.dataset import Dataset, read_dataset
from textcnn.data.origins import LabelOrigin
from textcnn.data.source import Source
from textcnn.evaluation.served import labelled_in
from textcnn.traffic.feedback import Feedback, TrueLabel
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
            Feedback(tmp_path / "log").add(
                [TrueLabel((relabel(at, x),), name, None, is_correction) for at, (x, name) in pairs]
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
    assert found["served"]["accuracy"] == sum(x.label == label for x, label in pairs) / 300
    assert found["served"]["precision"] == sum(accepted) / len(accepted)


def test_labels_that_come_late_raise_the_alarm_until_another_model_serves(cli, serve, careful):
    serve(3, a_fifth_wrong)
    serve(0)
    assert causes(cli) == causes(cli, "--last-days", 1) == {"accuracy", "precision"}
    assert "misses its promise" in cli("drift", "m", "log").out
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


def give_labels(log, model, data, are_labelled):
    ids = list(map(str, range(len(data))))
    write_log(log, model, data.texts, ids=ids)
    triples = zip(data.labels, ids, are_labelled, strict=True)
    Feedback(log).add([TrueLabel((label,), name) for label, name, known in triples if known])


def test_training_texts_in_the_traffic_do_not_hide_a_fall(cli, careful, rows, tmp_path):
    new = planted(300, 75, 0.1)
    fallen = list(map(a_fifth_wrong, range(300), new.labels))
    data = Dataset.of([*new.texts, *rows.texts[:2_500]], [*fallen, *rows.labels[:2_500]])
    careful.save("m")
    give_labels(tmp_path / "log", careful, data, [True] * len(data))
    found = cli("drift", "m", "log", "--json").json
    assert found["set_aside"]["trained_on"] == 2_500
    assert found["served"]["accuracy"] > 0.9 > 0.8 > found["signals"]["accuracy"]["value"]
    assert "accuracy" in {cause["name"] for cause in found["causes"]}


def test_labels_for_the_review_queue_alone_are_no_sample(cli, careful, rows, tmp_path):
    data = planted(2_000, 76, 0.1)
    model = with_targets(careful, precision=0.99)
    model.save("m")
    reviewed = [answer.decision == "review" for answer in model.predict(data.texts)]
    give_labels(tmp_path / "log", model, data, reviewed)
    found = cli("drift", "m", "log", "--json").json
    assert (found["drift"], found["served"]["accuracy"]) == (False, None)
    assert sum(found["set_aside"].values()) == sum(reviewed)
    assert "accuracy is unmeasured" in cli("drift", "m", "log", "--report", "r.html").out
    rows.take(range(100)).save(tmp_path / "rows.jsonl")
    assert cli("merge", "rows.jsonl", "log", "-o", "merged.jsonl").status == 0
    assert set(read_dataset(Source(tmp_path / "merged.jsonl")).origins[100:]) == {
        LabelOrigin.PICKED
    }

    # With a fifth of the accepted texts labelled too, the two decisions are put in proportion.
    Feedback(tmp_path / "log").add(
        [TrueLabel((label,), str(at)) for at, label in enumerate(data.labels) if at % 5 == 0]
    )
    truth = textcnn.evaluate(model, data).accuracy
    served = cli("drift", "m", "log", "--json").json["served"]
    assert served["accuracy"] == pytest.approx(truth, abs=0.025)


def test_todays_review_queue_does_not_hide_what_earlier_labels_show(cli, serve, careful, tmp_path):
    serve(2, a_fifth_wrong)
    today = planted(3_000, 77, 0.1)
    reviewed = [answer.decision == "review" for answer in careful.predict(today.texts)]
    assert sum(reviewed) > 100
    give_labels(tmp_path / "log", careful, today, reviewed)
    assert {"accuracy", "precision"} <= causes(cli)
    taught = labelled_in(Feedback(tmp_path / "log").joined([]))
    assert sum(bool(row.measuring) for row in taught) == 300
