import asyncio
import gzip
import json
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import grpc
import httpx
import kserve
import numpy as np
import pytest
from kserve.protocol.grpc import grpc_predict_v2_pb2 as pb
from kserve.protocol.grpc.grpc_predict_v2_pb2_grpc import GRPCInferenceServiceStub

from tests.support import ROOT, need, running
from textcnn.http.sockets import free_ports
from textcnn_serving.core import Call, Core
from textcnn_serving.kserve_runtime.model import TextCNNModel
from textcnn_serving.served import Served


@pytest.fixture(scope="module")
def server(model_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kserve")
    port = free_ports(1)[0]
    with running(folder, "serve", model_path, "--grpc-port", port) as own:
        own.grpc = f"127.0.0.1:{port}"
        yield own
    assert list(folder.iterdir()) == [own.log]  # Nothing is logged unless that is asked for.


@pytest.mark.parametrize("binary", [False, True])
def test_grpc_with_kserves_client(server, classifier, binary):
    given = kserve.InferInput("text", [2], "BYTES")
    given.set_data_from_numpy(np.array(["快递".encode(), b""], object), binary_data=binary)

    async def ask():
        async with kserve.InferenceGRPCClient(server.grpc) as client:
            assert await client.is_model_ready("textcnn")
            return await client.infer(kserve.InferRequest("textcnn", [given]))

    reply = asyncio.run(ask())
    assert reply.model_version == classifier.version
    assert reply.get_output_by_name("spot_check").as_numpy().tolist() == [False, False]
    assert list(reply.get_output_by_name("label").as_numpy()) == ["物流".encode(), b""]
    assert (
        reply.get_output_by_name("probabilities").as_numpy()
        == classifier.predict_proba(["快递", ""])
    ).all()


@pytest.mark.parametrize("kind", ["grpc", "http"])
def test_tritons_client(server, classifier, kind):
    def counted():
        return re.search(
            r"textcnn_oov_rate_count\S* (\d+)", httpx.get(f"{server.url}/metrics").text
        )

    address = server.grpc if kind == "grpc" else f"127.0.0.1:{server.port}"
    before = counted()
    python = need(str(ROOT / "build/triton/bin/python"))
    line = python, ROOT / "tests/serving/ask_with_triton.py", kind, address, classifier.version
    got = json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout)
    assert got["plain"]["label"] == ["物流", ""]
    assert got["plain"]["probabilities"] == classifier.predict_proba(["快递", ""]).tolist()
    assert got["plain"] == got["its version"] == got["gzip"] == got["deflate"] == got["probe"]
    assert list(got["two outputs"].items()) == [("oov_rate", [0, 0]), ("label", ["物流", ""])]
    assert "No such version" in got["another version"]
    assert "No such output" in got["an unknown output"]
    assert (got["ready"], got["versions"]) == ([True, True, False], [classifier.version])
    assert int(counted()[1]) - int(before[1]) == 2 * 5  # neither the probe nor the refusals


def test_a_compressed_body_is_held_to_the_limit_and_a_bad_one_is_named(server):
    def post(body, encoding="gzip"):
        route = f"{server.url}/v1/models/textcnn:predict"
        reply = httpx.post(route, content=body, headers={"content-encoding": encoding})
        return reply.status_code, reply.json().get("error", "")

    good = gzip.compress(b'{"instances": ["a"]}')
    assert post(good) == (200, "")
    assert post(gzip.compress(b" " * 10**8))[0] == 413
    assert post(good[:-9]) == (400, "The body is compressed, but is damaged or cut short.")
    assert post(b"abc", "br")[0] == 415


def test_grpc_refuses_bad_input_and_unloading(server):
    stub = GRPCInferenceServiceStub(grpc.insecure_channel(server.grpc))
    text = {"name": "text", "datatype": "BYTES", "shape": [1]}
    for call, request, code in (
        (stub.ModelInfer, pb.ModelInferRequest(model_name="textcnn"), "INVALID_ARGUMENT"),
        (
            stub.ModelInfer,
            pb.ModelInferRequest(
                model_name="textcnn", inputs=[text], raw_input_contents=[b"\1\0\0\0\xff"]
            ),
            "INVALID_ARGUMENT",
        ),
        (stub.ModelInfer, pb.ModelInferRequest(model_name="other", inputs=[text]), "NOT_FOUND"),
        (
            stub.RepositoryModelUnload,
            pb.RepositoryModelUnloadRequest(model_name="textcnn"),
            "UNIMPLEMENTED",
        ),
    ):
        with pytest.raises(grpc.RpcError) as refused:
            call(request)
        assert refused.value.code().name == code
    assert stub.ModelMetadata(pb.ModelMetadataRequest(name="textcnn")).inputs[0].name == "text"


