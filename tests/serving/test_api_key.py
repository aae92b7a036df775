"""With a key set, everything but the probes needs it."""

import json

import grpc
import httpx
import pytest
from kserve.protocol.grpc import grpc_predict_v2_pb2 as messages
from kserve.protocol.grpc.grpc_predict_v2_pb2_grpc import GRPCInferenceServiceStub
from playwright.sync_api import expect

from tests.support import eventually, need, read_log, running
from textcnn.http.sockets import free_ports
from textcnn.traffic.ids import IdHasher
from textcnn_monitoring.events import REQUEST, RESPONSE

KEY = "s3cret:key"
BEARER = {"Authorization": f"Bearer {KEY}"}
TEXT = {"instances": [{"text": "快递", "id": "T-1"}]}
LABEL = {"instances": [{"id": "T-1", "label": "物流"}]}
ROUTES = {  # the probes, the other pages, and where feedback goes
    "kserve": (
        ["/", "/v2/health/live", "/v2/health/ready", "/v2/models/m/ready", "/v1/models/m"],
        ["/metrics", "/v1/models", "/v2/models/m"],
        "/v1/models/m:feedback",
    ),
    "torchserve": (
        ["/ping", "/predictions/m/1.0/ready"],
        ["/predictions/m/1.0/metrics"],
        "/predictions/m/1.0/feedback",
    ),
}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("TEXTCNN_API_KEY", f"{KEY}\n")  # as a Secret made with echo has it


def statuses(method, url, **options):
    """With no key, a wrong one, the right one, and the right one as a browser sends it."""
    ways = {}, {"headers": {"Authorization": "Bearer s3cret"}}, {"headers": BEARER}
    return [
        httpx.request(method, url, **x, **options).status_code for x in (*ways, {"auth": ("", KEY)})
    ]


@pytest.mark.parametrize("runtime", ROUTES)
def test_both_runtimes_need_it(runtime, model_path, tmp_path, cli):
    if runtime == "torchserve":
        need("java")
    probes, pages, feedback = ROUTES[runtime]
    flags = "--runtime", runtime, "--name", "m", "--log", "log"
    with running(tmp_path, "serve", model_path, *flags) as server:
        assert {httpx.get(server.url + path).status_code for path in probes} == {200}
        for path in pages:
            assert statuses("GET", server.url + path) == [401, 401, 200, 200]
        for path, body in (
            ("/v1/models/m:predict", TEXT),
            ("/v1/models/m:explain", TEXT),
            (feedback, LABEL),
        ):
            assert statuses("POST", server.url + path, json=body) == [401, 401, 200, 200]
        assert httpx.post(server.url + feedback, json=LABEL, headers=BEARER).json()["matched"] == 1
        assert cli("check", model_path, server.url, "--name", "m").status == 0
    assert len(list(read_log(tmp_path / "log"))) == 2
    assert KEY not in server.log.read_text()


def test_grpc_needs_it_and_a_preflight_does_not(model_path, tmp_path):
    port = free_ports(1)[0]
    origin = "https://desk.example.com"
    with (
        running(
            tmp_path, "serve", model_path, "--grpc-port", port, "--allow-origin", origin
        ) as own,
        grpc.insecure_channel(f"127.0.0.1:{port}") as channel,
    ):
        stub = GRPCInferenceServiceStub(channel)
        asked = messages.ModelMetadataRequest(name="textcnn")
        assert stub.ServerLive(messages.ServerLiveRequest()).live
        with pytest.raises(grpc.RpcError) as refusal:
            stub.ModelMetadata(asked)
        assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED
        assert stub.ModelMetadata(asked, metadata=[("authorization", f"Bearer {KEY}")]).versions
        preflight = {"origin": origin, "access-control-request-method": "POST"}
        assert httpx.options(f"{own.url}/v1/models/textcnn:predict", headers=preflight).is_success


def test_the_collector_takes_it_from_the_loggers_metadata_and_logs_ids(model_path, tmp_path):
    passed_on = {"ce-metadata": json.dumps({"Authorization": [f"Bearer {KEY}"]})}
    with running(tmp_path, "collect", model_path, "--log", "log") as server:
        assert httpx.get(f"{server.url}/healthz").status_code == 200
        assert statuses("GET", f"{server.url}/metrics") == [401, 401, 200, 200]
        answer = {"predictions": [{"label": "物流", "decision": "accept"}]}
        for event, headers, status in (("a", {}, 401), ("b", passed_on, 200)):
            for kind, body in ((REQUEST, TEXT), (RESPONSE, answer)):
                sent = {"ce-type": kind, "ce-id": event, **headers}
                assert httpx.post(server.url, json=body, headers=sent).status_code == status
    logged = [(x.event, x.id) for x in read_log(tmp_path / "log")]
    assert logged == [("b", IdHasher(tmp_path / "log")("T-1"))]


def sign_in_boxes(page):
    """Leave each of the browser's sign-in boxes open. Return a function that answers the next."""
    page.unroute("**/*")
    session = page.context.new_cdp_session(page)
    waiting = []
    session.on("Fetch.authRequired", lambda event: waiting.append(event["requestId"]))
    session.on(
        "Fetch.requestPaused",
        lambda event: session.send("Fetch.continueRequest", {"requestId": event["requestId"]}),
    )
    session.send("Fetch.enable", {"handleAuthRequests": True})

    def answer(password=None):
        assert eventually(lambda: page.wait_for_timeout(20) or waiting)
        response = {"response": "CancelAuth"}
        if password:
            response = {"response": "ProvideCredentials", "username": "", "password": password}
        asked = {"requestId": waiting.pop(0), "authChallengeResponse": response}
        session.send("Fetch.continueWithAuth", asked)

    return answer


def test_the_page_waits_for_a_key_that_is_typed_slowly(page, model_path, tmp_path):
    answer = sign_in_boxes(page)
    with running(tmp_path, "serve", model_path) as server:
        page.goto(server.url)
        answer(None)
        expect(page.locator("#error")).to_contain_text("needs its API key. Press Classify")
        page.keyboard.type("s3cret")
        page.click("#go")
        page.wait_for_timeout(9_000)
        expect(page.locator("#status")).to_contain_text("needs its API key")
        expect(page.locator("#text")).to_be_disabled()
        page.screenshot(path=tmp_path / "waiting.png")
        answer(KEY)
        expect(page.locator("#text")).to_be_focused()
        expect(page.locator("#text")).to_be_empty()
        page.keyboard.type("快递")
        expect(page.locator("#label")).to_have_text("物流")


def test_the_dashboard_tells_a_browser_in_words_and_a_program_in_json(tmp_path):
    (tmp_path / "workspace").mkdir()
    with running(tmp_path, "dashboard", "--workspace", "workspace") as server:
        shown = httpx.get(server.url, headers={"accept": "text/html,*/*"})
        assert "API key" in httpx.get(server.url).json()["error"]
    assert (shown.status_code, shown.headers["content-type"]) == (401, "text/html; charset=utf-8")
    assert shown.headers["www-authenticate"].startswith("Basic")
    assert ("needs the API key" in shown.text, "需要 API 密钥" in shown.text) == (True, True)
