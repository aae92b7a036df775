"""The two parts of a cluster that cannot run in a test: KServe's reconciler, and the kubelet.

The reconciler reports status as KServe v0.20 does in `inference_service_status.go`.
"""

import contextlib
import itertools
import json
import tempfile
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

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
        self.custom, self.core = client.CustomObjectsApi(connection), client.CoreV1Api(connection)
        self.broken = set()  # versions whose pods never become ready
        self.frozen_routes = False  # if set, the gateway keeps sending traffic where it did
        self.routes = []  # a Core for each share of the traffic
        self._cores, self._rolled_out, self._turn = {}, None, itertools.count()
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

    def service(self):
        return next(iter(self.custom.list_namespaced_custom_object(*SERVICES)["items"]), None)

    @property
    def predictor(self):
        return self.service()["spec"]["predictor"]

    def _gateway(self):
        cluster = self

        class Gateway(BaseHTTPRequestHandler):
            def do_POST(self):
                body, routes = self.rfile.read(int(self.headers["content-length"])), cluster.routes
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
                if service := self.service():
                    status = self._reconcile(service) | {"address": {"url": self.url}}
                    self.custom.patch_namespaced_custom_object_status(
                        *SERVICES, "textcnn", {"status": status}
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
        deployment = self._apply_deployment(predictor, images[predictor["model"]["runtime"]])
        self._run_pods()
        conditions = {
            x["type"]: x["status"] for x in deployment.get("status", {}).get("conditions", ())
        }
        return {
            "conditions": [{"type": "Ready", "status": conditions.get("Available", "False")}],
            "observedGeneration": deployment.get("status", {}).get("observedGeneration", 0),
            "modelStatus": {"transitionStatus": "UpToDate"},
        }

    def _apply_deployment(self, predictor, image):
        labels = {"app": "isvc.textcnn-predictor"}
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
                *DEPLOYMENTS, PREDICTOR, {"spec": {"template": pod}}
            )
        except client.ApiException:
            spec = {"replicas": 2, "selector": {"matchLabels": labels}, "template": pod}
            body = {
                "apiVersion": "apps/v1",
                "kind": "Deployment",
                "metadata": {"name": PREDICTOR},
                "spec": spec,
            }
            return self.custom.create_namespaced_custom_object(*DEPLOYMENTS, body)

    def _run_pods(self):
        ready = []
        for pod in self.core.list_namespaced_pod(
            "default", label_selector="app=isvc.textcnn-predictor"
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
        self.routes = self.routes if self.frozen_routes else ready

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
        uri, percent = predictor["model"]["storageUri"], predictor.get("canaryTrafficPercent", 100)
        revision = f"{PREDICTOR}-{zlib.crc32(uri.encode())}"
        status = {"latestCreatedRevision": revision}
        if core := self._started(uri, "default"):
            self._rolled_out = (revision, core) if percent == 100 else self._rolled_out
            shares = [(revision, core, percent), (*self._rolled_out, 100 - percent)]
            self.routes = [route for _, route, share in shares for _ in range(share // 10)]
            status["latestReadyRevision"] = revision
            status["traffic"] = [
                {"revisionName": name, "percent": share} for name, _, share in shares
            ]
        return {
            "conditions": [{"type": "Ready", "status": "True"}],
            "components": {"predictor": status},
        }