def test_health_and_metadata(server, classifier):
    for protocol in ("v1", "v2"):
        for verb, more in (("is_server_live", []), ("is_model_ready", ["textcnn"])):
            client = kserve.InferenceRESTClient(kserve.RESTConfig(protocol=protocol))
            assert asyncio.run(getattr(client, verb)(server.url, *more)) is True
    described = httpx.get(f"{server.url}/v2/models/textcnn").json()
    assert (described["versions"], described["outputs"][1]["shape"]) == (
        [classifier.version],
        [-1, 4],
    )
    assert httpx.get(f"{server.url}/v2/models/other/ready").status_code == 404


def test_a_large_request_leaves_the_event_loop_free(classifier):
    core = Core(classifier, "m")
    release = threading.Event()
    core.answer = lambda _: [release.wait(10)]

    async def both():
        large = asyncio.ensure_future(TextCNNModel(Served(core)).predict(Call(b" " * 10_000)))
        await asyncio.sleep(0.05)
        release.set()  # Reached in time only if the loop is not the one that waits.
        return await large

    assert asyncio.run(both()) is True


def test_each_call_in_a_batch_gets_what_it_would_get_alone(classifier):
    core = Core(classifier, "m")
    documents = [["快递", "掉色"], [], [5], ["举报"]]
    calls = [
        Call(json.dumps({"instances": own}).encode(), explain)
        for own in documents
        for explain in (False, True)
    ]
    assert core.answer(calls) == [core.answer([call])[0] for call in calls]


def test_an_internal_error_tells_nobody_the_text(classifier, caplog):
    core = Core(classifier, "m")
    core.predict = lambda texts, _: int(texts[0])
    (reply,) = core.answer([Call(b'{"instances": ["private"]}')])
    assert (reply.status, "ValueError" in caplog.text) == (500, True)
    assert "private" not in caplog.text + reply.body.decode()


def test_a_port_in_use_is_refused(cli, server, model_path):
    assert cli("serve", model_path, "--port", server.port).refused("Cannot listen", "--port")


def test_check_sees_a_gateway_that_alters_text(cli, server, model_path):
    class Gateway(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"])).replace(b"<", b"&lt;")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(httpx.post(server.url + self.path, content=body).content)

    with HTTPServer(("127.0.0.1", 0), Gateway) as gateway, ThreadPoolExecutor(1) as pool:
        pool.submit(gateway.handle_request)
        result = cli("check", model_path, f"127.0.0.1:{gateway.server_port}", "--json")
    assert (result.status, result.json["same_model"], result.json["text_altered"]) == (
        3,
        True,
        True,
    )
    assert result.json["altered_probes"][0].startswith("<b>")


def test_the_page_highlights_phrases_and_keeps_text_as_text(server, page, classifier):
    text = "👍🏽<script>alert(1)</script>😀快递<img src=x onerror=alert(2)>"
    page.goto(server.url)
    page.fill("#text", text)
    page.wait_for_selector("#result:not([hidden])")
    assert (page.inner_text("#label"), page.text_content(".highlighted")) == ("物流", text)
    assert page.locator("#highlighted mark").all_text_contents() == [
        s.text for s in classifier.explain(text).spans
    ]
    assert page.locator("#result script, #result img").count() == 0
    assert page.locator("#probabilities .row").count() == 4
    page.click("#language")
    assert page.inner_text("h1") == "试一试分类器"


def test_an_unknown_route_and_an_empty_binary_batch_follow_v2(server):
    missing = httpx.get(f"{server.url}/v2/models/textcnn/config")
    assert (missing.status_code, missing.json()) == (404, {"error": "Not Found."})
    text = {"name": "text", "datatype": "BYTES", "shape": [0]}
    empty = {"inputs": [text | {"parameters": {"binary_data_size": 0}}]}
    reply = httpx.post(f"{server.url}/v2/models/textcnn/infer", json=empty).json()
    assert reply["outputs"][0]["data"] == []
