"""What users stored with a released version opens whole, and gives the same answers."""

import csv
import hashlib
import html
import json
import re
import shutil

import httpx
import pytest
import safetensors.numpy

from tests.support import ROOT, agrees, holds, need, running
from textcnn import Classifier
from textcnn.artifact import container
from textcnn.labels.rules import Rule
from textcnn.settings import load_settings
from textcnn.traffic.table import TrafficTable
from textcnn_monitoring.history import History
from textcnn_serving.registry import Registry

RELEASED = ROOT / "tests/fixtures/released-0.1.0"
MODEL = RELEASED / "policy.textcnn"
RECORDED = json.loads((RELEASED / "policy.json").read_bytes())
ANSWERS = list(map(json.loads, (RELEASED / "answers.jsonl").read_bytes().splitlines()))


def test_the_model_keeps_its_versions_and_what_info_says(cli):
    model = Classifier.load(MODEL)
    assert (model.version, model.file.base_version) == ("142edc3bbbab32ed", "2ef5c1f3ffac49dc")
    assert holds(cli("info", MODEL, "--json").json, RECORDED["info"])


def test_the_model_keeps_its_tokens_answers_and_explanations():
    classifier = Classifier.load(MODEL)
    for recorded in ANSWERS:
        text = recorded["text"]
        prediction = recorded["prediction"]
        assert [
            token.text for token in classifier.sections.text.tokenizer.tokenize(text)
        ] == recorded["tokens"]
        probabilities = pytest.approx(prediction["probabilities"], abs=1e-6)
        assert (
            classifier.predict([text])[0].as_dict().items()
            >= (prediction | {"probabilities": probabilities}).items()
        )
        assert [tuple(span[:4]) for span in classifier.explain(text).spans] == [
            (span["text"], span["start"], span["end"], pytest.approx(span["score"], abs=1e-5))
            for span in recorded["explanation"]["spans"]
        ]


def test_the_traffic_log_is_read_whole_and_gets_the_same_verdicts(cli):
    table = TrafficTable(RELEASED / "traffic")
    assert (table.rows("SELECT count(*), count(text) FROM traffic"), table.notes()) == (
        [(220, 110)],
        [],
    )
    result = cli(
        "drift",
        MODEL,
        RELEASED / "traffic",
        "--by",
        "day",
        "--json",
        "--no-snapshot",
        "--timezone",
        "UTC",
    )
    assert [
        (window["time"][:10], window["drift"], [cause["name"] for cause in window["causes"]])
        for window in result.json["windows"]
    ] == [("2026-12-01", False, []), ("2026-12-02", True, ["html"])]


def test_the_registry_gives_each_version_and_takes_a_new_one(tmp_path, classifier):
    registry = Registry(str(shutil.copytree(RELEASED / "registry", tmp_path / "registry")))
    current = RECORDED["version"]
    first = RECORDED["base_version"]
    assert (registry.current(), registry.load(first).version) == (current, first)
    assert registry.publish(classifier, current) == classifier.version
    assert registry.roll_back() == (classifier.version, current)


@pytest.mark.parametrize("runtime", ["kserve", "torchserve"])
def test_both_runtimes_serve_the_registry(tmp_path, runtime):
    if runtime == "torchserve":
        need("java")
    with running(tmp_path, "serve", RELEASED / "registry", "--runtime", runtime) as server:
        route = f"{server.url}/v1/models/textcnn:predict"
        reply = httpx.post(route, json={"instances": [own["text"] for own in ANSWERS]}).json()
    assert reply["model_version"] == RECORDED["version"]
    assert [answer["label"] for answer in reply["predictions"]] == [
        recorded["prediction"]["label"] for recorded in ANSWERS
    ]


def test_the_dashboard_shows_the_workspace(tmp_path):
    shutil.unpack_archive(RELEASED / "drift-workspace.zip", tmp_path)
    with running(tmp_path, "dashboard") as server:
        first_page = httpx.get(server.url).text
        links = re.findall(r'<tr class="(\w+)">\s*<td><a href="(.*?)">(.*?)<', first_page)
        reports = [httpx.get(f"{server.url}/{html.unescape(x[1])}", timeout=60) for x in links]
    assert [(state, day) for state, _, day in links] == [
        ("drift", "2026-12-02"),
        ("healthy", "2026-12-01"),
    ]
    assert ["Mean value of" in report.text for report in reports] == [True, True]


def test_a_rerun_on_the_workspace_adds_no_second_copy_of_its_windows(cli, tmp_path):
    shutil.unpack_archive(RELEASED / "drift-workspace.zip", tmp_path)
    cli("drift", MODEL, RELEASED / "traffic", "--by", "day")
    entries = History.of(tmp_path / "drift-workspace", "textcnn").windows
    assert [(entry.drift, entry.rows) for entry in entries] == [(False, 110), (True, 110)]
    assert len(list(tmp_path.glob("drift-workspace/*/snapshots/*"))) == 2


def test_the_review_workbook_merges(cli, tmp_path):
    files = RELEASED / "unreviewed.csv", RELEASED / "review.xlsx"
    merged = cli("merge", *files, "-o", "out.csv", "--json").json
    assert (merged["answered"], merged["added"]) == (7, 0)
    rows = csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    labels = {text: label for text, label, _picked_for in rows}
    texts = "包裹不见了 a%40b.cn", "今天报错 80070005", "请问押金 555.0199"
    assert [labels[text] for text in texts] == ["物流", "故障", "退款"]


def test_the_params_file_loads_with_the_values_that_it_states():
    train = load_settings(RELEASED / "params.yaml").train
    assert (train.batch_size, train.learning_rate, train.patience) == (64, 0.003, 3)


def test_format_2_files_keep_their_versions_and_answers(cli):
    folder = ROOT / "tests/fixtures/format-2"
    for recorded in map(json.loads, (folder / "answers.jsonl").read_text("utf-8").splitlines()):
        path = folder / f"{recorded['model']}.textcnn"
        text = recorded["text"]
        model = Classifier.load(path)
        assert cli("info", path, "--json").json["version"] == recorded["version"]
        assert agrees(recorded["prediction"], model.predict([text])[0].as_dict())
        assert agrees(recorded["explanation"], model.explain(text).as_dict())


def test_names_like_paths_in_a_format_1_file_are_no_tree():
    content = (ROOT / "tests/fixtures/format-1.textcnn").read_bytes()
    plain = Classifier.from_bytes(content)
    arrays = container.read_arrays(content)
    header = container.read_header("textcnn", content)
    header["labels"][0] = header["labels"][1] + "##a"
    stored = {key: header[key] for key in header.keys() - {"checksum", "format_version"}}
    digest = hashlib.sha256(
        json.dumps(stored, ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode()
    )
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode() + array.tobytes())
    header["checksum"] = digest.hexdigest()
    document = json.dumps(header, ensure_ascii=False, separators=(",", ":"))
    renamed = Classifier.from_bytes(safetensors.numpy.save(arrays, {"textcnn": document}))
    texts = list(plain.sections.probe_texts)
    for model in (
        renamed,
        Classifier(
            renamed.file.with_policy(renamed.sections.policy, (Rule("起火", False, None, True),))
        ),
    ):
        assert (model.predict_proba(texts) == plain.predict_proba(texts)).all()
        assert model.sections.labels.tree is None
