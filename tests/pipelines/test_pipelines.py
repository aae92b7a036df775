import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from tests.support import ROOT, another_version, planted
from textcnn.data.output.new_table import write_table
from textcnn.errors import TextCNNError
from textcnn.settings import Settings, settings_from_json
from textcnn_serving import rollout
from textcnn_serving.options import find_model
from textcnn_serving.registry import Registry


def documents(path):
    return list(yaml.safe_load_all(path.read_bytes()))


def test_the_committed_yaml_is_current(cli, tmp_path):
    assert len(cli("pipeline", "compile", "-o", ".", "--json").json["files"]) == 3
    for path in tmp_path.iterdir():
        assert documents(path) == documents(ROOT / "pipelines/compiled" / path.name), (
            "run: make compile"
        )


def test_steps_run_in_our_image_without_pip_and_train_asks_for_its_gpu_as_text(cli, tmp_path):
    cli("pipeline", "compile", "-o", ".", "--image", "r/cpu:1", "--train-image", "r/cuda:1")
    pipeline, platform = documents(tmp_path / "training.yaml")
    containers = {
        name: own["container"] for name, own in pipeline["deploymentSpec"]["executors"].items()
    }
    train = containers.pop("exec-train")
    assert (train["image"], {own["image"] for own in containers.values()}) == (
        "r/cuda:1",
        {"r/cpu:1"},
    )
    assert "pip install" not in json.dumps(pipeline)
    accelerator, parameters = (
        train["resources"]["accelerator"],
        pipeline["root"]["inputDefinitions"]["parameters"],
    )
    assert accelerator["resourceCount"] == "{{$.inputs.parameters['pipelinechannel--gpu_count']}}"
    assert "gpu_type" in accelerator["resourceType"]
    assert (parameters["gpu_count"]["parameterType"], parameters["runtime"]["defaultValue"]) == (
        "STRING",
        "torchserve",
    )
    tasks = pipeline["root"]["dag"]["tasks"]
    assert tasks["train"]["inputs"]["parameters"]["pipelinechannel--gpu_count"] == {
        "componentInputParameter": "gpu_count"
    }
    assert platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]["exec-train"][
        "tolerations"
    ]
    assert [tasks[name]["cachingOptions"] for name in ("fetch", "compare")] == [{}, {}]


def test_batch_scoring_in_shards_equals_predict(cli, model_path, tmp_path):
    write_table(
        tmp_path / "in.xlsx",
        ["id", "text"],
        ((f"{n:03}", t) for n, t in enumerate(planted(250, 5, 0.3).texts)),
    )
    flags = "--data", "in.xlsx", "--model", model_path, "--shard-rows", 100, "--json"
    assert cli("pipeline", "run", "batch", *flags, "-o", "sharded.csv").json["rows"] == 250
    cli("predict", model_path, "--file", "in.xlsx", "-o", "direct.csv")
    assert (tmp_path / "sharded.csv").read_bytes() == (tmp_path / "direct.csv").read_bytes()


def test_monitoring_tests_traffic_against_the_current_model(cli, model_path, tmp_path):
    Registry("registry").publish(model_path, None)
    (tmp_path / "traffic.txt").write_text(
        "\n".join(f"<p>{t}</p>" for t in planted(200, 5).texts), "utf-8"
    )
    assert "Fix the caller" in cli("pipeline", "run", "monitoring", "--data", "traffic.txt").out
    assert len(list(tmp_path.glob("drift-workspace/*/snapshots/*.json"))) == 1


def test_a_failed_step_gives_its_own_message(cli):
    assert cli("pipeline", "run", "--data", "absent.csv").refused(
        "nothing at absent.csv", "training.log"
    )


def test_submitting_sends_the_pipeline_its_parameters_and_its_schedule(cli):
    posted = {}

    class Api(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"experiment_id": "e", "run_id": "r", "recurring_run_id": "j"}')

        def do_POST(self):
            posted[self.path.rpartition("/")[2]] = json.loads(
                self.rfile.read(int(self.headers["content-length"]))
            )
            self.do_GET()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Api) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cluster = "--host", f"http://127.0.0.1:{server.server_port}", "--image", "r/cpu:1", "--json"
        assert cli("pipeline", "run", *cluster, "--data", "pvc://rows/a.csv", "--gpus", 2).json == {
            "run_id": "r"
        }
        assert cli("pipeline", "run", "monitoring", *cluster, "--schedule", "0 3 * * *").json == {
            "recurring_run_id": "j"
        }
        assert cli("pipeline", "run", *cluster, "--data", "mine.csv").refused(
            "cannot read mine.csv"
        )
        server.shutdown()
    given = posted["runs"]["runtime_config"]["parameters"]
    assert (given["gpu_count"], given["deploy_model"], settings_from_json(given["settings"])) == (
        "2",
        True,
        Settings(),
    )
    assert "/mnt/pvc/rows" in json.dumps(posted["runs"])
    assert posted["recurringruns"]["trigger"]["cron_schedule"]["cron"] == "0 0 3 * * *"


@pytest.mark.parametrize("scheme", ["", "memory://"], ids=["folder", "object store"])
def test_a_registry_keeps_its_versions_and_guards_its_pointer(
    classifier, model_path, tmp_path, scheme
):
    registry = Registry(f"{scheme}{tmp_path}/registry")
    another_version(classifier).save(other := tmp_path / "other")
    first = registry.publish(model_path, None)
    with pytest.raises(TextCNNError, match="changed after the comparison"):
        registry.publish(other, None)
    second = registry.publish(other, first)
    assert [registry.fetch(own, tmp_path / "copy").version for own in (None, first)] == [
        second,
        first,
    ]
    with pytest.raises(TextCNNError, match="The runtime is"):
        rollout.deploy(registry, first, second, rollout.Rollout(runtime="other"))
    assert registry.current() == second
    assert (
        scheme or find_model(tmp_path / "registry", "*.textcnn").read_bytes() == other.read_bytes()
    )
