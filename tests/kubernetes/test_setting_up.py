"""`cluster manifests` and `cluster check`, on a real API server."""

import json
import socket

import pytest
import yaml

from tests.support import ROOT, eventually
from textcnn_serving.kubernetes.definition import inference_service
from textcnn_serving.kubernetes.places import Places

RESTRICTED = "pod-security.kubernetes.io/enforce=restricted"


def manifests(cli, name, *flags):
    printed = cli("cluster", "manifests", "--name", name, "--images", "example.com:5000/ml", *flags)
    return list(yaml.safe_load_all(printed.out))


def applied(control_plane, objects, *flags):
    return control_plane.kubectl("apply", "-f", "-", *flags, given=yaml.safe_dump_all(objects))


def test_the_kustomize_folders_give_what_the_command_gives(cli, control_plane):
    def in_order(printed):
        return sorted(yaml.safe_load_all(printed), key=lambda x: (x["kind"], x["metadata"]["name"]))

    built = control_plane.kubectl("kustomize", ROOT / "pipelines/manifests").stdout
    assert in_order(built) == in_order(cli("cluster", "manifests").out)


def test_two_names_share_no_object_and_neither_mentions_another(cli):
    topic, urgency = (manifests(cli, name) for name in ("topic", "urgency"))
    assert json.dumps(topic).replace("topic", "urgency") == json.dumps(urgency)
    assert all(x["metadata"]["name"].startswith("topic") for x in topic)
    rest = json.dumps(topic).replace("ml/textcnn-", "").replace("textcnn/client-of", "")
    assert "textcnn" not in rest


@pytest.mark.parametrize(
    "flags",
    [("--name", "Topic"), ("--name", "a-canary"), ("--images", "a b"), ("--namespace", "a: b")],
)
def test_what_cannot_be_a_name_is_refused(cli, flags):
    assert cli("cluster", "manifests", *flags).refused()


def test_every_pod_is_admitted_as_restricted(cli, control_plane):
    control_plane.kubectl("create", "namespace", "strict")
    control_plane.kubectl("label", "namespace", "strict", RESTRICTED)
    objects = manifests(cli, "yes", "--namespace", "strict", "--pull-secret", "pull", "--keep-text")
    done = applied(control_plane, objects, "--validate=strict")
    assert (done.returncode, done.stderr) == (0, "")

    def pods():
        return json.loads(
            control_plane.kubectl("get", "pods", "-n", "strict", "-o", "json").stdout
        )["items"]

    assert eventually(lambda: len(pods()) == 3)
    assert [pod["spec"]["imagePullSecrets"] for pod in pods()] == [[{"name": "pull"}]] * 3
    security = inference_service(Places(), "kserve", "", "")["spec"]["predictor"]["securityContext"]
    for runtime in (x["spec"] for x in objects if x["kind"] == "ServingRuntime"):
        spec = {key: runtime[key] for key in ("containers", "volumes")} | {
            "securityContext": security
        }
        pod = {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": "p", "namespace": "strict"},
            "spec": spec,
        }
        assert applied(control_plane, [pod], "--dry-run=server").returncode == 0
    del spec["containers"][0]["securityContext"]
    assert "violates PodSecurity" in applied(control_plane, [pod], "--dry-run=server").stderr


def test_check_finds_each_thing_that_is_missing_until_nothing_is(cli, control_plane, monkeypatch):
    kubectl = control_plane.kubectl

    def failing():
        result = cli("cluster", "check", "--name", "topic", "--namespace", "ml", "--json")
        checks = json.loads(result.out)["checks"]
        names = {check["name"] for check in checks if check["ok"] is False}
        assert all(check["fix"] for check in checks if not check["ok"])
        assert result.status == bool(names)
        return names

    def pretend_to_run(namespace, *deployments):
        """No kubelet runs here, so their pods are marked as ready."""
        ready = json.dumps(
            {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
        )
        listed = "get", "pods", "-n", namespace, "-o", "name"
        assert eventually(lambda: len(kubectl(*listed).stdout.split()) == len(deployments))
        for pod in kubectl(*listed).stdout.split():
            kubectl("patch", "-n", namespace, pod, "--subresource=status", "-p", ready)
        kubectl("wait", "-n", namespace, "--for=condition=Available", "deployment", *deployments)

    monkeypatch.setenv("KUBECONFIG", str(control_plane.admin))
    for namespace in ("ml", "kserve"):
        kubectl("create", "namespace", namespace)
    assert failing() == {
        "kserve version",
        "deployment mode",
        "ingress",
        "manifests",
        "rights",
        "storage class",
    }

    controller = "kserve-controller-manager"
    kubectl("create", "deployment", "-n", "kserve", controller, "--image=kserve/controller:v0.20.0")
    pretend_to_run("kserve", controller)
    config = (
        "create",
        "configmap",
        "-n",
        "kserve",
        "inferenceservice-config",
        "--from-literal=deploy={}",
    )
    kubectl(*config, '--from-literal=ingress={"ingressClassName": "istio"}')
    flags = "--namespace", "ml", "--registry", "s3://models/topic", "--storage-class", "shared"
    applied(control_plane, manifests(cli, "topic", *flags))
    assert failing() == {"ingress", "manifests", "storage class", "secrets"}

    pretend_to_run("ml", "topic-collector", "topic-dashboard", "topic-toolbox")
    applied(
        control_plane,
        [
            {
                "apiVersion": "networking.k8s.io/v1",
                "kind": "IngressClass",
                "metadata": {"name": "istio"},
                "spec": {"controller": "istio.io/ingress"},
            },
            {
                "apiVersion": "storage.k8s.io/v1",
                "kind": "StorageClass",
                "metadata": {"name": "shared"},
                "provisioner": "example.com/nfs",
            },
        ],
    )
    keys = "--from-literal=AWS_ACCESS_KEY_ID=a", "--from-literal=AWS_SECRET_ACCESS_KEY=b"
    kubectl("create", "secret", "generic", "-n", "ml", "topic-s3", *keys)
    assert failing() == set()
    kubectl(
        "patch",
        "-n",
        "ml",
        "role/topic-deployer",
        "--type=json",
        "-p",
        '[{"op": "remove", "path": "/rules/3"}]',
    )
    assert eventually(lambda: failing() == {"rights"})


def test_a_cluster_that_does_not_answer_is_an_error_within_seconds(cli, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        parts = {
            "cluster": {"server": f"http://127.0.0.1:{silent.getsockname()[1]}"},
            "user": {},
            "context": {"cluster": "c", "user": "c"},
        }
        config = {f"{key}s": [{"name": "c", key: value}] for key, value in parts.items()}
        (tmp_path / "config").write_text(yaml.safe_dump(config | {"current-context": "c"}))
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
        assert cli("cluster", "check").refused("Cannot reach Kubernetes")
