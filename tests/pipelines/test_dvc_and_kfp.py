"""A copy of the project under real DVC, and the same data through KFP's local runner."""

import json
import random
import re
import shutil

import numpy as np
import pytest
import yaml

from tests.support import QUICK, ROOT, planted, shell, stages_run, with_targets
from textcnn import Classifier
from textcnn.data.dataset import Dataset
from textcnn.settings import DataSettings
from textcnn.workflows.template import project_files
from textcnn_serving.registry import Registry


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    for name in ("dvc.yaml", ".dvcignore", ".gitignore", ".dvc/config", ".dvc/.gitignore"):
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    params = yaml.safe_load((ROOT / "params.yaml").read_bytes())
    params["train"] |= QUICK
    (folder / "params.yaml").write_text(yaml.safe_dump(params))
    planted(1_000, noise=0.03).save(folder / "data/rows.jsonl")
    remote = tmp_path_factory.mktemp("remote")
    shell(folder, f"git init -q && dvc remote add -d store {remote} && dvc add data/rows.jsonl")
    shell(folder, "git add -A && git commit -qm project")
    printed = shell(folder, "textcnn stage use data/rows.jsonl && dvc repro")
    assert stages_run(printed) == [
        "data",
        "inputs",
        "prepare",
        "train",
        "export",
        "evaluate",
        "drift",
    ]
    shell(folder, "git add -A && git commit -qm first && dvc push")
    return folder


def test_metrics_plots_and_the_summary(project):
    assert "baseline.macro_f1" in shell(project, "dvc metrics show")
    shell(project, "dvc plots show")
    plots = (project / "dvc_plots/index.html").read_text("utf-8")
    assert [word in plots for word in ("validation_loss", "Confusion matrix")] == [True, True]
    assert json.loads((project / "reports/drift/verdict.json").read_bytes())["drift"] is False
    summary = shell(project, "textcnn stage summary")
    assert [word in summary for word in ("linear baseline", "= logit", "try next")] == [True] * 3
    assert "100.0% are automated" in summary
    assert shell(project, "git status --short") == ""


def test_a_parameter_reruns_only_what_it_affects(project):
    printed = shell(project, "dvc exp run --temp -S export.precision=0.9 evaluate")
    assert stages_run(printed) == ["inputs", "export", "evaluate"]
    assert re.search(r"accuracy [\d.]+%, macro-F1 [\d.]+%\.\s+9[\d.]+% are automated", printed)


def test_kfp_gives_dvcs_weights_and_metrics_from_the_pushed_data(cli, project, tmp_path):
    revision = shell(project, "git rev-parse HEAD").strip()
    source = "--repo", f"file://{project}", "--rev", revision, "--params", project / "params.yaml"
    result = cli("pipeline", "run", *source, "--json").json
    ours, theirs = (
        Classifier.load(path) for path in (result["model"], project / "models/model.textcnn")
    )
    assert np.array_equal(
        *(model.engine.logits(planted(200, 5, 0.5).texts) for model in (ours, theirs))
    )
    expected = json.loads((project / "reports/test/metrics.json").read_bytes())
    shared = expected.keys() & result["metrics"].keys()
    assert {name: result["metrics"][name] for name in shared} == {
        name: expected[name] for name in shared
    }
    assert {"macro_f1", "accuracy", "calibration_error"} <= shared
    tracked = yaml.safe_load((project / "data/rows.jsonl.dvc").read_bytes())["outs"][0]["md5"]
    assert [own.file.record.provenance.origin.data_revision for own in (ours, theirs)] == [
        f"git:{revision}",
        f"md5:{tracked}",
    ]
    assert (result["verdict"], Registry("registry").current()) == ("promote", ours.version)
    assert (tmp_path / "registry/versions" / ours.version / "model-store/textcnn.mar").is_file()


def test_a_model_of_shuffled_labels_is_rejected_and_nothing_is_published(
    cli, project, classifier, tmp_path
):
    data = planted(600, 3)
    Dataset.of(data.texts, random.Random(0).sample(data.labels, 600)).save(
        tmp_path / "shuffled.jsonl"
    )
    version = Registry("registry").publish(with_targets(classifier, precision=0.3), None)
    result = cli(
        "pipeline",
        "run",
        "--data",
        "shuffled.jsonl",
        "--params",
        project / "params.yaml",
        "--set",
        "export.keep_targets=false",
        "--json",
    ).json
    assert any("drops it" in reason for reason in result["reasons"])
    assert (result["verdict"], result["published"]) == ("reject", None)
    assert any("Worse than the old model" in reason for reason in result["reasons"])
    assert [path.name for path in (tmp_path / "registry/versions").iterdir()] == [version]


def test_our_own_dvc_files_are_the_templates():
    files = project_files(DataSettings(), demo=True)
    assert [(ROOT / name).read_text("utf-8") for name in ("dvc.yaml", "params.yaml")] == [
        files["dvc.yaml"],
        files["params.yaml"],
    ], "run: make compile"
