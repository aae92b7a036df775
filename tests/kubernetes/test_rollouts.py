"""Rollouts on real Kubernetes controllers, with no more rights than the shipped Role gives."""

import itertools
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from tests.kubernetes.stand_ins import DEPLOYMENTS, PREDICTOR, SERVICES, Cluster, moody_proxy
from tests.support import ROOT, another_version, command, eventually, planted, write_log
from textcnn.errors import TextCNNError
from textcnn_serving import storage
from textcnn_serving.kubernetes import turns
from textcnn_serving.kubernetes.api import Api
from textcnn_serving.kubernetes.definition import inference_service
from textcnn_serving.kubernetes.manifests import Manifests
from textcnn_serving.kubernetes.places import Places
from textcnn_serving.kubernetes.plan import Rollout
from textcnn_serving.kubernetes.progress import failure
from textcnn_serving.kubernetes.rollout import deploy
from textcnn_serving.kubernetes.service import Service
from textcnn_serving.kubernetes.state import State
from textcnn_serving.registry import Registry


@pytest.fixture
def cluster(control_plane, monkeypatch, tmp_path):
    monkeypatch.setenv("KUBECONFIG", str(control_plane.runner))
    monkeypatch.setattr(storage, "PVC_ROOT", str(tmp_path))
    (tmp_path / "textcnn").mkdir()
    with Cluster(control_plane.admin).running() as running:
        yield running
    control_plane.kubectl("delete", "inferenceservices,leases", "--all")
    ours = "--selector=serving.kserve.io/inferenceservice"
    control_plane.kubectl("delete", "deployments,replicasets,pods", ours)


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
    base = yaml.safe_load((ROOT / "serving/manifests/base/service.yaml").read_bytes())
    base["spec"]["predictor"]["model"]["storageUri"] = registry.version_uri(first)
    assert cluster.service()["spec"] == base["spec"]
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


@pytest.mark.parametrize("mode", ["Standard", "Knative"])
@pytest.mark.parametrize("ending", ["finish", "abandon"])
def test_a_canary_is_only_a_candidate_until_it_is_finished(
    cli, cluster, published, models, tmp_path, ending, mode
):
    registry, (first, second, _) = published
    if mode == "Knative":
        body = inference_service(
            Places(), "kserve", registry.version_uri(first), Places().collector_url, is_knative=True
        )
        cluster.custom.create_namespaced_custom_object(*SERVICES, body)
        assert eventually(lambda: cluster.routes)
    for version, replacing in ((first, None), (second, first)):
        deploy(registry, version, replacing, Rollout(canary_percent=10))
    assert ("canary" in cluster.service()["spec"]) == (mode == "Standard")
    assert (registry.current(), serving(cluster)) == (first, {first, second})
    for model, rows, when in ((models[0], 999, 1), (models[1], 20, 2), (models[0], 180, 3)):
        write_log(tmp_path / "textcnn/traffic", model, planted(rows).texts, when=when)
    printed = cli("pipeline", "canary", ending).out
    kept = second if ending == "finish" else first
    assert re.search(rf"texts +180 +20\s.*serves {kept}", printed, re.DOTALL)
    assert (registry.current(), serving(cluster)) == (kept, {kept})
    assert registry.pointer().withdrawn == (() if ending == "finish" else (second,))
    assert cli("pipeline", "canary", "show", "--registry", registry.uri).refused("no canary")


def test_a_canary_that_gets_no_traffic_is_taken_back(cluster, published):
    registry, (first, second, _) = published
    deploy(registry, first, None, Rollout())
    cluster.has_gateway_api = False
    with pytest.raises(TextCNNError, match=r"Gateway API.*previous version is back"):
        deploy(registry, second, first, Rollout(canary_percent=50, timeout_seconds=4))
    assert "canary" not in cluster.service()["spec"]


def test_an_older_kserve_gets_knative_for_a_canary_or_refuses_it(cluster, published, control_plane):
    registry, (first, second, _) = published
    with control_plane.without_canary_field():
        deploy(registry, first, None, Rollout())
        with pytest.raises(TextCNNError, match="would get all the traffic"):
            deploy(registry, second, first, Rollout(canary_percent=10))
        control_plane.kubectl("delete", "inferenceservice", "textcnn")
        deploy(registry, second, first, Rollout(canary_percent=10))
        assert State(cluster.service()).is_knative


def container(state, **more):
    status = {"name": "kserve-container", "image": "r/x:1", "imageID": "", "ready": False}
    return {"containerStatuses": [status | {"restartCount": 0, "state": state} | more]}


CRASH = {"terminated": {"exitCode": 2, "message": "Error: model.textcnn is damaged."}}
NO_NODE = {"type": "PodScheduled", "status": "False", "message": "0/3 nodes: Insufficient cpu"}


