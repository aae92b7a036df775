"""The two parts of a cluster that cannot run in a test: KServe's reconciler, and the kubelet.

The reconciler reports status as KServe v0.20 does in `inference_service_status.go`.
"""

import contextlib
import itertools
import json
import ssl
import tempfile
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import yaml
from kubernetes import client, config

from textcnn import Classifier, TextCNNError
from textcnn_serving import storage
from textcnn_serving.core import Call, Core
from textcnn_serving.options import find_model

SERVICES = "serving.kserve.io", "v1beta1", "default", "inferenceservices"
DEPLOYMENTS = "apps", "v1", "default", "deployments"
SOURCE = "internal.serving.kserve.io/storage-initializer-sourceuri"
PREDICTOR = "textcnn-predictor"


class Cluster:
    def __init__(self, kubeconfig):
        connection = config.new_client_from_config(str(kubeconfig))
        self.custom = client.CustomObjectsApi(connection)
        self.core = client.CoreV1Api(connection)
        self.broken = set()  # versions whose pods never become ready
        self.frozen_routes = False  # if set, the gateway keeps sending traffic where it did
        self.pod_status = {}  # for some of those versions, what the kubelet says of their pods
        self.has_gateway_api = True  # without which a canary in Standard mode gets no traffic
        self.routes_of = {}  # for each name, a Core for each share of the traffic
        self._cores = {}
        self._rolled_out = None
        self._turn = itertools.count()
        self._stop = threading.Event()

    @contextlib.contextmanager
    def running(self):
        with ThreadingHTTPServer(("127.0.0.1", 0), self._gateway()) as gateway:
            self.url = f"http://127.0.0.1:{gateway.server_port}"
            threading.Thread(target=gateway.serve_forever, daemon=True).start()
            (loop := threading.Thread(target=self._loop)).start()
            try:
                yield self
            finally:
                self._stop.set()
                loop.join()
                gateway.shutdown()

    def service(self, name="textcnn"):
        services = self.custom.list_namespaced_custom_object(*SERVICES)["items"]
        return next((x for x in services if x["metadata"]["name"] == name), None)

    @property
    def predictor(self):
        return self.service()["spec"]["predictor"]

    @property
    def routes(self):
        return self.routes_of.get("textcnn", [])

    def _gateway(self):
        cluster = self

        class Gateway(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                routes = cluster.routes_of.get(self.path.rpartition("/")[2].partition(":")[0])
                reply = (
                    routes[next(cluster._turn) % len(routes)].answer([Call(body)])[0]
                    if routes
                    else (503, b"")
                )
                self.send_response(reply[0])
                self.end_headers()
                self.wfile.write(reply[1])

            def log_message(self, *_):
                pass

        return Gateway

    def _loop(self):
        while not self._stop.wait(0.1):
            with contextlib.suppress(client.ApiException):  # Something changed under it.
                for service in self.custom.list_namespaced_custom_object(*SERVICES)["items"]:
                    status = self._reconcile(service) | {"address": {"url": self.url}}
                    self.custom.patch_namespaced_custom_object_status(
                        *SERVICES, service["metadata"]["name"], {"status": status}
                    )

    def _reconcile(self, service):
        predictor = service["spec"]["predictor"]
        runtimes = self.custom.list_namespaced_custom_object(
            "serving.kserve.io", "v1alpha1", "default", "servingruntimes"
        )
        images = {
            x["metadata"]["name"]: x["spec"]["containers"][0]["image"] for x in runtimes["items"]
        }
        if predictor["model"]["runtime"] not in images:
            cause = {"message": "Waiting for runtime to become available"}
            return {"modelStatus": {"transitionStatus": "InvalidSpec", "lastFailureInfo": cause}}
        if service["metadata"]["annotations"]["serving.kserve.io/deploymentMode"] == "Knative":
            return self._knative(predictor)
        name = service["metadata"]["name"]
        image = images[predictor["model"]["runtime"]]
        deployment = self._apply_deployment(name, f"{name}-predictor", predictor, image)
        routes = self._run_pods(f"{name}-predictor")
        for canary in service["spec"].get("canary", ()):
            assert canary["predictor"]["model"]["name"]  # as KServe's own definition requires
            own = f"{name}-{canary['predictor']['name']}-predictor"
            self._apply_deployment(name, own, predictor | canary["predictor"], image)
            if (ready := self._run_pods(own)) and self.has_gateway_api:
                tenths = canary["trafficPercent"] // 10
                routes = ready[:1] * tenths + routes[:1] * (10 - tenths)
        if not self.frozen_routes:
            self.routes_of[name] = routes
        conditions = {
            x["type"]: x["status"] for x in deployment.get("status", {}).get("conditions", ())
        }
        return {
            "conditions": [{"type": "Ready", "status": conditions.get("Available", "False")}],
            "observedGeneration": deployment.get("status", {}).get("observedGeneration", 0),
            "modelStatus": {"transitionStatus": "UpToDate"},
            "canaryStatuses": [
                {
                    "name": x["predictor"]["name"],
                    "ready": True,
                    "trafficPercent": x["trafficPercent"],
                }
                for x in service["spec"].get("canary", ())
            ],
        }

    def _apply_deployment(self, service, name, predictor, image):
        labels = {"app": f"isvc.{name}", "serving.kserve.io/inferenceservice": service}
        pod = {
            "metadata": {
                "labels": labels,
                "annotations": {
                    SOURCE: predictor["model"]["storageUri"],
                    "logger": json.dumps(predictor.get("logger")),
                },
            },
            "spec": {
                "containers": [{"name": "kserve-container", "image": image}],
                "serviceAccountName": predictor.get("serviceAccountName", "default"),
                "serviceAccount": None,
            },
        }
        try:
            return self.custom.patch_namespaced_custom_object(
                *DEPLOYMENTS, name, {"spec": {"template": pod}}
            )
        except client.ApiException:
            spec = {"replicas": 2, "selector": {"matchLabels": labels}, "template": pod}
            body = {
                "apiVersion": "apps/v1",
                "kind": "Deployment",
                "metadata": {"name": name, "labels": labels},
                "spec": spec,
            }
            return self.custom.create_namespaced_custom_object(*DEPLOYMENTS, body)

    def _run_pods(self, deployment):
        ready = []
        for pod in self.core.list_namespaced_pod(
            "default", label_selector=f"app=isvc.{deployment}"
        ).items:
            if core := self._started(
                pod.metadata.annotations[SOURCE], pod.spec.service_account_name
            ):
                ready.append(core)
                if pod.status.phase != "Running":
                    status = {
                        "phase": "Running",
                        "conditions": [{"type": "Ready", "status": "True"}],
                    }
                    self.core.patch_namespaced_pod_status(
                        pod.metadata.name, "default", {"status": status}
                    )
            elif status := self.pod_status.get(pod.metadata.annotations[SOURCE].rpartition("/")[2]):
                self.core.patch_namespaced_pod_status(
                    pod.metadata.name, "default", {"status": status}
                )
        return ready

    def _started(self, uri, account):
        """What a pod with this model would run, or None if it could not start."""
        has_keys = self.core.read_namespaced_service_account(account, "default").secrets
        if uri.rpartition("/")[2] in self.broken or (uri.startswith("s3://") and not has_keys):
            return None
        if uri not in self._cores:
            self._cores[uri] = None
            with tempfile.TemporaryDirectory() as folder, contextlib.suppress(TextCNNError):
                storage.download(uri, Path(folder))
                self._cores[uri] = Core(
                    Classifier.load(find_model(Path(folder), "*.textcnn")), "textcnn"
                )
        return self._cores[uri]

    def _knative(self, predictor):
        uri = predictor["model"]["storageUri"]
        percent = predictor.get("canaryTrafficPercent", 100)
        revision = f"{PREDICTOR}-{zlib.crc32(uri.encode())}"
        status = {"latestCreatedRevision": revision}
        if core := self._started(uri, "default"):
            self._rolled_out = (revision, core) if percent == 100 else self._rolled_out
            shares = [(revision, core, percent), (*self._rolled_out, 100 - percent)]
            self.routes_of["textcnn"] = [
                route for _, route, share in shares for _ in range(share // 10)
            ]
            status["latestReadyRevision"] = revision
            status["traffic"] = [
                {"revisionName": name, "percent": share} for name, _, share in shares
            ]
        return {
            "conditions": [{"type": "Ready", "status": "True"}],
            "components": {"predictor": status},
        }


@contextlib.contextmanager
def moody_proxy(kubeconfig, path, mood):
    """Before the API server. `mood(method, url)` gives a status to answer with, or None.

    A negative status is given after the request has been passed on, as if the answer were lost.
    Writes a kubeconfig for it to `path`.
    """
    settings = yaml.safe_load(kubeconfig.read_bytes())
    real = settings["clusters"][0]["cluster"]
    trust = ssl.create_default_context(cafile=real["certificate-authority"])
    token = {"authorization": f"Bearer {settings['users'][0]['user']['token']}"}

    class Proxy(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            status = mood(self.command, self.path)
            content = b"{}"
            if not status or status < 0:
                headers = token | {"content-type": self.headers.get("content-type", "")}
                reply = upstream.request(self.command, self.path, content=body, headers=headers)
                status = -status if status else reply.status_code
                content = reply.content
            self.send_response(status)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer  # noqa: N815

        def log_message(self, *_):
            pass

    with (
        httpx.Client(base_url=real["server"], verify=trust, trust_env=False) as upstream,
        ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy,
    ):
        settings["clusters"][0]["cluster"] = {"server": f"http://127.0.0.1:{proxy.server_port}"}
        path.write_text(yaml.safe_dump(settings))
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield
        proxy.shutdown()
