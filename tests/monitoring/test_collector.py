import json

import httpx
import pytest

from tests.support import eventually, running
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.reading import read_log
from textcnn.traffic.writing import LogSettings
from textcnn_monitoring.events import REQUEST, RESPONSE, Joiner
from textcnn_serving.core import Call, Core

WHEN = "2026-03-04T05:06:07.123456789Z"


@pytest.fixture
def exchange(classifier):
    """The two events that KServe's logger sends for one real request."""
    core = Core(classifier, "textcnn")

    def events(name, document, explain=False):
        body = json.dumps(document).encode()
        bodies = {REQUEST: body, RESPONSE: core.answer([Call(body, explain)])[0].body}
        return [
            ({"ce-type": kind, "ce-id": name, "ce-time": WHEN}, own) for kind, own in bodies.items()
        ]

    return events


def test_repeated_reordered_and_unmatched_events_are_each_logged_once(
    exchange, classifier, model_path, tmp_path
):
    usual = exchange("a", {"instances": ["快递 13912345678"]})
    v2 = exchange(
        "b", {"inputs": [{"name": "text", "datatype": "BYTES", "shape": [2], "data": ["掉色", ""]}]}
    )
    events = [
        usual[0], *usual, *usual, *v2[::-1],
        *exchange("c", {"instances": ["解释"]}, explain=True),
        ({"ce-type": REQUEST, "ce-id": "health check"}, b""),
        exchange("d", {"instances": ["只有回答"]})[1],
        exchange("e", {"instances": ["没有回答"]})[0],
    ]  # fmt: skip
    with (
        running(tmp_path, "collect", model_path, "--log", "log", "--wait", 2) as server,
        httpx.Client() as http,
    ):
        assert {
            http.post(server.url, headers=headers, content=body).status_code
            for headers, body in events
        } == {200}
        assert http.post(server.url, content=b"{}").status_code == 400
        assert eventually(lambda: http.get(server.url).json().get("unmatched") == 2)
        headers, body = exchange("f", {"instances": ["关机之前"]})[0]
        http.post(server.url, headers=headers, content=body)
    records, version = list(read_log(tmp_path / "log", [])), classifier.version
    assert [(own.text, own.label, own.model) for own in records] == [
        ("快递 <phone>", "物流", version), ("掉色", "质量", version), ("", None, version),
        ("没有回答", None, None), ("关机之前", None, None),
    ]  # fmt: skip
    direct = Logbook(classifier, True).records(
        ["掉色"], classifier.scores(["掉色"]), 1772600767.123
    )
    assert [records[1]._replace(event=None)] == direct


def test_a_restart_admits_no_repeat(exchange, classifier, tmp_path):
    for _ in range(2):
        joiner = Joiner(classifier, LogSettings(str(tmp_path)), 30)
        for event in exchange("a", {"instances": ["快递"]}):
            joiner.receive(*event)
    assert len(list(read_log(tmp_path, []))) == 1
