"""One server, several names, and nothing shared between them."""

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import another_version, eventually, need, read_log, running
from textcnn.errors import SettingsError
from textcnn.traffic.folders import claim_folder
from textcnn_serving.naming import named_models
from textcnn_serving.registry import Registry


@pytest.mark.parametrize("runtime", ["kserve", "torchserve"])
def test_each_name_follows_its_registry_and_has_its_log(runtime, classifier, tmp_path, cli):
    if runtime == "torchserve":
        need("java")
    topic, urgency, newer = (another_version(classifier, number) for number in range(3))
    Registry("topic").publish(topic, None)
    Registry("elsewhere").publish(urgency, None)
    flags = "--registry", "topic", "--registry", "urgency=elsewhere", "--log", "log"
    with running(tmp_path, "serve", *flags, "--runtime", runtime) as server:

        def ask(name, verb="predict"):
            return httpx.post(f"{server.url}/v1/models/{name}:{verb}", json={"instances": [name]})

        def version(name):
            return ask(name, "explain").json()["model_version"]

        assert [ask(x).status_code for x in ("topic", "urgency", "textcnn")] == [200, 200, 404]
        Registry("elsewhere").publish(newer, urgency.version)
        assert eventually(lambda: version("urgency") == newer.version)
        assert version("topic") == topic.version
    for name, model in (("topic", topic), ("urgency", urgency)):
        logged = [(x.text, x.model) for x in read_log(tmp_path / "log" / name)]
        assert logged == [(name, model.version)]
    topic.save("m")
    assert cli("review", "m", "log", "-o", "r.xlsx").refused("topic, urgency", "log/topic")


def test_files_are_named_by_their_stems_on_the_page_and_in_the_metrics(classifier, tmp_path, page):
    other = another_version(classifier)
    classifier.save(tmp_path / "topic.textcnn")
    other.save(tmp_path / "urgency.textcnn")
    with running(tmp_path, "serve", "topic.textcnn", "urgency.textcnn") as server:
        families = list(text_string_to_metric_families(httpx.get(f"{server.url}/metrics").text))
        page.goto(server.url)
        page.click("#names >> text=urgency")
        page.wait_for_selector("#names b:text('urgency')")
        page.fill("textarea", "快递")
        page.wait_for_selector(f"#version:has-text('{other.version}')")
    (info,) = (family for family in families if family.name == "textcnn_model_info")
    assert [tuple(sample.labels.values()) for sample in info.samples] == [
        ("topic", classifier.version),
        ("urgency", other.version),
    ]


@pytest.mark.parametrize(
    ("registries", "name", "message"),
    [
        (["a/registry", "b/registry"], None, "topic=b/registry"),
        (["主题", "b"], None, "topic=主题"),
        (["a", "b"], "c", "--name is for one model"),
    ],
)
def test_names_that_cannot_be_told_are_asked_for(registries, name, message):
    with pytest.raises(SettingsError, match=message):
        named_models((), registries, name)


def test_a_name_keeps_its_log_as_others_come_and_go(tmp_path):
    def folders(*names):
        return [claim_folder(tmp_path, name, is_alone=len(names) == 1) for name in names]

    assert folders("topic") == [tmp_path]
    assert folders("urgency") == [tmp_path / "urgency"]
    assert folders("topic", "urgency") == [tmp_path, tmp_path / "urgency"]
