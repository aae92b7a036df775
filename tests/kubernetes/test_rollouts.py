"""Rollouts on real Kubernetes controllers, with no more rights than the shipped Role gives."""

import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from scripts import try_rollouts
from tests.kubernetes.stand_ins import DEPLOYMENTS, PREDICTOR, SERVICES, Cluster
from tests.support import FEEDBACK, ROOT, another_version, command, eventually, planted, write_log
from textcnn.errors import TextCNNError
from textcnn_serving import storage
from textcnn_serving.kubernetes.plan import COLLECTOR, Rollout
from textcnn_serving.kubernetes.progress import failure
from textcnn_serving.kubernetes.rollout import deploy
from textcnn_serving.kubernetes.service import State
from textcnn_serving.registry import Registry


@pytest.fixture
def cluster(control_plane, monkeypatch, tmp_path):
    monkeypatch.setenv("KUBECONFIG", str(control_plane.runner))
    monkeypatch.setattr(storage, "PVC_ROOT", str(tmp_path))
    (tmp_path / "textcnn").mkdir()
    with Cluster(control_plane.admin).running() as running:
        yield running
    control_plane.kubectl("delete", "inferenceservices", "--all")
    control_plane.kubectl("delete", "deployment", PREDICTOR)
    for kind in ("replicasets", "pods"):
        control_plane.kubectl("delete", kind, "--selector=app=isvc.textcnn-predictor")


@pytest.fixture
def models(classifier):
    return [another_version(classifier, number) for number in range(3)]


def stocked(uri, models):
    registry = Registry(uri)
    for model in models:
        registry.add(model)
    return registry, [model.version for model in models]


@pytest.fixture
def published(cluster, models):
    return stocked("pvc://textcnn/registry", models)


def serving(cluster):
    return {core.version for core in cluster.routes}


def test_a_rollout_and_a_rollback_keep_the_runtime_and_what_the_owner_set(cli, cluster, published):
    registry, (first, second, _) = published
    assert deploy(registry, first, None, Rollout(runtime="kserve")).action == "created"
    assert cluster.predictor["logger"] == {"mode": "all", "url": COLLECTOR}
    cluster.custom.patch_namespaced_custom_object(
        *SERVICES, "textcnn", {"spec": {"predictor": {"maxReplicas": 9}}}
    )
    for version in (second, first):
        assert cli("pipeline", "deploy", version, "--registry", registry.uri, "--json").json[
            "current"
        ]
        assert (serving(cluster), registry.current()) == ({version}, version)
    assert (cluster.predictor["model"]["runtime"], cluster.predictor["maxReplicas"]) == (
        "textcnn-kserve",
        9,
    )
    assert [move.action for move in registry.pointer().moves] == ["deploy", "deploy", "rollback"]
    deploy(registry, second, first, Rollout())
    assert (registry.pointer().previous, registry.pointer().withdrawn) == (first, ())


def test_a_failed_rollout_gives_the_previous_version_its_secret_back(cluster, bucket, models):
    registry, (first, second, _) = stocked(f"{bucket}/registry", models)
    deploy(registry, first, None, Rollout(s3_secret="aws"))
    cluster.broken.add(second)
    with pytest.raises(TextCNNError, match="previous version is back"):
        deploy(registry, second, first, Rollout(s3_secret="typo", timeout_seconds=2))
    account = cluster.core.read_namespaced_service_account("textcnn-storage", "default")
    assert [secret.name for secret in account.secrets] == ["aws"]


def test_a_failure_puts_back_the_current_version_and_not_what_a_killed_run_left(cluster, published):
    registry, (first, second, third) = published
    deploy(registry, first, None, Rollout())
    cluster.broken |= {second, third}
    left = {"spec": {"predictor": {"model": {"storageUri": registry.version_uri(second)}}}}
    cluster.custom.patch_namespaced_custom_object(*SERVICES, "textcnn", left)
    with pytest.raises(TextCNNError, match="previous version is back"):
        deploy(registry, third, first, Rollout(timeout_seconds=2))
    assert cluster.predictor["model"]["storageUri"] == registry.version_uri(first)


def test_an_old_failed_load_does_not_fail_the_rollout_that_repairs_it():
    def blocked(revision, copies):
        cause = {"message": "exit 1", "failedModelRevisionName": revision}
        status = {"transitionStatus": "BlockedByFailedLoad", "lastFailureInfo": cause}
        return State({"status": {"modelStatus": status | {"copies": copies}}}, None)

    assert failure(blocked("a", 0), blocked("a", 1), could_be_stale=False) is None
    assert "exit 1" in failure(blocked("a", 0), blocked("b", 1), could_be_stale=True)


