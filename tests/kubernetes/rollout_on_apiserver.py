"""The deploy step against a real kube-apiserver, as the shipped Role: `make test-kubernetes`.

No controller runs, so a thread sets the status that KServe's would.
"""

import contextlib
import dataclasses
import os
import subprocess
import threading
from pathlib import Path

import pytest
import yaml
from kubernetes import client, config

from scripts.check_manifests import read_crds
from tests.support import ROOT, another_version, eventually
from textcnn.errors import TextCNNError
from textcnn.http.sockets import free_ports
from textcnn_serving import rollout, storage
from textcnn_serving.registry import Registry

KIND = "serving.kserve.io", "v1beta1", "default", "inferenceservices"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, (store, peers, port) = tmp_path_factory.mktemp("cluster"), free_ports(3)
    subprocess.run(["openssl", "genrsa", "-out", folder / "key"], check=True)
    (folder / "tokens").write_text(
        "admin,admin,1,system:masters\nrunner,system:serviceaccount:default:pipeline-runner,2\n"
    )
    for user in ("admin", "runner"):
        server = {
            "server": f"https://127.0.0.1:{port}",
            "certificate-authority": str(folder / "apiserver.crt"),
        }
        parts = {
            "cluster": server,
            "user": {"token": user},
            "context": {"cluster": "c", "user": "c"},
        }
        content = {f"{key}s": [{"name": "c", key: value}] for key, value in parts.items()}
        (folder / user).write_text(yaml.safe_dump(content | {"current-context": "c"}))
    etcd = f"http://127.0.0.1:{store}"
    lines = (
        f"etcd --data-dir etcd --listen-client-urls {etcd} --advertise-client-urls {etcd} "
        f"--listen-peer-urls http://127.0.0.1:{peers}",
        f"kube-apiserver --etcd-servers {etcd} --bind-address 127.0.0.1 --advertise-address "
        f"127.0.0.1 --secure-port {port} --cert-dir . "
        "--token-auth-file tokens --authorization-mode RBAC --service-account-key-file key "
        "--endpoint-reconciler-type none "
        "--service-account-signing-key-file key --service-account-issuer https://127.0.0.1",
    )
    processes = [
        subprocess.Popen(line.split(), cwd=folder, stderr=subprocess.DEVNULL) for line in lines
    ]

    def kubectl(*arguments, given=None):
        line = [
            "kubectl",
            "--kubeconfig",
            folder / "admin",
            "--cache-dir",
            folder / "cache",
            *arguments,
        ]
        return subprocess.run(line, input=given, text=True, capture_output=True)

    try:
        assert eventually(lambda: kubectl("get", "namespace", "default").returncode == 0, 90)
        crds = list(read_crds(Path(os.environ["KSERVE_CRDS"])))
        for crd in crds:
            crd["spec"].pop("conversion", None)  # That would call the controller.
        assert kubectl("create", "-f", "-", given=yaml.safe_dump_all(crds)).returncode == 0
        assert eventually(
            lambda: kubectl("get", "inferenceservices,servingruntimes").returncode == 0
        )
        assert kubectl("apply", "-k", ROOT / "pipelines/manifests").returncode == 0
        yield folder, kubectl
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def api(cluster, monkeypatch, tmp_path):
    monkeypatch.setattr(
        config.kube_config, "KUBE_CONFIG_DEFAULT_LOCATION", str(cluster[0] / "runner")
    )
    monkeypatch.setattr(config, "KUBE_CONFIG_DEFAULT_LOCATION", str(cluster[0] / "runner"))
    monkeypatch.setattr(storage, "PVC_ROOT", str(tmp_path))
    (tmp_path / "textcnn").mkdir()
    yield client.CustomObjectsApi(config.new_client_from_config(str(cluster[0] / "admin")))
    cluster[1]("delete", "inferenceservices", "--all")


@pytest.fixture
def versions(api, classifier, tmp_path):
    registry = Registry("pvc://textcnn/registry")
    published = []
    for number in range(3):
        another_version(classifier, number).save(tmp_path / "m")
        published.append(registry.publish(tmp_path / "m", registry.current()))
    return registry, published


@contextlib.contextmanager
def controller(api, transition):
    """Report on the next generation. A failed one stays Ready, as the old pods still answer."""

    def current():
        return (api.list_namespaced_custom_object(*KIND)["items"] or [None])[0]

    def report(before):
        if own := eventually(
            lambda: (now := current()) and now["metadata"]["generation"] != before and now
        ):
            status = {
                "observedGeneration": own["metadata"]["generation"],
                "conditions": [{"type": "Ready", "status": "True"}],
                "modelStatus": {"transitionStatus": transition},
            }
            api.patch_namespaced_custom_object_status(*KIND, "textcnn", {"status": status})

    thread = threading.Thread(
        target=report, args=[(current() or {}).get("metadata", {}).get("generation")]
    )
    thread.start()
    yield
    thread.join()


def predictor(api):
    return api.get_namespaced_custom_object(*KIND, "textcnn")["spec"]["predictor"]


def test_create_patch_and_roll_back(api, versions):
    (registry, (first, second, third)), plan = versions, rollout.Rollout(timeout_seconds=4)
    with controller(api, "UpToDate"):
        assert rollout.deploy(registry, first, None, plan) == "created"
    assert predictor(api)["model"]["runtime"] == "textcnn-torchserve"
    api.patch_namespaced_custom_object(
        *KIND, "textcnn", {"spec": {"predictor": {"maxReplicas": 9}}}
    )
    with controller(api, "UpToDate"):
        assert (
            rollout.deploy(registry, second, first, dataclasses.replace(plan, runtime="kserve"))
            == "patched"
        )
    good = predictor(api)
    assert (good["model"]["storageUri"], good["maxReplicas"]) == (registry.version_uri(second), 9)
    for watching, cause in (
        (controller(api, "BlockedByFailedLoad"), "BlockedBy"),
        (contextlib.nullcontext(), "not ready"),
    ):
        with watching, pytest.raises(TextCNNError, match=f"{cause}.*previous version is back"):
            rollout.deploy(registry, third, second, plan)
        assert (predictor(api), registry.current()) == (good, second)
    with pytest.raises(TextCNNError, match="Knative"):
        rollout.deploy(registry, third, second, dataclasses.replace(plan, canary_percent=10))


def test_a_canary_is_set_and_then_finished(api, versions):
    registry, (first, second, _) = versions
    for version, percent, expected in ((first, 10, None), (second, 10, 10), (second, 0, None)):
        with controller(api, "UpToDate"):
            rollout.deploy(
                registry, version, None, rollout.Rollout(canary_percent=percent, timeout_seconds=9)
            )
        assert predictor(api).get("canaryTrafficPercent") == expected


def test_a_failed_first_rollout_is_removed_and_the_role_reaches_no_other_service(api, versions):
    registry, (first, *_) = versions
    with pytest.raises(TextCNNError, match="removed"):
        rollout.deploy(registry, first, None, rollout.Rollout(timeout_seconds=1))
    assert (api.list_namespaced_custom_object(*KIND)["items"], registry.current()) == ([], None)
    with pytest.raises(TextCNNError, match="403"):
        rollout.deploy(registry, first, None, rollout.Rollout(name="other"))


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("*/manifests/**/kustomization.yaml")), ids=lambda p: p.parent.name
)
def test_the_api_server_accepts_every_manifest(cluster, path):
    done = cluster[1]("apply", "--dry-run=server", "--validate=strict", "-k", path.parent)
    assert done.returncode == 0, done.stderr
