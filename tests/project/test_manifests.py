"""What a schema cannot check: that the manifests agree with the code."""

import json
import re
import subprocess

import pytest
import typer
import yaml
from kserve import ModelRepository
from kserve.protocol.dataplane import DataPlane

import textcnn
from scripts.write_manifests import manifest_files
from tests.support import ROOT, need
from textcnn_cli.app import app
from textcnn_serving.core import Core
from textcnn_serving.kserve_runtime.rest import create_app
from textcnn_serving.kubernetes.definition import MODE
from textcnn_serving.options import ServerOptions
from textcnn_serving.served import Served
from textcnn_serving.storage import PVC_ROOT
from textcnn_serving.torchserve.archive import ready_path

CLAIM = "textcnn"
COLLECTOR = "http://textcnn-collector:8090"
RUNTIMES = {"kserve": "textcnn-kserve", "torchserve": "textcnn-torchserve"}
OBJECTS = [
    own
    for path in sorted(ROOT.glob("*/manifests/**/*.yaml"))
    for own in yaml.safe_load_all(path.read_bytes())
]
PODS = {
    own["metadata"]["name"]: own["spec"].get("template", own)["spec"]
    for own in OBJECTS
    if own["kind"] in ("ServingRuntime", "Deployment")
    and own["metadata"]["name"] != "textcnn-toolbox"
}


def of_kind(kind):
    return [own for own in OBJECTS if own["kind"] == kind]


def parsed(pod):
    name, *arguments = pod["containers"][0]["args"]
    return typer.main.get_command(app).commands[name].make_context(name, arguments).params


@pytest.mark.parametrize("name", PODS)
def test_a_pod_listens_where_it_is_probed_and_is_locked_down(name):
    (container,) = PODS[name]["containers"]
    options = parsed(PODS[name])
    probed = {own["httpGet"]["port"] for key, own in container.items() if key.endswith("Probe")}
    assert probed == {container["ports"][0]["containerPort"]} == {options["port"]}
    assert options["host"] == "0.0.0.0"
    security = PODS[name].get("securityContext", {}) | container["securityContext"]
    assert (security["runAsNonRoot"], security["readOnlyRootFilesystem"]) == (True, True)
    assert "/tmp" in [mount["mountPath"] for mount in container["volumeMounts"]]
    target, version = container["image"].removeprefix("textcnn-").split(":")
    assert version == textcnn.__version__
    assert re.search(
        rf" AS {target}\n[^#]*?USER {security['runAsUser']}", (ROOT / "Dockerfile").read_text()
    )


def test_probe_paths_are_the_servers_own(classifier):
    def path(runtime, probe):
        return PODS[RUNTIMES[runtime]]["containers"][0][probe]["httpGet"]["path"]

    routes = {
        route.path
        for route in create_app(
            {"m": Served(Core(classifier, "m"))}, DataPlane(ModelRepository()), ServerOptions()
        ).routes
    }
    for probe in ("startupProbe", "readinessProbe"):
        assert path("kserve", probe).replace("{{.Name}}", "{model_name}") in routes
        assert path("torchserve", probe) == ready_path("{{.Name}}")
    assert path("kserve", "livenessProbe") in routes
    assert [parsed(PODS[name])["runtime"] for name in RUNTIMES.values()] == list(RUNTIMES)


def test_services_name_our_runtimes_volume_and_collector():
    formats = {
        own["metadata"]["name"]: own["spec"]["supportedModelFormats"][0]["name"]
        for own in of_kind("ServingRuntime")
    }
    predictors = [
        (own["metadata"].get("annotations"), own["spec"]["predictor"])
        for own in of_kind("InferenceService")
    ]
    models = [own["model"] for _, own in predictors if "model" in own]
    assert (
        {own["runtime"]: own["modelFormat"]["name"] for own in models}
        == formats
        == {x: x for x in RUNTIMES.values()}
    )
    assert all(own["storageUri"].startswith(f"pvc://{CLAIM}/") for own in models)
    assert [notes[MODE] for notes, own in predictors if "canaryTrafficPercent" in own] == [
        "Knative"
    ]
    collector = parsed(PODS["textcnn-collector"])
    loggers = [own["logger"]["url"] for _, own in predictors if "model" in own]
    assert {*loggers, COLLECTOR} == {f"http://textcnn-collector:{collector['port']}"}
    assert (
        str(collector["log"])
        == f"{PVC_ROOT}/{of_kind('PersistentVolumeClaim')[0]['metadata']['name']}/traffic"
    )


def test_the_committed_manifests_are_current():
    assert [x for x, content in manifest_files().items() if (ROOT / x).read_text() != content] == []


def test_every_image_is_of_this_version():
    images = re.findall(r'"image": "([^"]+)"', json.dumps(OBJECTS))
    assert {image.partition(":")[2] for image in images} == {textcnn.__version__}


def test_the_workflows_pass_actionlint():
    subprocess.run([need("actionlint"), *ROOT.glob(".github/workflows/*.yml")], check=True)
