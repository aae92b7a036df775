import gzip
import json

import httpx
import kserve
import numpy as np
import pytest

from tests.support import eventually, fit, planted, read_log, running
from textcnn.http.protocol import RequestError
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.writing import LogSettings
from textcnn_monitoring.events import REQUEST, RESPONSE, Joiner
from textcnn_serving.catalogue import Catalogue
from textcnn_serving.core import Call, Core
from textcnn_serving.registry import Registry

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
        running(
            tmp_path, "collect", model_path, "--log", "log", "--wait", 2, "--keep-text"
        ) as server,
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
    records = list(read_log(tmp_path / "log"))
    version = classifier.version
    assert [(own.text, own.label, own.model) for own in records] == [
        ("快递 <phone>", "物流", version), ("掉色", "质量", version), ("", None, version),
        ("没有回答", None, None), ("关机之前", None, None),
    ]  # fmt: skip
    direct = Logbook(classifier, True).records(
        ["掉色"], classifier.engine.scores(["掉色"]), 1772600767.123
    )
    assert [records[1]._replace(event=None)] == direct


def test_a_restart_admits_no_repeat(exchange, classifier, tmp_path):
    for _ in range(2):
        joiner = Joiner(Catalogue(None, classifier), LogSettings(str(tmp_path)), 30)
        for event in exchange("a", {"instances": ["快递"]}):
            joiner.receive(*event)
    assert len(list(read_log(tmp_path))) == 1


@pytest.mark.parametrize("home", ["folder", "s3"])
def test_it_starts_before_any_model_and_measures_with_the_version_that_answered(
    request, classifier, tmp_path, home
):
    registry = Registry(
        f"{request.getfixturevalue('bucket') if home == 's3' else tmp_path}/registry"
    )
    candidate = fit(planted(100, 2))

    def exchange_with(model, name):
        body = json.dumps({"instances": ["快递"]}).encode()
        for kind, content in (
            (REQUEST, body),
            (RESPONSE, Core(model, "m").answer([Call(body)])[0].body),
        ):
            httpx.post(
                server.url, headers={"ce-type": kind, "ce-id": name}, content=content, timeout=60
            ).raise_for_status()

    with running(tmp_path, "collect", "--registry", registry.uri, "--log", "log") as server:
        exchange_with(fit(planted(100, 3)), "too early")
        assert (
            'textcnn_log_dropped_total{model="collector"} 1'
            in httpx.get(f"{server.url}/metrics").text
        )
        registry.publish(classifier, None)
        registry.add(candidate)
        for number, model in enumerate((classifier, candidate, classifier)):
            exchange_with(model, str(number))
    logged = [(record.model, record.measured_by) for record in read_log(tmp_path / "log")]
    assert logged == [(model.version,) * 2 for model in (classifier, candidate, classifier)]
    assert {record.text for record in read_log(tmp_path / "log")} == {None}


def test_binary_requests_are_logged_and_probes_are_not(exchange, classifier, tmp_path):
    given = kserve.InferInput("text", [2], "BYTES")
    given.set_data_from_numpy(np.array(["快递}".encode(), b"x" * 32], object), binary_data=True)
    body, length = kserve.InferRequest("m", [given]).to_rest()
    reply = Core(classifier, "m").answer([Call(body, json_length=str(length))])[0].body
    joiner = Joiner(Catalogue(None, classifier), LogSettings(str(tmp_path)), 30)
    for kind, content in ((REQUEST, body), (RESPONSE, reply)):
        joiner.receive({"ce-type": kind, "ce-id": "a"}, content)
    for event in exchange("b", {"instances": ["掉色"], "parameters": {"probe": True}}):
        joiner.receive(*event)
    assert [(x.text, x.model) for x in read_log(tmp_path)] == [
        ("快递}", classifier.version),
        ("x" * 32, classifier.version),
    ]


def test_a_compressed_request_for_one_output_is_logged_with_its_whole_answer(classifier, tmp_path):
    text = {"name": "text", "datatype": "BYTES", "shape": [1], "data": ["快递"]}
    body = gzip.compress(json.dumps({"inputs": [text], "outputs": [{"name": "label"}]}).encode())
    reply = Core(classifier, "m").answer([Call(body)])[0].body
    joiner = Joiner(Catalogue(None, classifier), LogSettings(str(tmp_path)), 30)
    for kind, content in ((REQUEST, body), (RESPONSE, reply)):
        joiner.receive({"ce-type": kind, "ce-id": "a"}, content)
    (record,) = read_log(tmp_path)
    assert (record.text, record.model) == ("快递", classifier.version)
    assert (record.label, record.decision) == ("物流", "accept")


def test_events_of_another_service_and_feedback_are_no_traffic(exchange, classifier, tmp_path):
    joiner = Joiner(Catalogue(None, classifier), LogSettings(str(tmp_path)), 30)

    def send(service, events):
        for headers, body in events:
            joiner.receive(headers | {"ce-inferenceservicename": service}, body)

    send("topic", exchange("a", {"instances": ["快递"]}))
    with pytest.raises(RequestError, match="collector of 'topic'"):
        send("urgency", exchange("b", {"instances": ["快递"]}))
    (asked, (headers, _)), (refused, _) = (
        exchange(event, {"instances": [{"text": "快递", "label": "物流"}]}) for event in "cd"
    )
    send("topic", [asked, (headers, b'{"matched": 1}'), refused])
    joiner.expire(everything=True)
    assert [record.event for record in read_log(tmp_path)] == ["a"]


@pytest.mark.parametrize("protocol", ["v1", "v2"])
def test_the_collector_records_the_servers_spot_checks(classifier, tmp_path, protocol):
    texts = planted(100, 4).texts
    tensor = {"name": "text", "datatype": "BYTES", "shape": [100], "data": texts}
    body = json.dumps({"instances": texts} if protocol == "v1" else {"inputs": [tensor]}).encode()
    core = Core(classifier, "m", LogSettings(str(tmp_path / "served")), spot_check_share=0.5)
    joiner = Joiner(Catalogue(None, classifier), LogSettings(str(tmp_path / "collected")), 30)
    for kind, content in ((REQUEST, body), (RESPONSE, core.answer([Call(body)])[0].body)):
        joiner.receive({"ce-type": kind, "ce-id": "a"}, content)
    served, collected = (
        [record.spot_check for record in read_log(tmp_path / log)]
        for log in ("served", "collected")
    )
    assert served == collected
    assert set(served) == {True, None}
