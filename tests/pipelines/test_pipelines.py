import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
import yaml

from tests.support import ROOT, another_version, planted
from textcnn.data.output.new_table import write_table
from textcnn.settings import Settings, load_settings, settings_from_json
from textcnn_components.run_inputs import gather
from textcnn_components.sources import Origin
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
        "",
    )
    tasks = pipeline["root"]["dag"]["tasks"]
    assert tasks["train"]["inputs"]["parameters"]["pipelinechannel--gpu_count"] == {
        "componentInputParameter": "gpu_count"
    }
    assert platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]["exec-train"][
        "tolerations"
    ]
    assert [tasks[name]["cachingOptions"] for name in ("survey", "compare")] == [{}, {}]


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


def test_monitoring_tests_traffic_against_the_current_model(cli, classifier, tmp_path):
    Registry("registry").publish(classifier, None)
    (tmp_path / "traffic.txt").write_text(
        "\n".join(f"<p>{t}</p>" for t in planted(200, 5).texts), "utf-8"
    )
    assert "Fix the caller" in cli("pipeline", "run", "monitoring", "--data", "traffic.txt").out
    assert len(list(tmp_path.glob("drift-workspace/*/snapshots/*.json"))) == 1


def test_a_failed_step_gives_its_own_message(cli):
    assert cli("pipeline", "run", "--data", "absent.csv").refused(
        "nothing at absent.csv", "training.log"
    )


@pytest.fixture
def api():
    """A stand-in for KFP's API, which keeps what is posted to it."""
    stand_in = SimpleNamespace(
        posted={}, reply={"experiment_id": "e", "run_id": "r", "recurring_run_id": "j"}
    )

    class Api(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(stand_in.reply).encode())

        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            stand_in.posted[self.path.rpartition("/")[2]] = json.loads(body)
            self.do_GET()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Api) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stand_in.flags = (
            "--host",
            f"http://127.0.0.1:{server.server_port}",
            "--image",
            "r/cpu:1",
            "--json",
        )
        yield stand_in
        server.shutdown()


def test_submitting_sends_the_pipeline_its_parameters_and_its_schedule(cli, api):
    run, posted = ("pipeline", "run", *api.flags), api.posted
    assert cli(*run, "--data", "pvc://rows/a.csv", "--gpus", 2).json == {"run_id": "r"}
    assert cli(*run, "monitoring", "--schedule", "0 3 * * *").json == {"recurring_run_id": "j"}
    assert cli(*run, "--data", "mine.csv").refused("cannot read mine.csv")
    given = posted["runs"]["runtime_config"]["parameters"]
    assert (given["gpu_count"], given["deploy_model"], settings_from_json(given["settings"])) == (
        "2",
        True,
        Settings(),
    )
    assert "/mnt/pvc/rows" in json.dumps(posted["runs"])
    assert posted["recurringruns"]["trigger"]["cron_schedule"]["cron"] == "0 0 3 * * *"


def test_standalone_kfp_refuses_a_namespace_that_it_would_not_run_in(cli, api):
    flags = "pipeline", "run", *api.flags, "--data", "s3://rows/a.csv", "--namespace", "ml"
    assert cli(*flags).refused("standalone", "--namespace")
    api.reply["multi_user"] = True
    assert cli(*flags).json == {"run_id": "r"}
    assert api.posted["experiments"]["namespace"] == "ml"
    assert api.posted["runs"]["runtime_config"]["parameters"]["namespace"] == ""


def test_files_that_settings_name_must_be_within_a_pods_reach(cli, api):
    def submit(setting):
        return cli("pipeline", "run", *api.flags, "--data", "s3://rows/a.csv", "--set", setting)

    assert submit("train.start_from=old.textcnn").refused("cannot read old.textcnn")
    assert submit("train.pretrained=org/a-hub-model").status == 0
    assert submit("train.pretrained=pvc://vectors/zh.txt").status == 0
    assert "/mnt/pvc/vectors" in json.dumps(api.posted["runs"])


def test_training_is_cached_on_values_and_the_secret_leaves_kfps_variables_alone(cli, tmp_path):
    cli("pipeline", "compile", "-o", ".", "--s3-secret", "aws")
    pipeline, platform = documents(tmp_path / "training.yaml")
    tasks = pipeline["root"]["dag"]["tasks"]
    cached = {
        name for name, task in tasks.items() if task.get("cachingOptions", {}).get("enableCache")
    }
    assert cached == {"fetch", "preprocess", "train", "export", "evaluate"}
    for name in cached:  # An artifact of an uncached step would be new in every run.
        artifacts = tasks[name]["inputs"].get("artifacts", {}).values()
        assert {given["taskOutputArtifact"]["producerTask"] for given in artifacts} <= cached
    assert (
        tasks["fetch"]["inputs"]["parameters"]["fingerprint"]["taskOutputParameter"]["producerTask"]
        == "survey"
    )
    variables = re.findall(r'"envVar": "(\w+)"', json.dumps(platform))
    assert {name.partition("AWS_")[0] for name in variables} == {"TEXTCNN_"}


def test_the_fingerprint_follows_what_training_reads_and_nothing_else(tmp_path, classifier):
    def fingerprint(rows, note, parent):
        write_table(
            tmp_path / "rows.csv",
            ["text", "label", "note"],
            ((*x, note) for x in zip(rows.texts, rows.labels, strict=True)),
        )
        parent.save(tmp_path / "old.textcnn")
        settings = load_settings(train={"start_from": str(tmp_path / "old.textcnn")})
        return gather(str(tmp_path / "rows.csv"), Origin(), settings, tmp_path / uuid.uuid4().hex)[
            0
        ]

    first = fingerprint(planted(50), "a", classifier)
    assert fingerprint(planted(50), "b", classifier) == first
    assert fingerprint(planted(51), "a", classifier) != first
    assert fingerprint(planted(50), "a", another_version(classifier)) != first