@pytest.mark.parametrize(
    ("status", "seconds", "cause"),
    [
        (
            container({"waiting": {"reason": "ErrImagePull", "message": "denied"}}),
            2,
            "r/x:1 cannot be pulled: denied",
        ),
        ({"conditions": [NO_NODE]}, 2, "cannot be scheduled: 0/3 nodes: Insufficient cpu"),
        (
            container({"waiting": {"reason": "CrashLoopBackOff"}}, lastState=CRASH, restartCount=3),
            600,
            "does not load, in kserve-container: Error: model.textcnn is damaged",
        ),
    ],
)
def test_a_failed_rollout_names_its_cause(cluster, published, status, seconds, cause):
    registry, (first, second, _) = published
    deploy(registry, first, None, Rollout())
    cluster.broken.add(second)
    cluster.pod_status[second] = status
    with pytest.raises(TextCNNError, match=f"{cause}. The previous version is back"):
        deploy(registry, second, first, Rollout(timeout_seconds=seconds))


@pytest.mark.parametrize("broken", [False, True])
def test_of_two_rollouts_at_once_a_good_one_stays(cluster, published, broken):
    registry, (first, second, third) = published
    deploy(registry, first, None, Rollout())
    cluster.broken |= {third} if broken else set()
    with ThreadPoolExecutor(2) as pool:
        attempts = {
            x: pool.submit(deploy, registry, x, first, Rollout(timeout_seconds=4))
            for x in (third, second)
        }
    (winner,) = (version for version, attempt in attempts.items() if not attempt.exception())
    assert winner == second or not broken
    assert (registry.current(), serving(cluster)) == (winner, {winner})
    assert State(cluster.service()).version == winner


def test_a_write_does_not_overwrite_a_change_that_it_has_not_seen(cluster, published):
    registry, (first, second, third) = published
    deploy(registry, first, None, Rollout())
    service = Service(Api(), Rollout())
    seen = service.state()
    service.change(seen, registry.version_uri(second))
    for stale_write in (
        lambda: service.change(seen, registry.version_uri(third)),
        lambda: service.restore(seen, seen),
        lambda: service.restore(seen, None),
    ):
        with pytest.raises(TextCNNError, match="somebody else"):
            stale_write()
    assert service.state().version == second


def test_the_turn_of_a_rollout_that_was_killed_passes_on(cluster, published, monkeypatch):
    registry, (first, *_) = published
    monkeypatch.setattr(turns, "LEASE_SECONDS", 1)
    assert turns._Lease(Api(), "textcnn-rollout").hold()
    assert deploy(registry, first, None, Rollout()).action == "created"


def test_rollouts_outlast_an_api_server_that_refuses_for_a_while(
    cluster, published, control_plane, tmp_path, monkeypatch
):
    registry, (first, second, _) = published
    writes = itertools.cycle([409, 429, 503, 409, -503, None])
    reads = itertools.cycle([503, None])
    refusals = []

    def mood(method, url):
        refusals.append(
            next(reads if method == "GET" else writes) if "/inferences" in url else None
        )
        return refusals[-1]

    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "moody"))
    with moody_proxy(control_plane.runner, tmp_path / "moody", mood):
        deploy(registry, first, None, Rollout())
        deploy(registry, second, first, Rollout())
    assert {409, 429, 503, -503} <= set(refusals)
    assert (registry.current(), serving(cluster)) == (second, {second})


def test_a_second_name_is_rolled_out_and_back_by_itself(
    cli, cluster, published, models, control_plane, tmp_path
):
    registry, (first, second, third) = published
    objects = yaml.safe_dump_all(Manifests(Places("urgency")).objects())
    assert control_plane.kubectl("apply", "-f", "-", given=objects).returncode == 0
    (tmp_path / "urgency").mkdir()
    other, _ = stocked("pvc://urgency/registry", models)
    deploy(registry, first, None, Rollout())
    for version in (second, third, second):
        assert cli("pipeline", "deploy", version, "--name", "urgency").status == 0
    own = cluster.service("urgency")["spec"]["predictor"]
    assert "textcnn" not in str(own)
    assert (other.current(), other.pointer().withdrawn) == (second, (third,))
    assert (registry.current(), registry.pointer().withdrawn, serving(cluster)) == (
        first,
        (),
        {first},
    )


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


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("*/manifests/**/kustomization.yaml")), ids=lambda p: p.parent.name
)
def test_the_api_server_accepts_every_manifest(control_plane, path):
    done = control_plane.kubectl(
        "apply", "--dry-run=server", "--validate=strict", "-k", path.parent
    )
    assert done.returncode == 0, done.stderr
