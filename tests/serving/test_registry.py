import json
import multiprocessing
import shutil
from pathlib import Path

import httpx
import pytest

from tests.support import (
    ROOT,
    SteadyTraffic,
    another_version,
    eventually,
    fit,
    need,
    planted,
    read_log,
    running,
    shell,
    with_targets,
)
from textcnn.data.dataset import Dataset
from textcnn.errors import RegistryError
from textcnn_serving import storage
from textcnn_serving.following import Follower
from textcnn_serving.registry import Registry


@pytest.fixture(params=["folder", "s3"])
def registry(request, tmp_path):
    home = request.getfixturevalue("bucket") if request.param == "s3" else tmp_path
    return Registry(f"{home}/registry")


@pytest.fixture(scope="module")
def weak():
    return fit(planted(40, 12, 0.1))


def damage(registry, version):
    storage.write(uri := f"{registry.version_uri(version)}/model.textcnn", storage.read(uri)[:-9])


def test_rollbacks_go_further_back_and_every_move_is_recorded(cli, registry, classifier):
    def run(*arguments):
        return cli("registry", *arguments, "--registry", registry.uri, "--json")

    a, b, c, d = (another_version(classifier, number) for number in range(4))
    for model in (a, b, c):
        model.save("m")
        assert run("publish", "m").json.items() >= {"published": True, "checked": False}.items()
    assert run("rollback").json["current"] == b.version
    registry.publish(d, b.version)
    assert [run("rollback").json["current"] for _ in range(2)] == [b.version, a.version]
    assert run("rollback").refused("no version before")
    assert run("rollback", "../" + a.version).refused("has no version")
    assert run("rollback", c.version).json["current"] == c.version
    listed = run("list").json
    assert [x["version"] for x in listed["versions"]] == [x.version for x in (a, b, c, d)]
    assert [x["current"] for x in listed["versions"]] == [False, False, True, False]
    assert [x["version"] for x in listed["moves"]] == [x.version for x in (a, b, c, b, d, b, a, c)]
    assert listed["versions"][1]["textcnn_revision"] == "revision 1"
    assert listed["versions"][1]["scores"]["held_out_macro_f1"] > 0.8


def test_with_data_the_gate_decides_and_without_it_the_command_says_so(
    cli, tmp_path, classifier, weak
):
    planted(800, 11, 0.1).save(tmp_path / "test.jsonl")
    weak.save("weak")
    classifier.save("good")
    with_targets(classifier, precision=0.9).save("careful")
    assert "Nothing was checked" in cli("registry", "publish", "weak").out
    assert (
        cli("registry", "publish", "careful", "--data", "test.jsonl", "--json").json["verdict"]
        == "promote"
    )
    refused = cli("registry", "publish", "weak", "--data", "test.jsonl", "--json")
    assert (refused.status, refused.json["published"]) == (3, False)
    assert "drops it" in cli("registry", "publish", "good").out
    listed = cli("registry", "list").out
    assert (listed.count("not checked"), listed.count("promote")) == (2, 1)


def test_a_damaged_version_is_listed_as_such_refused_and_repaired_by_publishing(
    registry, classifier, weak
):
    registry.publish(weak, None)
    registry.publish(classifier, weak.version)
    damage(registry, weak.version)
    assert [bool(release.fault) for release in registry.listing().versions] == [True, False]
    with pytest.raises(Exception, match="damaged"):
        registry.roll_back()
    registry.publish(weak, classifier.version)
    assert registry.load().version == weak.version


def race(uri, barrier, version, results):
    for number in range(32):
        barrier.wait()
        try:
            Registry(f"{uri}{number}").move(version, "0" * 16 if number % 2 else None, "publish")
            results.put((number, version))
        except RegistryError:
            results.put((number, None))


def test_of_two_publishers_against_the_same_rival_exactly_one_wins(registry):
    for number in range(1, 32, 2):
        Registry(f"{registry.uri}{number}").move("0" * 16, None, "publish")
    context = multiprocessing.get_context("spawn")
    barrier = context.Barrier(2)
    results = context.Queue()
    rivals = [
        context.Process(target=race, args=[registry.uri, barrier, x * 16, results]) for x in "ab"
    ]
    for rival in rivals:
        rival.start()
    winners = sorted(pair for pair in (results.get(timeout=60) for _ in range(64)) if pair[1])
    for rival in rivals:
        rival.join()
    assert winners == [
        (number, Registry(f"{registry.uri}{number}").current()) for number in range(32)
    ]


