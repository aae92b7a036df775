"""One suite, run against both real servers."""

import asyncio
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import httpx
import kserve
import numpy as np
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import need, planted, read_log, running, with_targets
from textcnn.base import limits
from textcnn.traffic.ids import IdHasher
from textcnn_serving.torchserve.archive import ready_path, write_layout

NAME = "tickets"
PREDICT = f"/v1/models/{NAME}:predict"
EXPLAIN = f"/v1/models/{NAME}:explain"
INFER = f"/v2/models/{NAME}/infer"
TEXTS = ["快递👍到了", "", "zzz", "今天周末", '"做工"\n<b>']
SECRET = "私密内容"
JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def served(classifier):
    return with_targets(classifier, precision=0.97)


@pytest.fixture(scope="module", params=["kserve", "torchserve"])
def server(request, served, tmp_path_factory):
    if request.param == "torchserve":
        need("java")
    write_layout(served, folder := tmp_path_factory.mktemp(request.param), "textcnn")
    options = "--runtime", request.param, "--name", NAME, "--log", "log", "--spot-check", 0.25
    with running(folder, "serve", ".", *options) as own:
        own.runtime = request.param
        own.folder = folder
        yield own
    assert SECRET not in own.log.read_text("utf-8")
    assert "Traceback" not in own.log.read_text("utf-8")


@pytest.fixture
def http(server):
    with httpx.Client(base_url=server.url, timeout=15) as client:
        yield client


def tensor(data, **changes):
    return {
        "inputs": [
            {"name": "text", "datatype": "BYTES", "shape": [len(data)], "data": data, **changes}
        ]
    }


def unmarked(predictions):
    """Without the spot checks, which vary by chance."""
    return [{key: own[key] for key in own.keys() - {"spot_check"}} for own in predictions]


def test_v1_gives_the_librarys_answers_and_the_version(http, served):
    reply = http.post(PREDICT, json={"instances": [{"text": TEXTS[0]}, *TEXTS[1:]]}).json()
    reply["predictions"] = unmarked(reply["predictions"])
    assert reply == {
        "predictions": [own.as_dict() for own in served.predict(TEXTS)],
        "model_version": served.version,
    }
    assert [own["decision"] for own in reply["predictions"][:4]] == [
        "accept",
        "review",
        "review",
        "review",
    ]
    assert http.post(PREDICT, json={"instances": []}).json()["predictions"] == []


def test_spot_checks_are_marked_at_random_and_logged(http, server, served):
    texts = planted(400, 9, 0.3).texts
    v1 = http.post(PREDICT, json={"instances": texts}).json()["predictions"]
    v2 = {
        own["name"]: own["data"] for own in http.post(INFER, json=tensor(texts)).json()["outputs"]
    }
    marks = [own.get("spot_check", False) for own in v1] + v2["spot_check"]
    assert 140 < sum(marks) < 260
    assert marks[:400] != marks[400:]
    assert [own["decision"] for own in v1] == [own.decision for own in served.predict(texts)]
    assert {own["decision"] for own in v1 if "spot_check" in own} == {"accept", "review"}
    logged = [record for record in read_log(server.folder / "log") if record.text in set(texts)]
    assert [bool(record.spot_check) for record in logged] == marks
    probe = {"instances": texts, "parameters": {"probe": True}}
    assert "spot_check" not in http.post(PREDICT, json=probe).text


def test_explain_gives_the_librarys_spans(http, served):
    reply = http.post(EXPLAIN, json={"instances": TEXTS}).json()
    assert reply["model_version"] == served.version
    for text, own in zip(TEXTS, reply["explanations"], strict=True):
        assert own.items() >= served.explain(text).as_dict().items()


def test_v2_answers_every_text(http, served):
    reply = http.post(
        INFER, json=tensor(TEXTS) | {"id": "7", "parameters": {"explain": True}}
    ).json()
    outputs = {output["name"]: output for output in reply["outputs"]}
    expected = served.predict(TEXTS)
    assert (reply["id"], reply["model_version"]) == ("7", served.version)
    for name in ("label", "decision", "reason"):
        assert outputs[name]["data"] == [getattr(own, name) or "" for own in expected]
    shares = np.reshape(outputs["probabilities"]["data"], outputs["probabilities"]["shape"])
    assert (shares == served.predict_proba(TEXTS)).all()
    assert json.loads(outputs["explanation"]["data"][0])["logit"] == served.explain(TEXTS[0]).logit


@pytest.mark.parametrize(
    "kind", ["application/json; charset=utf-8", "text/plain", "application/octet-stream"]
)
def test_the_content_type_does_not_change_the_answer(http, kind):
    reply = http.post(
        PREDICT, content='{"instances": ["快递"]}'.encode(), headers={"content-type": kind}
    )
    assert reply.json()["predictions"][0]["label"] == "物流"


