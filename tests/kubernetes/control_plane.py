"""A real etcd, kube-apiserver and kube-controller-manager, with the shipped manifests applied."""

import contextlib
import json
import os
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from scripts.check_manifests import read_crds
from tests.support import ROOT, eventually, need
from textcnn.http.sockets import free_ports

USERS = "admin,admin,1,system:masters\nrunner,system:serviceaccount:default:pipeline-runner,2\n"


def small_crd(kind, version):
    """It takes any fields. With KSERVE_CRDS=FOLDER, KServe's own definitions are used."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {
        "name": version,
        "served": True,
        "storage": True,
        "schema": schema,
        "subresources": {"status": {}},
    }
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{names['plural']}.serving.kserve.io"},
        "spec": {
            "group": "serving.kserve.io",
            "scope": "Namespaced",
            "names": names,
            "versions": [served],
        },
    }


def definitions():
    if not (folder := os.environ.get("KSERVE_CRDS")):
        return [small_crd("InferenceService", "v1beta1"), small_crd("ServingRuntime", "v1alpha1")]
    crds = list(read_crds(Path(folder)))
    for crd in crds:
        crd["spec"].pop("conversion", None)  # That would call the controller.
    return crds


@contextlib.contextmanager
def without_canary_field(kubectl):
    """As KServe was before v0.20."""
    name = "crd/inferenceservices.serving.kserve.io"
    versions = json.loads(kubectl("get", name, "-o", "json").stdout)["spec"]["versions"]
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    spec = {"type": "object", "properties": {"predictor": anything}}
    older = {"type": "object", "properties": {"spec": spec, "status": anything}}

    def define(schema):
        patch = [{"op": "replace", "path": "/spec/versions/0/schema", "value": schema}]
        done = kubectl(
            "patch", name, "--type=json", "--patch-file=/dev/stdin", given=json.dumps(patch)
        )
        assert done.returncode == 0, done.stderr
        time.sleep(2)  # until the API server has taken it up

    define({"openAPIV3Schema": older})
    try:
        yield
    finally:
        define(versions[0]["schema"])


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    for program in ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "openssl"):
        need(program)
    folder = tmp_path_factory.mktemp("cluster")
    (store, peers, port) = free_ports(3)
    subprocess.run(["openssl", "genrsa", "-out", folder / "key"], check=True, capture_output=True)
    (folder / "tokens").write_text(USERS)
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
    processes = []

    def start(line):
        processes.append(subprocess.Popen(line.split(), cwd=folder, stderr=subprocess.DEVNULL))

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
        start(
            f"etcd --data-dir etcd --listen-client-urls {etcd} --advertise-client-urls {etcd} "
            f"--listen-peer-urls http://127.0.0.1:{peers} --unsafe-no-fsync"
        )
        start(
            f"kube-apiserver --etcd-servers {etcd} --bind-address 127.0.0.1 --advertise-address "
            f"127.0.0.1 --secure-port {port} --cert-dir . --token-auth-file tokens "
            "--authorization-mode RBAC --endpoint-reconciler-type none "
            "--service-account-key-file key --service-account-signing-key-file key "
            "--service-account-issuer https://127.0.0.1"
        )
        assert eventually(lambda: kubectl("get", "namespace", "default").returncode == 0, 120)
        start(
            "kube-controller-manager --kubeconfig admin --secure-port 0 --leader-elect=false "
            "--controllers deployment,replicaset,serviceaccount,namespace,pvc-protection"
        )
        assert kubectl("create", "-f", "-", given=yaml.safe_dump_all(definitions())).returncode == 0
        assert eventually(
            lambda: kubectl("get", "inferenceservices,servingruntimes").returncode == 0
        )
        assert eventually(lambda: kubectl("get", "serviceaccount", "default").returncode == 0, 60)
        applied = kubectl("apply", "-k", ROOT / "pipelines/manifests")
        assert applied.returncode == 0, applied.stderr
        yield SimpleNamespace(
            kubectl=kubectl,
            admin=folder / "admin",
            runner=folder / "runner",
            without_canary_field=lambda: without_canary_field(kubectl),
        )
    finally:
        for process in processes:
            process.kill()
            process.wait()