def test_a_released_registry_is_listed_and_rolled_back(cli, tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/released-0.1.0/registry", tmp_path / "registry")
    listed = cli("registry", "list", "--json").json
    assert (listed["current"], len(listed["versions"])) == ("142edc3bbbab32ed", 2)
    assert cli("registry", "rollback", "--json").json["current"] == "2ef5c1f3ffac49dc"
    assert (
        json.loads((tmp_path / "registry/current.json").read_bytes())["version"]
        == "2ef5c1f3ffac49dc"
    )


@pytest.mark.parametrize("runtime", ["kserve", "torchserve"])
def test_a_server_follows_the_pointer_and_keeps_the_old_model_if_the_new_is_damaged(
    tmp_path, classifier, weak, runtime
):
    if runtime == "torchserve":
        need("java")
    (registry := Registry(str(tmp_path / "registry"))).publish(weak, None)
    broken = another_version(classifier)
    models = {x.version: x for x in (weak, classifier)}

    def is_of_one_model(texts, reply):
        return reply["predictions"] == [
            x.as_dict() for x in models[reply["model_version"]].predict(texts)
        ]

    batches = [planted(size, size).texts for size in (1, 3, 200)]
    with (
        running(
            tmp_path, "serve", "--registry", "registry", "--runtime", runtime, "--log", "log"
        ) as server,
        SteadyTraffic(server.url, batches, check=is_of_one_model) as traffic,
    ):
        page = server.url + (
            "/metrics" if runtime == "kserve" else "/predictions/textcnn/1.0/metrics"
        )
        registry.publish(classifier, weak.version)
        assert eventually(lambda: len(traffic.versions) == 2, 10)
        registry.add(broken)
        damage(registry, broken.version)
        registry.move(broken.version, classifier.version, "publish")
        assert eventually(
            lambda: 'textcnn_behind_registry{model="textcnn"} 1' in httpx.get(page).text
        )
        registry.roll_back(weak.version)
        assert eventually(lambda: len(traffic.versions) == 3, 10)
        assert f'version="{weak.version}"' in httpx.get(page).text
    assert (traffic.failures, traffic.versions) == (
        [],
        [weak.version, classifier.version, weak.version],
    )
    assert all(record.model == record.measured_by for record in read_log(tmp_path / "log"))
    assert runtime == "torchserve" or "damaged" in server.log.read_text("utf-8")


def test_serving_takes_a_model_or_a_registry_that_has_one(cli, model_path):
    assert cli("serve").refused("MODEL or --registry")
    assert cli("serve", model_path, "--registry", "registry").refused("MODEL or --registry")
    assert cli("serve", "--registry", "registry").refused("no model yet")


def test_undoing_a_rollback_withdraws_nothing_and_skips_no_version(tmp_path, classifier):
    registry = Registry(str(tmp_path))
    models = [another_version(classifier, n) for n in range(3)]
    for model in models:
        registry.publish(model, registry.current())
    registry.roll_back()
    registry.roll_back(models[2].version)
    assert registry.pointer().withdrawn == ()
    assert registry.roll_back() == (models[2].version, models[1].version)


def test_a_damaged_current_version_says_how_to_repair_it(cli, model_path, classifier):
    Registry("registry").publish(classifier, None)
    damage(Registry("registry"), classifier.version)
    assert cli("drift", "registry", "log").refused("registry rollback", "again from its own file")
    assert "written again" in cli("registry", "publish", model_path).out
    assert Registry("registry").load().version == classifier.version


@pytest.mark.parametrize("checked", [[], ["--data", "test.jsonl"]])
def test_a_version_that_was_rolled_back_comes_back_only_by_force(cli, classifier, weak, checked):
    planted(800, 11, 0.1).save(Path("test.jsonl"))
    weak.save("weak")
    classifier.save("good")
    for line in (["publish", "weak"], ["publish", "good"], ["rollback"]):
        assert cli("registry", *line).status == 0
    assert cli("registry", "publish", "good", *checked).refused("rolled back", "--force")
    assert cli("policy", "good", "--precision", 0.9, "-o", "tuned").status == 0
    assert cli("registry", "publish", "tuned", *checked).refused("only in thresholds", "--force")
    assert Registry("registry").current() == weak.version
    assert cli("registry", "publish", "good", *checked, "--force").status == 0
    assert Registry("registry").current() == classifier.version
    assert cli("registry", "publish", "weak", "--data", "test.jsonl", "--force").status == 3


@pytest.mark.parametrize("kind", ["classes", "fields", "task"])
def test_a_model_for_another_job_replaces_the_live_one_only_by_force(cli, model_path, kind):
    rows = planted(100)
    others = {
        "classes": Dataset.of(
            rows.texts, [x if x in ("投诉", "物流") else f"{x}部" for x in rows.labels]
        ),
        "fields": Dataset.of([f"{x}\x1f{x}" for x in rows.texts], rows.labels, ["title", "body"]),
        "task": Dataset.of(rows.texts, [(x,) for x in rows.labels]),
    }
    fit(others[kind], max_epochs=1).save("other")
    live = cli("registry", "publish", model_path, "--json").json["version"]
    assert cli("registry", "publish", "other").refused("cannot take the place", "--force")
    assert Registry("registry").current() == live
    assert cli("registry", "publish", "other", "--force", "--json").json["published"]


def test_the_registry_shows_the_commit_of_the_users_project(cli, tmp_path, classifier, weak):
    def newest():
        release = cli("registry", "list", "--json").json["versions"][-1]
        return release["code_revision"], release["uncommitted_changes"]

    (tmp_path / "params.yaml").write_text("")
    weak.save("weak")
    classifier.save("good")
    head = shell(
        tmp_path, "git init -q && git add params.yaml && git commit -qm a && git rev-parse HEAD"
    )
    cli("registry", "publish", "weak")
    assert newest() == (head.strip(), False)
    (tmp_path / "params.yaml").write_text("# changed")
    cli("registry", "publish", "good")
    assert newest() == (head.strip(), True)
    assert f"{head[:8]}+" in cli("registry", "list").out


def test_a_registry_that_is_not_there_is_named_as_the_cause(cli, tmp_path, classifier, caplog):
    assert cli("registry", "rollback").refused("no registry at", str(tmp_path))
    (registry := Registry("registry")).publish(classifier, None)
    follower = Follower(registry, classifier.version, switch=pytest.fail)
    shutil.move("registry", "moved")
    follower.look()
    assert "no registry at" in follower.fault
    assert "no registry at" in caplog.text
    shutil.move("moved", "registry")
    follower.look()
    assert follower.fault is None


def test_withdrawing_only_thresholds_leaves_their_model_free_to_return(cli, classifier, weak):
    classifier.save("good")
    weak.save("weak")
    assert cli("policy", "good", "--precision", 0.9, "-o", "tuned").status == 0
    for line in ("publish good", "publish tuned", "rollback", "publish weak", "publish good"):
        assert cli("registry", *line.split()).status == 0, line