@pytest.mark.parametrize("binary", [False, True])
def test_kserves_own_client(server, binary):
    given = kserve.InferInput("text", [2], "BYTES")
    given.set_data_from_numpy(
        np.array(["快递".encode(), "掉色".encode()], object), binary_data=binary
    )

    async def ask(protocol, verb, data):
        client = kserve.InferenceRESTClient(kserve.RESTConfig(protocol=protocol))
        return await getattr(client, verb)(server.url, model_name=NAME, data=data)

    v2 = asyncio.run(ask("v2", "infer", kserve.InferRequest(NAME, [given])))
    assert v2.get_output_by_name("label").data == ["物流", "质量"]
    assert v2.get_output_by_name("probabilities").as_numpy().shape == (2, 4)
    assert (
        asyncio.run(ask("v1", "infer", {"instances": ["快递"]}))["predictions"][0]["label"]
        == "物流"
    )
    assert asyncio.run(ask("v1", "explain", {"instances": ["快递"]}))["explanations"][0]["spans"]


BAD = {
    "not json": (PREDICT, f'{{"instances": ["{SECRET}"'.encode(), "not JSON"),
    "empty": (PREDICT, b"", "empty"),
    "gbk": (PREDICT, '{"instances": ["快递"]}'.encode("gbk"), "UTF-8"),
    "a list": (PREDICT, [SECRET], "not a JSON object"),
    "no instances": (PREDICT, {"texts": [SECRET]}, "instances"),
    "one string": (PREDICT, {"instances": SECRET}, "not a list"),
    "a number": (PREDICT, {"instances": [SECRET, 5]}, "Instance 1"),
    "wrong key": (EXPLAIN, {"instances": [{"body": SECRET}]}, "Instance 0"),
    "surrogate": (PREDICT, b'{"instances": ["\\ud83d"]}', "surrogate"),
    "surrogate id": (INFER, tensor(["a"]) | {"id": "\ud83d"}, "surrogate"),
    "huge number": (PREDICT, b'{"instances": [' + b"9" * 9_000 + b"]}", "JSON"),
    "nested": (PREDICT, b'{"instances": ["a"], "x": ' + b"[" * 70 + b"]" * 70 + b"}", "nested"),
    "very nested": (PREDICT, b"[" * 200_000, "nested"),
    "too many": (PREDICT, {"instances": ["a"] * (limits.REQUEST_TEXTS + 1)}, "2,000"),
    "too long": (PREDICT, {"instances": ["a" * (limits.TEXT_CHARACTERS + 1)]}, "1,000,000"),
    "too large": (PREDICT, b" " * (limits.REQUEST_BYTES + 1), "4,000,000"),
    "too much to explain": (EXPLAIN, {"instances": ["a" * 60_000] * 2}, "100,000"),
    "datatype": (INFER, tensor([1], datatype="INT32"), "BYTES"),
    "shape": (INFER, tensor([SECRET], shape=[3]), "shape"),
    "no inputs": (INFER, {"inputs": []}, "a list of tensors"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_request_gets_a_4xx_with_its_cause_and_the_next_one_works(http, case):
    path, body, cause = BAD[case]
    reply = http.post(
        path, content=body if isinstance(body, bytes) else json.dumps(body), headers=JSON
    )
    assert reply.status_code in (400, 413)
    assert cause in reply.json()["error"]
    assert http.post(PREDICT, json={"instances": ["快递"]}).status_code == 200


def test_a_form_body_or_another_model_is_no_server_error(http):
    form = {"content-type": "application/x-www-form-urlencoded"}
    reply = http.post(PREDICT, content=f'{{"instances": ["{SECRET}"]}}'.encode(), headers=form)
    assert reply.status_code == 200 or "Content-Type" in reply.json()["error"]
    assert http.post("/v1/models/other:predict", json={"instances": ["a"]}).status_code == 404


def test_concurrent_callers_get_their_own_answers_beside_bad_requests(http, served):
    texts = planted(300, 31, 0.3).texts

    def ask(at):
        reply = http.post(PREDICT, json={"instances": [texts[at]] if at % 5 else [at]})
        return unmarked(reply.json()["predictions"])[0] if reply.is_success else reply.status_code

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(ask, range(len(texts))))
    assert answers == [
        own.as_dict() if at % 5 else 400 for at, own in enumerate(served.predict(texts))
    ]


def test_no_caller_can_unload_or_replace_the_model(http, server):
    sockets = [own for p in family(server) for own in p.connections() if own.status == "LISTEN"]
    assert {own.laddr.ip.removeprefix("::ffff:") for own in sockets} == {"127.0.0.1"}
    for method, path in (
        ("POST", f"/v2/repository/models/{NAME}/unload"),
        ("POST", f"/v2/repository/models/{NAME}/load"),
        ("DELETE", f"/models/{NAME}"),
        ("PUT", f"/models/{NAME}?min_worker=0"),
    ):
        assert http.request(method, path).status_code in (404, 405)
    ready = ready_path(NAME) if server.runtime == "torchserve" else f"/v2/models/{NAME}/ready"
    assert http.get(ready).json()["ready"] is True


def family(server):
    parent = psutil.Process(server.process.pid)
    return [parent, *parent.children(recursive=True)]


def test_metrics_count_labels_reviews_oov_and_latency(http, server):
    def scrape():
        page = http.get(
            "/metrics" if server.runtime == "kserve" else f"/predictions/{NAME}/1.0/metrics"
        ).text
        samples = [own for group in text_string_to_metric_families(page) for own in group.samples]
        wanted = [
            ("textcnn_predictions_total", {"label": "物流"}),
            ("textcnn_predictions_total", {"decision": "review"}),
            ("textcnn_oov_rate_sum", {}),
            ("textcnn_request_seconds_count", {"verb": "predict"}),
        ]
        return np.array(
            [
                sum(s.value for s in samples if s.name == n and s.labels.items() >= x.items())
                for n, x in wanted
            ]
        )

    before = scrape()
    http.post(PREDICT, json={"instances": ["快递发货", "快递包裹", "zzz"]})
    assert scrape() - before == pytest.approx([2, 1, 1, 1])


def test_traffic_is_logged_masked_before_the_answer(http, server, served):
    http.post(PREDICT, json={"instances": ["快递找 13912345678"]})
    record = list(read_log(server.folder / "log"))[-1]
    assert (record.text, record.label, record.model) == ("快递找 <phone>", "物流", served.version)


def test_an_id_is_echoed_and_only_its_keyed_hash_is_logged(http, server):
    phone = "13912345678"
    instances = [{"text": "快递", "id": phone}, "退钱", {"text": "快递", "id": 7}]
    for route, key in ((EXPLAIN, "explanations"), (PREDICT, "predictions")):
        answers = http.post(route, json={"instances": instances}).json()[key]
        assert [answer.get("id") for answer in answers] == [phone, None, "7"]
    inputs = tensor(["快递"])["inputs"] + tensor([phone], name="id")["inputs"]
    outputs = http.post(INFER, json={"inputs": inputs}).json()["outputs"]
    assert {output["name"]: output["data"] for output in outputs}["id"] == [phone]
    hashed = IdHasher(log := server.folder / "log")
    logged = [record.id for record in read_log(log)][-4:]
    assert logged == [hashed(phone), None, hashed("7"), hashed(phone)]
    assert not any(phone.encode() in path.read_bytes() for path in log.iterdir())
    for wrong in ("x" * 201, ["a"], 1.5):
        assert (
            http.post(PREDICT, json={"instances": [{"text": "好", "id": wrong}]}).status_code == 400
        )


def test_the_largest_requests_are_answered_in_little_memory(http, server, served):
    def peak():
        statuses = (Path(f"/proc/{own.pid}/status").read_text() for own in family(server))
        return sum(int(re.search(r"VmHWM:\s+(\d+)", status)[1]) for status in statuses) * 1024

    texts = ["ﷺ" * (limits.TEXT_CHARACTERS - 2) + "快递", "掉色" * 150_000]
    body = json.dumps({"instances": texts}, ensure_ascii=False)
    before = peak()
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda _: http.post(PREDICT, content=body, headers=JSON), range(4))
    expected = [answer.as_dict() for answer in served.predict(texts)]
    assert [unmarked(reply.json()["predictions"]) for reply in replies] == [expected] * 4
    assert peak() - before < 450e6


def test_check_knows_its_model_from_another(cli, server, model_path):
    for url in (server.url, server.url + INFER):
        assert cli("check", server.folder / "model.textcnn", url, "--name", NAME, "--json").json[
            "ok"
        ]
    other = cli("check", model_path, server.url, "--name", NAME)
    assert (other.status, "another model" in other.out) == (3, True)
    assert cli("check", model_path, server.url).refused("404", "--name")


def test_sigterm_finishes_the_requests_in_flight_and_leaves_no_process(server):
    """Last, since it stops the server."""
    processes = family(server)
    body = json.dumps({"instances": ["快递" * 100] * 2_000}).encode()
    connections = [HTTPConnection("127.0.0.1", server.port, timeout=40) for _ in range(4)]
    for connection in connections[:3]:
        connection.request("POST", PREDICT, body, JSON)
    connections[3].connect()
    server.process.terminate()
    time.sleep(0.2)  # as when a request is still on its way
    connections[3].request("POST", PREDICT, body, JSON)
    replies = [json.load(connection.getresponse()) for connection in connections]
    assert [len(reply["predictions"]) for reply in replies] == [2_000] * 4
    server.process.wait(60)
    assert not [own for own in psutil.wait_procs(processes, 5)[1] if own.status() != "zombie"]