def test_a_broken_model_is_not_deployed_though_ready_stays_true_and_the_autoscaler_moves(
    cluster, published
):
    registry, (first, second, _) = published
    deploy(registry, first, None, Rollout())
    good = cluster.predictor
    cluster.broken.add(second)
    with ThreadPoolExecutor(1) as pool:
        attempt = pool.submit(deploy, registry, second, first, Rollout(timeout_seconds=4))
        assert eventually(lambda: second in cluster.predictor["model"]["storageUri"])
        cluster.custom.patch_namespaced_custom_object(
            *DEPLOYMENTS, PREDICTOR, {"spec": {"replicas": 3}}
        )
        assert eventually(lambda: cluster.service()["status"]["conditions"][0]["status"] == "True")
        assert registry.current() == first
        with pytest.raises(
            TextCNNError, match=r"had not all become ready.*previous version is back"
        ):
            attempt.result()
    assert (cluster.predictor, registry.current(), serving(cluster)) == (good, first, {first})


def test_new_pods_that_get_no_traffic_are_no_success(cluster, published):
    registry, (first, second, _) = published
    deploy(registry, first, None, Rollout())
    cluster.frozen_routes = True
    with pytest.raises(TextCNNError, match=f"serves another model: version {first}"):
        deploy(registry, second, first, Rollout(timeout_seconds=8))
    assert registry.current() == first


def test_an_invalid_spec_fails_at_once_and_a_first_service_is_removed(
    cluster, published, control_plane
):
    registry, (first, *_) = published
    control_plane.kubectl("delete", "servingruntime", "textcnn-kserve")
    try:
        with pytest.raises(TextCNNError, match=r"InvalidSpec: Waiting for runtime.*removed"):
            deploy(registry, first, None, Rollout(runtime="kserve"))  # It would wait ten minutes.
    finally:
        control_plane.kubectl("apply", "-k", ROOT / "serving/manifests/runtimes")
    assert (cluster.service(), registry.current()) == (None, None)
    with pytest.raises(TextCNNError, match="403"):
        deploy(registry, first, None, Rollout(name="other"))


@pytest.mark.parametrize("ending", ["finish", "abandon"])
def test_a_canary_is_only_a_candidate_until_it_is_finished(
    cli, cluster, published, models, tmp_path, ending
):
    registry, (first, second, _) = published
    for version, replacing in ((first, None), (second, first)):
        deploy(registry, version, replacing, Rollout(canary_percent=10))
    assert (registry.current(), serving(cluster)) == (first, {first, second})
    for model, rows, when in ((models[0], 999, 1), (models[1], 20, 2), (models[0], 180, 3)):
        write_log(tmp_path / "textcnn/traffic", model, planted(rows).texts, when=when)
    printed = cli("pipeline", "canary", ending, "--registry", registry.uri).out
    kept = second if ending == "finish" else first
    assert re.search(rf"texts +180 +20\s.*serves {kept}", printed, re.DOTALL)
    assert (registry.current(), serving(cluster)) == (kept, {kept})
    assert registry.pointer().withdrawn == (() if ending == "finish" else (second,))
    assert cli("pipeline", "canary", "show", "--registry", registry.uri).refused("no canary")


def test_a_canary_is_refused_where_it_would_get_everything(cluster, published):
    registry, (first, second, _) = published
    deploy(registry, first, None, Rollout())
    with pytest.raises(TextCNNError, match="Knative"):
        deploy(registry, second, first, Rollout(canary_percent=10))


@pytest.mark.parametrize("signal", ["terminate", "kill"])
def test_the_secret_reaches_the_pod_and_a_run_that_is_ended_leaves_the_pointer(
    cluster, bucket, models, signal
):
    registry, (first, second, _) = stocked(f"{bucket}/registry", models)
    deploy(registry, first, None, Rollout(s3_secret="aws"))
    account = cluster.core.read_namespaced_service_account(
        cluster.predictor["serviceAccountName"], "default"
    )
    assert [secret.name for secret in account.secrets] == ["aws"]
    cluster.broken.add(second)
    with subprocess.Popen(command("pipeline", "deploy", second, "--registry", registry.uri)) as run:
        assert eventually(lambda: second in cluster.predictor["model"]["storageUri"], 60)
        time.sleep(0.5)
        getattr(run, signal)()
    assert (registry.current(), serving(cluster)) == (first, {first})
    assert signal == "kill" or first in cluster.predictor["model"]["storageUri"]


def test_the_script_that_proves_a_real_cluster_passes_here(cluster, monkeypatch, capsys):
    monkeypatch.setattr(try_rollouts, "BROKEN_SECONDS", 3)
    try_rollouts.roll_out(str(FEEDBACK), "kserve")
    assert "Refused, as it should be" in capsys.readouterr().out


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("*/manifests/**/kustomization.yaml")), ids=lambda p: p.parent.name
)
def test_the_api_server_accepts_every_manifest(control_plane, path):
    done = control_plane.kubectl(
        "apply", "--dry-run=server", "--validate=strict", "-k", path.parent
    )
    assert done.returncode == 0, done.stderr
