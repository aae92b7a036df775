"""Where the whole-way test runs: on a cluster that it is given, or else on this machine."""

import json
import os
import re
import subprocess
import sys
import uuid

import pytest
import yaml

from tests.support import command, running
from textcnn_pipelines.kfp_host import KfpHost
from textcnn_serving.kubernetes.manifests import Manifests
from textcnn_serving.kubernetes.places import Places
from textcnn_serving.s3 import VARIABLES

KEY = uuid.uuid4().hex
# Run where the name's own pods are. It prints the status, and then the body.
_ASK = """
import json, os, sys, urllib.error, urllib.request
url, body, headers = json.load(sys.stdin)
headers = {"Authorization": "Bearer " + os.environ["TEXTCNN_API_KEY"], **headers}
request = urllib.request.Request(url, body and json.dumps(body).encode(), headers)
request.add_header("Content-Type", "application/json")
try:
    reply = urllib.request.urlopen(request, timeout=60)
except urllib.error.HTTPError as refusal:
    reply = refusal
print(reply.status, reply.read().decode())
"""


def checked(line, given=None, **options):
    done = subprocess.run(
        list(map(str, line)), input=given, capture_output=True, text=True, **options
    )
    assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
    return done.stdout


class Site:
    """A namespace of its own. The names are random, in case KFP's namespace has to be used."""

    def __init__(self, kubeconfig, folder, namespace=None):
        self.folder = folder
        self.kubeconfig = kubeconfig
        self.made = []
        self.namespace = namespace or f"textcnn-test-{KEY[:8]}"
        self.owns_namespace = not namespace
        self.environment = os.environ | {"KUBECONFIG": str(kubeconfig), "TEXTCNN_API_KEY": KEY}

    def kubectl(self, *arguments, given=None):
        line = "kubectl", "--kubeconfig", self.kubeconfig, "--cache-dir", self.folder / "cache"
        return checked([*line, "-n", self.namespace, *arguments], given)

    def textcnn(self, *arguments):
        printed = checked(command(*arguments, "--json"), cwd=self.folder, env=self.environment)
        return json.loads(printed)

    def apply(self, *objects):
        self.kubectl("apply", "-f", "-", given=yaml.safe_dump_all(objects))
        self.made += objects

    def add_name(self, job, *flags, s3=None):
        places = Places(f"{job}-{uuid.uuid4().hex[:6]}")
        wanted = "--name", places.name, "--namespace", self.namespace, "--keep-text", *flags
        self.apply(secret(places.of("keys"), {"TEXTCNN_API_KEY": KEY}))
        if s3:
            self.apply(secret(places.of("s3"), *s3))
        self.apply(*self.textcnn("cluster", "manifests", *wanted, *self.manifest_flags)["items"])
        self.start(places)
        return places

    def ask(self, places, url, body=None, **headers):
        printed = self.toolbox(places, "python", "-c", _ASK, given=json.dumps([url, body, headers]))
        status, _, content = printed.partition(" ")
        return int(status), content

    def in_toolbox(self, places, *arguments):
        return json.loads(self.toolbox(places, "textcnn", *arguments, "--json"))

    def put(self, places, name, content):
        self.toolbox(places, "tee", f"{self.volume(places)}/{name}", given=content)
        return places.on_volume(name)

    def create_namespace(self):
        self.kubectl("create", "namespace", self.namespace)

    def remove(self):
        if self.owns_namespace:
            self.kubectl(
                "delete", "namespace", self.namespace, "--ignore-not-found", "--timeout=10m"
            )
            return
        for name in {x["metadata"]["name"] for x in self.made if x["kind"] == "ConfigMap"}:
            made_by_rollouts = f"isvc/{name}", f"lease/{name}-rollout", f"sa/{name}-storage"
            self.kubectl("delete", "--ignore-not-found", *made_by_rollouts)
        self.kubectl("delete", "--ignore-not-found", "-f", "-", given=yaml.safe_dump_all(self.made))


def secret(name, values, annotations=None):
    metadata = {"name": name, "annotations": annotations or {}}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": values}


