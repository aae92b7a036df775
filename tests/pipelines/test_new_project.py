import os
import shutil
import subprocess

import pytest
import yaml

import textcnn
from tests.support import FEEDBACK, QUICK, fit, need, planted, shell, stages_run, with_targets
from textcnn.base.progress import ignore
from textcnn.data.dataset import read_dataset
from textcnn.data.output.new_table import write_table
from textcnn.inference.classifier import Classifier
from textcnn.labels.rules import Rule
from textcnn.settings import load_settings
from textcnn_pipelines.inherited import settle_inheritance
from textcnn_serving.registry import Registry


@pytest.fixture(autouse=True)
def git_knows_nobody(monkeypatch, tmp_path):
    (config := tmp_path / "gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_CONFIG_SYSTEM", os.devnull)


def change(project, section, **values):
    params = yaml.safe_load((project / "params.yaml").read_bytes())
    params[section] |= values
    (project / "params.yaml").write_text(yaml.safe_dump(params))


def test_a_project_reruns_what_a_named_file_or_the_registry_affects(cli, tmp_path, classifier):
    rows = planted(800)
    names = ["物流", "质量", "退款", "投诉"]
    cells = (
        (text, "x", names.index(label)) for text, label in zip(rows.texts, rows.labels, strict=True)
    )
    write_table(tmp_path / "九月 工单.xlsx", ["no", "yes: #1", "y"], cells)
    (tmp_path / "names.txt").write_text("\n".join(names), "utf-8")
    reading = "--text", "no", "--label", "y", "--label-names", "names.txt"
    assert cli("init", "my project", "--data", "九月 工单.xlsx", *reading).status == 0
    project = tmp_path / "my project"
    assert shell(project, "git status --short") == ""
    assert "xlsx\n" not in shell(project, "git -c core.quotePath=off ls-files").replace('"', "")
    assert load_settings(project / "params.yaml").data.text == "no"

    fit(planted(300, 1)).save(project / "old.textcnn")
    change(project, "train", **QUICK, start_from="old.textcnn")
    printed = shell(project, "dvc repro")
    assert "reports/test/report.html" in printed
    assert (
        textcnn.Classifier.load(project / "models/model.textcnn").predict(["快递"])[0].label
        == "物流"
    )
    assert stages_run(shell(project, "dvc repro")) == ["inputs"]

    fit(planted(300, 2)).save(project / "old.textcnn")
    assert stages_run(shell(project, "dvc repro train")) == ["inputs", "train"]
    Registry(str(project / "registry")).publish(with_targets(classifier, precision=0.8), None)
    assert stages_run(shell(project, "dvc repro export")) == ["inputs", "export"]
    assert cli("info", project / "models/model.textcnn", "--json").json["targets"] == {
        "precision": 0.8
    }
    (project / "data/names.txt").write_text("\n".join(reversed(names)), "utf-8")
    assert stages_run(shell(project, "dvc repro prepare")) == ["inputs", "prepare"]


def test_the_installed_version_is_a_dependency(cli, tmp_path, monkeypatch):
    cli("init", ".", "--data", FEEDBACK)
    stages = yaml.safe_load((tmp_path / "dvc.yaml").read_bytes())["stages"]
    assert all(
        "data/inputs/code.json" in stage["deps"]
        for name, stage in stages.items()
        if name != "inputs"
    )
    noted = []
    for version in ("1.0", "1.1"):
        monkeypatch.setattr(textcnn, "__version__", version)
        cli("stage", "inputs")
        noted.append((tmp_path / "data/inputs/code.json").read_bytes())
    assert noted[0] != noted[1]
    subprocess.run([need("actionlint"), tmp_path / ".github/workflows/metrics.yml"], check=True)


@pytest.mark.parametrize(("flags", "rows"), [(["--no-header"], 291), (["--header-row", 1], 290)])
def test_every_kind_of_option_goes_into_the_params(cli, tmp_path, flags, rows):
    given = "--encoding", "utf-8", "--container", "csv", "--text", 1, "--label", 2, *flags
    assert cli("init", ".", "--data", FEEDBACK, *given).status == 0
    data = load_settings(tmp_path / "params.yaml").data
    assert len(read_dataset(data.source(FEEDBACK))) == rows


def test_bad_data_or_a_folder_in_use_leaves_everything_as_it_was(cli, tmp_path):
    (tmp_path / "bad.csv").write_text("a,b,c\n1,2,3\n")
    assert cli("init", "new", "--data", "bad.csv").refused("--text")
    (tmp_path / "README.md").write_text("mine")
    assert cli("init", ".", "--data", FEEDBACK).refused("already has README.md")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["README.md", "bad.csv", "gitconfig"]


def test_a_clone_without_the_registry_trains_the_same_model(cli, tmp_path, classifier):
    planted(800, noise=0.1).save(tmp_path / "rows.jsonl")
    cli("init", "ours", "--data", "rows.jsonl")
    change(ours := tmp_path / "ours", "train", **QUICK)
    live = with_targets(classifier, precision=0.9)
    live = Classifier(
        live.file.with_policy(live.sections.policy, (Rule("起火", False, None, True),))
    )
    Registry(str(ours / "registry")).publish(live, None)
    shell(ours, "dvc repro export && git commit -qam trained && git clone -q . ../theirs")
    shutil.copy(ours / "data/rows.jsonl", tmp_path / "theirs/data")
    shell(theirs := tmp_path / "theirs", "dvc repro export")
    models = [textcnn.Classifier.load(x / "models/model.textcnn") for x in (ours, theirs)]
    assert models[0].version == models[1].version
    assert (models[1].sections.policy.targets.precision, models[1].sections.rules) == (
        0.9,
        live.sections.rules,
    )


def test_only_the_registry_that_gave_a_target_can_take_it_away(cli, classifier):
    def inherited(registry):
        return settle_inheritance(load_settings(gate={"registry": registry}), ignore).targets

    strict = with_targets(classifier, precision=0.9)
    Registry("ours").publish(strict, None)
    Registry("theirs").publish(classifier, None)
    assert [inherited(x).precision for x in ("ours", "none", "theirs")] == [0.9] * 3
    Registry("ours").publish(classifier, strict.version)
    assert [inherited(x).precision for x in ("ours", "none")] == [None] * 2


def test_a_second_model_shares_the_repository_and_nothing_else(cli, tmp_path, monkeypatch):
    assert cli("init", "project", "--data", FEEDBACK).status == 0
    assert cli("init", "project", "--data", FEEDBACK).refused("second model", "--name")
    assert cli("init", "project", "--data", FEEDBACK, "--name", "mood").status == 0
    monkeypatch.chdir(project := tmp_path / "project")
    planted(300).save(tmp_path / "urgent.jsonl")
    assert cli("init", "urgency", "--data", "../urgent.jsonl").status == 0
    assert cli("init", "other", "--data", FEEDBACK, "--name", "mood").refused("called 'mood'")
    assert shell(project, "git status --short") == ""
    assert [x.parent.name for x in project.rglob(".git")] == ["project"]
    assert load_settings(project / "urgency/params.yaml").deploy.name == "urgency"
    change(project / "urgency", "train", **QUICK)
    shell(project / "urgency", "dvc repro && textcnn registry publish models/model.textcnn")
    assert Registry("urgency/registry").load().predict(["快递"])[0].label == "物流"
    assert not any((project / name).exists() for name in ("registry", "models", "dvc.lock"))
