"""A project as version 0.2.0 left it opens whole."""

import json
import shutil

import pytest

from tests.support import ROOT, holds
from textcnn.settings import load_settings
from textcnn_monitoring.history import History

RELEASED = ROOT / "tests/fixtures/released-0.2.0"
CURRENT = "f3401ab4b5cd1cfa"


@pytest.fixture
def project(cli, tmp_path, monkeypatch):
    shutil.unpack_archive(RELEASED / "project.tar.xz", tmp_path)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def test_the_model_keeps_what_info_says(cli, project):
    recorded = json.loads((project / "info.json").read_bytes())
    assert holds(cli("info", "live.textcnn", "--json").json, recorded)


def test_the_registry_keeps_its_versions_and_moves(cli, project):
    recorded = json.loads((project / "listing.json").read_bytes())
    listing = cli("registry", "list", "--json").json
    assert (listing["current"], listing["moves"]) == (CURRENT, recorded["moves"])
    for key in ("version", "published", "targets", "scores", "verdict"):
        assert [x[key] for x in listing["versions"]] == [x[key] for x in recorded["versions"]]
    revisions = {(x["code_revision"], x["textcnn_revision"]) for x in listing["versions"]}
    assert revisions == {(None, "dd00f4f")}
    assert cli("registry", "rollback", "--json").json["current"] == "f1ad6362f5f8b054"


def test_the_workspace_keeps_its_windows_through_another_run(cli, project):
    def windows():
        entries = History.of(project / "drift-workspace", "textcnn").windows
        return [(entry.drift, entry.rows) for entry in entries]

    assert windows() == [(False, 110), (True, 110)]
    assert cli("drift", "registry", "traffic", "--by", "day").status == 0
    assert windows() == [(False, 110), (True, 110)]


def test_the_review_workbook_merges(cli, project):
    merged = cli("merge", "data/rows.csv", "review.xlsx", "-o", "out.csv", "--json").json
    assert (merged["answered"], merged["added"]) == (7, 7)


def test_the_params_file_loads_with_the_values_that_it_states():
    settings = load_settings(RELEASED / "params.yaml")
    assert settings.data.path == "data/rows.csv"
    assert (settings.train.batch_size, settings.train.learning_rate) == (64, 0.003)
    assert load_settings(RELEASED / "params.yaml", ["train.preset=classic"]).train.filters == 128


def test_a_clone_of_the_project_stops_until_what_it_inherits_is_in_git(cli, project):
    shutil.move("registry", "elsewhere")
    assert cli("stage", "inputs").refused("inherited targets or rules", "inherited.json")
    shutil.move("elsewhere", "registry")
    assert "Commit it" in cli("stage", "inputs").err
    noted = (project / "data/inputs/targets.json").read_bytes()
    shutil.rmtree("registry")
    assert cli("stage", "inputs").status == 0
    assert (project / "data/inputs/targets.json").read_bytes() == noted


@pytest.mark.parametrize("rules", [None, "rules.csv"])
def test_a_project_that_inherited_nothing_needs_no_registry(cli, project, rules):
    shutil.rmtree("registry")
    (project / "dvc.lock").unlink()
    (project / "params.yaml").write_text(json.dumps({"export": {"rules": rules}}))
    cli("stage", "inputs")
    noted = {"path": "data/inputs/targets.json"}
    noted["size"] = (project / noted["path"]).stat().st_size
    (project / "dvc.lock").write_text(json.dumps({"stages": {"inputs": {"outs": [noted]}}}))
    assert cli("stage", "inputs").status == 0


def test_windows_of_files_and_of_other_calendars_are_kept_as_checks(cli, project):
    (folder,) = project.glob("drift-workspace/*/windows")
    daily = json.loads(min(folder.iterdir()).read_bytes())
    for name, period in (("weekly", "week"), ("whole", None)):
        other = daily | {"id": name, "calendar": {"period": period, "zone_name": "UTC"}}
        (folder / f"{name}.json").write_text(json.dumps(other))
    for _ in range(2):
        history = History.of(project / "drift-workspace", "textcnn")
        assert (len(history.windows), {x[0].id for x in history.file_tests}) == (
            2,
            {"weekly", "whole"},
        )
        cli("drift", "registry", "traffic")
