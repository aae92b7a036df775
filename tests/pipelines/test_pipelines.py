import json
import re
import uuid

import yaml

from tests.support import ROOT, another_version, give_labels, planted, write_log
from textcnn.data.origins import LabelOrigin
from textcnn.data.output.new_table import write_table
from textcnn.data.stored import load_rows
from textcnn.settings import Settings, load_settings
from textcnn.traffic.matching import TrueLabel
from textcnn_components.run_inputs import FeedbackSoFar, gather
from textcnn_components.sources import Origin
from textcnn_pipelines.cluster import STEPS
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
    accelerator = train["resources"]["accelerator"]
    parameters = pipeline["root"]["inputDefinitions"]["parameters"]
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
    assert {name.partition("AWS_")[0] for name in variables} == {"TEXTCNN_", "TEXTCNN_API_KEY"}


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


def test_each_step_has_its_resources_and_only_a_rollout_is_never_repeated(cli, tmp_path):
    flags = "--name", "topic", "--memory", "3Gi", "--memory", "train=16Gi", "--cpu", "export=500m"
    cli("pipeline", "compile", "-o", ".", *flags, "--pull-secret", "pull")
    steps = set()
    for path in tmp_path.iterdir():
        pipeline, platform = documents(path)
        assert not re.search(r"pvc(://|/)textcnn|textcnn-collector", path.read_text())
        for name, executor in pipeline["deploymentSpec"]["executors"].items():
            steps.add(step := name.removeprefix("exec-"))
            asked = executor["container"]["resources"]
            assert asked["resourceMemoryRequest"] == ("16Gi" if step == "train" else "3Gi")
            assert asked["resourceCpuRequest"] == {"train": "2", "export": "500m"}.get(step, "1")
            pod = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"][name]
            assert pod["securityContext"]["runAsNonRoot"]
            assert pod["imagePullSecret"][0]["secretName"] == "pull"
            assert pod["podMetadata"]["labels"] == {"textcnn/client-of": "topic"}
        for graph in (pipeline["root"], *pipeline["components"].values()):
            for name, task in graph.get("dag", {}).get("tasks", {}).items():
                assert ("retryPolicy" in task) == (name in STEPS and name != "deploy")
    assert steps == set(STEPS)
    assert cli("pipeline", "compile", "--memory", "trian=4Gi").refused("The steps are")


def test_training_learns_the_feedback_that_had_come_when_the_run_began(tmp_path, classifier):
    data = planted(50)
    new = planted(3, 9)
    data.save(tmp_path / "rows.jsonl")
    write_log(tmp_path / "log", classifier, [data.texts[0], *new.texts])
    give_labels(
        tmp_path / "log",
        [
            TrueLabel(("直播",), text=data.texts[0], picked_for="correction"),
            TrueLabel(("直播",), text=new.texts[0]),
        ],
    )
    so_far = FeedbackSoFar.in_log(str(tmp_path / "log"))

    def gathered(feedback):
        folder = tmp_path / uuid.uuid4().hex
        fingerprint, _ = gather(
            str(tmp_path / "rows.jsonl"), Origin(), Settings(), folder, feedback
        )
        return fingerprint, load_rows(folder / "rows.jsonl")

    first, rows = gathered(so_far)
    assert (len(rows), rows.labels[0], rows.labels[-1]) == (51, "直播", "直播")
    assert rows.origins[[0, -1]].tolist() == [LabelOrigin.PICKED, LabelOrigin.RANDOM]
    give_labels(tmp_path / "log", [TrueLabel(("物流",), text=new.texts[1])])
    assert gathered(so_far)[0] == first
    assert len(gathered(FeedbackSoFar.in_log(str(tmp_path / "log")))[1]) == 52
