"""What is shipped to clients: the slim file, the offline page, and answers for another origin."""

import base64
import re

import httpx
import pytest
import safetensors.numpy
from playwright.sync_api import expect

from tests.core import made_up
from tests.support import running
from textcnn import Classifier


def test_a_slim_file_answers_the_same_and_holds_nothing_of_the_rows(cli, tmp_path):
    assert cli("export", made_up.RELEASED, "--format", "slim", "-o", "s.textcnn").status == 0
    slim = Classifier.load("s.textcnn")
    whole = Classifier.load(made_up.RELEASED)
    assert slim.predict(texts := made_up.texts(400)) == whole.predict(texts)
    assert not [x for x in safetensors.numpy.load(slim.to_bytes()) if x.startswith("record")]
    assert b"provenance" not in slim.to_bytes()
    assert cli("predict", "s.textcnn", "快递没到").status == cli("info", "s.textcnn").status == 0
    assert cli("policy", "s.textcnn", "--precision", 0.9, "-o", "p.textcnn").refused("record")

    assert cli("registry", "publish", "s.textcnn", "--registry", "r").refused("record")

    whole.save("own.textcnn")
    assert cli("export", "own.textcnn", "--format", "slim", "-o", "own.textcnn").refused("lost")


def test_the_exported_page_works_from_disk_and_asks_for_nothing(
    cli, model_path, classifier, page, tmp_path
):
    for _ in range(2):
        assert cli("export", model_path, "--format", "html", "-o", "try.html").status == 0
    held = re.search(r'const MODEL = "(.*)"', (tmp_path / "try.html").read_text("utf-8"))[1]
    assert b"row_hashes" not in base64.b64decode(held)
    requests = []
    text = "😀𠮷今天快递 <img src=x onerror=alert(1)>"
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "try.html").as_uri())
    page.fill("#text", text)
    expect(page.locator("#label")).to_have_text("物流")
    assert page.inner_text(".highlighted") == text
    assert page.locator("mark").all_inner_texts() == [
        x.text for x in classifier.explain(text).spans
    ]
    assert requests == [(tmp_path / "try.html").as_uri()]
    page.screenshot(path=tmp_path / "offline.png")


def test_an_exported_page_has_a_box_for_each_field(cli, page, tmp_path):
    (tmp_path / "m").write_bytes(made_up.model_files()["fields"])
    assert cli("export", "m", "--format", "html", "-o", "try.html").status == 0
    page.goto((tmp_path / "try.html").as_uri())
    expect(page.get_by_label("标题")).to_be_focused()
    page.get_by_label("body").fill("快递")
    (answer,) = Classifier.load("m").predict([{"标题": "", "body": "快递"}])
    expect(page.locator("#label")).to_have_text(", ".join(answer.labels).replace("##", " › "))


@pytest.mark.parametrize("allowed", [[], ["--allow-origin", "https://Desk.example.com/"]])
def test_only_an_allowed_origin_may_read_the_answers(model_path, tmp_path, allowed):
    with running(tmp_path, "serve", model_path, *allowed) as server:
        url = f"{server.url}/v1/models/textcnn:predict"
        for origin in ("https://desk.example.com", "https://other.example.com"):
            asking = httpx.options(
                url, headers={"origin": origin, "access-control-request-method": "POST"}
            )
            answer = httpx.post(url, json={"instances": ["快递"]}, headers={"origin": origin})
            granted = {x.headers.get("access-control-allow-origin") for x in (asking, answer)}
            assert granted == {origin if allowed and "desk" in origin else None}


def test_torchserve_takes_one_origin(cli, model_path, tmp_path):
    options = "serve", model_path, "--runtime", "torchserve", "--allow-origin", "https://a.example"
    assert cli(*options, "--allow-origin", "https://b.example").refused("one origin")
    assert cli("serve", model_path, "--allow-origin", "a.example/page").refused("not an origin")
    with running(tmp_path, *options) as server:
        asking = {"origin": "https://a.example", "access-control-request-method": "POST"}
        url = f"{server.url}/v1/models/textcnn:predict"
        for reply in (
            httpx.options(url, headers=asking),
            httpx.post(url, json={"instances": ["快递"]}),
        ):
            assert reply.is_success
            assert reply.headers["access-control-allow-origin"] == "https://a.example"
