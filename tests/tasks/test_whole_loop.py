"""Serving, the log, drift, review, merge and the pipelines, for every kind of task."""

import json
from pathlib import Path

import httpx
import pandas as pd
import pytest

import textcnn
from tests.support import QUICK, QUICK_FLAGS, eventually, need, read_log, running, shell
from textcnn.data.dataset import read_dataset
from textcnn.data.source import Source
from textcnn.labels.names import names_of
from textcnn.traffic.writing import LogSettings
from textcnn_monitoring.events import REQUEST, RESPONSE, Joiner
from textcnn_serving.catalogue import Catalogue


def as_inputs(kind, texts):
    columns = {x: [text[x] for text in texts] for x in kind.fields[::-1]} or {"text": texts}
    return {
        "inputs": [
            {"name": x, "datatype": "BYTES", "shape": [len(texts)], "data": data}
            for x, data in columns.items()
        ]
    }


@pytest.mark.parametrize("runtime", ["kserve", "torchserve"])
def test_a_server_answers_as_the_library_does_and_logs_it(kind, runtime, cli, tmp_path):
    if runtime == "torchserve":
        need("java")
    texts = [text for text, _ in kind.rows(150, 5)]
    expected = kind.model.predict(texts)
    with running(tmp_path, "serve", kind.path, "--runtime", runtime, "--log", "traffic") as server:
        v1 = f"{server.url}/v1/models/textcnn:predict"
        v2 = f"{server.url}/v2/models/textcnn/infer"
        first = httpx.post(v1, json={"instances": texts})
        second = httpx.post(v2, json=as_inputs(kind, texts))
        refused = httpx.post(v1, json={"instances": [{"标题": "快递"}]})
        why = httpx.post(v1.replace(":predict", ":explain"), json={"instances": texts[:1]}).json()
        assert all(cli("check", kind.path, url, "--json").json["ok"] for url in (v1, v2))
    assert first.json()["predictions"] == [answer.as_dict() for answer in expected]
    outputs = {tensor["name"]: tensor["data"] for tensor in second.json()["outputs"]}
    assert outputs["label"] == [answer.label or "" for answer in expected]
    assert why["explanations"][0]["spans"] == kind.model.explain(texts[0]).as_dict()["spans"]
    assert (refused.status_code, "正文" in refused.text) == (400, bool(kind.fields))
    assert eventually(lambda: len(list(read_log(tmp_path / "traffic"))) == 300)
    assert cli("drift", kind.path, "traffic", "--no-snapshot", "--json").json["drift"] is False

    joiner = Joiner(Catalogue.of(str(kind.path), None), LogSettings("collected"), 5)
    for event, reply in enumerate((first, second)):
        joiner.receive({"ce-type": REQUEST, "ce-id": str(event)}, reply.request.content)
        joiner.receive({"ce-type": RESPONSE, "ce-id": str(event)}, reply.content)
    for log in ("traffic", "collected"):
        logged = [x.labels or list(filter(None, [x.label])) for x in read_log(Path(log))]
        assert logged == [answer.labels for answer in expected] * 2


def test_the_page_takes_each_field_and_explains_each_label(kind, page, tmp_path):
    text, labels = max(kind.rows(20, 6), key=lambda row: len(row[1]))
    with running(tmp_path, "serve", kind.path) as server:
        page.goto(server.url)
        for field in kind.fields:
            page.get_by_label(field).fill(text[field])
        if not kind.fields:
            page.fill("#text", text)
        page.click("#go")
        page.wait_for_selector("#result:not([hidden])")
        page.screenshot(path=tmp_path / "page.png", full_page=True)
    assert sorted(page.inner_text("#label").replace(" › ", "##").split(", ")) == labels
    assert "##" not in page.inner_text("main")
    assert page.locator(".highlighted").count() == len(labels) * (len(kind.fields) or 1)


def test_drift_notices_wrong_answers_in_a_labelled_file(kind, cli):
    texts, labels = zip(*kind.rows(400, 7), strict=True)
    for name, given, causes in (
        ("right.csv", labels, []),
        ("wrong.csv", labels[::-1], ["accuracy"]),
    ):
        found = cli(
            "drift",
            kind.path,
            kind.write(name, zip(texts, given, strict=True)),
            "--no-snapshot",
            "--json",
        ).json
        assert [cause["name"] for cause in found["causes"]] == causes


def test_a_review_comes_back_into_the_data(kind, cli):
    new = list(kind.rows(80, 8))
    assert (
        cli(
            "review",
            kind.path,
            kind.write("new.csv", new),
            "-o",
            "r.xlsx",
            "--rows",
            10,
            "--random",
            20,
        ).status
        == 0
    )
    sheet = pd.read_excel("r.xlsx", keep_default_na=False)
    truth = {text["标题"] if kind.fields else text: labels for text, labels in new}
    wanted = [truth[text] for text in sheet.iloc[:, 1]]
    sheet[sheet.columns[1 + (len(kind.fields) or 1)]] = ["，".join(x) or "(none)" for x in wanted]
    sheet.to_excel("answered.xlsx", index=False)
    result = cli("merge", kind.data, "answered.xlsx", "-o", "more.csv", "--json").json
    assert (result["added"], result["new_labels"]) == (len(sheet), [])
    assert result["live_accuracy"]["accuracy"] > 0.8
    merged = read_dataset(Source(Path("more.csv"), kind.fields or None))
    assert [list(names_of(x)) for x in merged.labels[1_500:]] == wanted


# The stages only hand rows on, so the kind that has everything covers the others.
@pytest.mark.parametrize("kind", ["all at once"], indirect=True)
def test_a_project_and_the_pipelines_train_and_score(kind, cli, tmp_path):
    assert cli("init", "project", "--data", kind.data, *kind.flags).status == 0
    quick = " ".join(f"-S train.{name}={value}" for name, value in QUICK.items())
    shell(tmp_path / "project", f"dvc exp run {quick}")
    assert (
        json.loads((tmp_path / "project/reports/test/metrics.json").read_text())["micro_f1"] > 0.9
    )
    fields = "--set", f"data.text={json.dumps(kind.fields)}"
    ran = cli("pipeline", "run", "--data", kind.data, *fields, *QUICK_FLAGS)
    assert ran.status == 0, ran.err
    ran = cli(
        "pipeline", "run", "batch", "--data", kind.data, "-o", "scored.csv", "--shard-rows", 800
    )
    assert ran.status == 0, ran.err
    (published,) = tmp_path.glob("registry/versions/*/model.textcnn")
    answers = textcnn.Classifier.load(published).predict(pd.read_csv(kind.data))
    assert pd.read_csv("scored.csv")["predicted_labels"].tolist() == [
        " | ".join(x.labels) for x in answers
    ]