class RealCluster(Site):
    def __init__(self, given, folder):
        super().__init__(given["KUBECONFIG"], folder, given["NAMESPACE"])
        self.given = given
        self.host = KfpHost(given["HOST"], None)
        self.kfp_flags = ["--host", given["HOST"]]
        self.manifest_flags = ["--images", given["IMAGES"]]
        self.manifest_flags += ["--storage-class", given["STORAGE_CLASS"]] * bool(
            given["STORAGE_CLASS"]
        )
        if self.host.is_multi_user:
            self.kfp_flags += ["--namespace", self.namespace]
            self.manifest_flags += ["--runner", "default-editor"]

    def create_namespace(self):
        assert self.host.is_multi_user, "Standalone KFP runs only in its own NAMESPACE: name that."
        assert self.given["OWNER"], "Name the user of KFP_TOKEN in OWNER."
        owner = {"kind": "User", "name": self.given["OWNER"]}
        kind = {"apiVersion": "kubeflow.org/v1", "kind": "Profile"}
        self.apply(kind | {"metadata": {"name": self.namespace}, "spec": {"owner": owner}})
        self.kubectl("wait", "--for=create", "--timeout=5m", "serviceaccount/default-editor")

    def remove(self):
        if self.owns_namespace:
            self.kubectl("delete", "profile", self.namespace, "--ignore-not-found")
        super().remove()

    def needs(self, what):
        if what == "the Gateway API" and not self.given["GATEWAY"]:
            pytest.skip("a canary needs the Gateway API: give its address in GATEWAY")

    def start(self, places):
        deployments = [f"deployment/{places.of(x)}" for x in ("collector", "dashboard", "toolbox")]
        self.kubectl("wait", "--for=condition=Available", "--timeout=10m", *deployments)

    def volume(self, places):
        return f"/mnt/pvc/{places.name}"

    def toolbox(self, places, *line, given=None):
        return self.kubectl(
            "exec", "-i", f"deployment/{places.of('toolbox')}", "--", *line, given=given
        )

    def pipeline(self, places, which, *flags):
        image = Manifests(images=self.given["IMAGES"]).image("pipeline")
        waiting = [] if "--schedule" in flags else ["--wait"]
        own = "--name", places.name, "--image", image, *self.kfp_flags, *waiting
        return self.textcnn("pipeline", "run", which, *own, *flags)

    def url(self, places, part):
        ports = {"predictor": 80, "collector": 8090, "dashboard": 8000}
        return f"http://{places.of(part)}.{self.namespace}:{ports[part]}"

    def predict(self, places, body):
        return self.ask(
            places, f"{self.url(places, 'predictor')}/v1/models/{places.name}:predict", body
        )

    def s3(self, _):
        if not self.given["S3"]:
            pytest.skip("S3 needs a bucket: give S3=s3://BUCKET, and the AWS_* variables")
        return self.given["S3"], {x: os.environ[x] for x in VARIABLES if x in os.environ}


class ThisMachine(Site):
    """The real API server, KFP's local runner, and the servers with the manifests' arguments."""

    manifest_flags = ()

    def __init__(self, kubeconfig, folder, servers):
        super().__init__(kubeconfig, folder)
        self.environment["TEXTCNN_PVC_ROOT"] = str(folder)
        self._servers = servers
        self._urls = {}

    def needs(self, what):
        pytest.skip(f"this step needs {what}: run make test-cluster")

    def start(self, places):
        for folder in ("workspace", "registry"):
            (self.folder / places.name / folder).mkdir(parents=True)

    def volume(self, places):
        return self.folder / places.name

    def toolbox(self, places, program, *line, given=None):
        start = {"python": [sys.executable], "textcnn": command()}.get(program, [program])
        return checked([*start, *line], given, cwd=self.folder, env=self.environment)

    def pipeline(self, places, which, *flags):
        defaults = ["--registry", places.on_volume("registry")]
        if which == "monitoring":
            defaults += ["--data", places.on_volume("traffic"), "-o", places.on_volume("workspace")]
        return self.textcnn("pipeline", "run", which, "--name", places.name, *defaults, *flags)

    def url(self, places, part):
        if (places, part) not in self._urls:
            kind = "ServingRuntime" if part == "predictor" else "Deployment"
            name = places.of("kserve" if part == "predictor" else part)
            spec = json.loads(self.kubectl("get", kind, name, "-o", "json"))["spec"]
            arguments = spec.get("template", {}).get("spec", spec)["containers"][0]["args"]
            line = " ".join(x for x in arguments if not re.match("--(host|port|grpc-port)=", x))
            registry = str(self.volume(places) / "registry")
            meanings = {
                "/mnt/pvc": str(self.folder),
                "{{.Name}}": places.name,
                "/mnt/models": registry,
                "$(REGISTRY)": registry,
            }
            if part == "predictor":
                meanings[places.collector_url] = self.url(places, "collector")
            for word, meaning in meanings.items():
                line = line.replace(word, meaning)
            server = running(self.folder, *line.split(), environment=self.environment)
            self._urls[places, part] = self._servers.enter_context(server).url
        return self._urls[places, part]

    def predict(self, places, body):
        """No logger runs here, so this tells the collector itself."""
        status, reply = self.ask(
            places, f"{self.url(places, 'predictor')}/v1/models/{places.name}:predict", body
        )
        event = {"Ce-Id": uuid.uuid4().hex, "Ce-Inferenceservicename": places.name}
        for side, document in (("request", body), ("response", json.loads(reply))):
            kind = {"Ce-Type": f"org.kubeflow.serving.inference.{side}"}
            self.ask(places, self.url(places, "collector"), document, **event, **kind)
        return status, reply

    def s3(self, request):
        bucket = request.getfixturevalue("bucket")
        variables = request.getfixturevalue("s3_server")
        self.environment |= variables
        return bucket, variables
