"""An InferenceService, and the objects around it, through the Kubernetes API."""

import copy
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import urllib3
from kubernetes import client, config

from textcnn.errors import TextCNNError
from textcnn_serving.kubernetes.plan import RUNTIMES, Rollout

MODE = "serving.kserve.io/deploymentMode"
Object = dict[str, Any]  # as the API gives it
_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_PATIENCE = {"_request_timeout": 30}
# A passing fault of the API server must not undo a rollout. A merge patch is safe to repeat.
_RETRIES = urllib3.Retry(
    5,
    connect=2,
    backoff_factor=0.5,
    status_forcelist=(429, 500, 502, 503, 504),
    allowed_methods=("GET", "PUT", "PATCH", "DELETE"),
    raise_on_status=False,
)


@dataclass(frozen=True)
class State:
    """The InferenceService at one moment, and in Standard mode its Deployment."""

    service: Object
    deployment: Object | None

    @property
    def predictor(self) -> Object:
        return dict(self.service["spec"]["predictor"])

    @property
    def status(self) -> Object:
        return dict(self.service.get("status", {}))

    @property
    def version(self) -> str:
        """The last part of its storageUri."""
        return (
            str(self.predictor.get("model", {}).get("storageUri", ""))
            .rstrip("/")
            .rpartition("/")[2]
        )

    def with_storage_uri(self, uri: str) -> "State":
        service = copy.deepcopy(self.service)
        service["spec"]["predictor"]["model"]["storageUri"] = uri
        return State(service, self.deployment)

    @property
    def canary_percent(self) -> int | None:
        """None if all the traffic is meant for `version`."""
        percent = self.predictor.get("canaryTrafficPercent")
        return None if percent in (None, 100) else int(percent)

    @property
    def is_knative(self) -> bool:
        stated = self.service["metadata"].get("annotations", {}).get(MODE)
        return (self.status.get("deploymentMode") or stated) in ("Knative", "Serverless")


@contextmanager
def explained_errors() -> Iterator[None]:
    try:
        yield
    except config.ConfigException as error:
        raise TextCNNError(f"No cluster is configured ({error}). Set KUBECONFIG.") from error
    except client.ApiException as error:
        raise TextCNNError(
            f"Kubernetes refused the rollout ({error.status} {error.reason}): "
            f"{str(error.body)[:300]} Check that KServe is installed, and that "
            "pipelines/manifests is applied in this namespace."
        ) from error
    except urllib3.exceptions.HTTPError as error:
        raise TextCNNError(f"Cannot reach Kubernetes: {error}. Check KUBECONFIG.") from error


class Service:
    def __init__(self, plan: Rollout) -> None:
        connection, home = _connect()
        self._plan, self.namespace = plan, plan.namespace or home
        self._custom, self._core = client.CustomObjectsApi(connection), client.CoreV1Api(connection)
        self._kind = "serving.kserve.io", "v1beta1", self.namespace, "inferenceservices"
        self._account = f"{plan.name}-storage"
        self._former_secrets: list[str] | None = (
            None  # of the account, if this rollout changed them
        )

    def state(self) -> State | None:
        get, name = self._custom.get_namespaced_custom_object, self._plan.name
        if (service := _unless_missing(get, *self._kind, name)) is None:
            return None
        deployments = "apps", "v1", self.namespace, "deployments"
        return State(service, _unless_missing(get, *deployments, f"{name}-predictor"))

    def create(self, storage_uri: str) -> None:
        """A first version has nothing to share traffic with, but its mode allows later canaries."""
        plan = self._plan
        scaling = {"minReplicas": 1, "maxReplicas": 4}
        model = {"model": _runtime(plan.runtime or "torchserve") | {"storageUri": storage_uri}}
        body = {
            "apiVersion": "serving.kserve.io/v1beta1",
            "kind": "InferenceService",
            "metadata": {
                "name": plan.name,
                "annotations": {MODE: "Knative" if plan.canary_percent else "Standard"},
            },
            "spec": {"predictor": scaling | model | self._additions({})},
        }
        self._custom.create_namespaced_custom_object(*self._kind, body, **_PATIENCE)

    def change(self, before: State, storage_uri: str) -> None:
        """Whatever else its owner has set stays."""
        plan = self._plan
        model = (_runtime(plan.runtime) if plan.runtime else {}) | {"storageUri": storage_uri}
        percent = plan.canary_percent % 100 or None
        self._patch(
            {"model": model, "canaryTrafficPercent": percent, **self._additions(before.predictor)}
        )

    def restore(self, before: State | None) -> None:
        if before is None:
            self._custom.delete_namespaced_custom_object(*self._kind, self._plan.name, **_PATIENCE)
            return
        old = before.predictor
        model = (
            {key: old["model"].get(key) for key in ("modelFormat", "runtime", "storageUri")}
            if "model" in old
            else None
        )
        self._patch(
            {"model": model}
            | {
                key: old.get(key)
                for key in ("canaryTrafficPercent", "logger", "serviceAccountName")
            }
        )

    def restore_account(self) -> None:
        """The previous version's pods need its Secret whenever one of them starts."""
        if self._former_secrets is not None:
            self._give_account(self._former_secrets)

    def _patch(self, predictor: Object) -> None:
        body = {"spec": {"predictor": predictor}}
        self._custom.patch_namespaced_custom_object(*self._kind, self._plan.name, body, **_PATIENCE)

    def _additions(self, predictor: Object) -> Object:
        """A logger and access to S3, for a service that has none of its own."""
        plan, additions = self._plan, dict[str, Any]()
        if plan.collector and "logger" not in predictor:
            additions["logger"] = {"mode": "all", "url": plan.collector}
        if plan.s3_secret and predictor.get("serviceAccountName") in (None, self._account):
            read = self._core.read_namespaced_service_account
            if account := _unless_missing(read, self._account, self.namespace):
                self._former_secrets = [secret.name for secret in account.secrets or ()]
            self._give_account([plan.s3_secret])
            additions["serviceAccountName"] = self._account
        return additions

    def _give_account(self, secrets: list[str]) -> None:
        """KServe's storage initialiser takes its keys from a Secret on the pod's account."""
        body = {
            "metadata": {"name": self._account},
            "secrets": [{"name": name} for name in secrets],
            "automountServiceAccountToken": False,
        }
        if (
            _unless_missing(
                self._core.replace_namespaced_service_account, self._account, self.namespace, body
            )
            is None
        ):
            self._core.create_namespaced_service_account(self.namespace, body, **_PATIENCE)


def _connect() -> tuple[Any, str]:
    """A client, and the namespace that it is at home in."""
    file, settings = os.environ.get("KUBECONFIG"), client.Configuration()
    if not file and _POD_NAMESPACE.exists():
        config.load_incluster_config(settings)
        home = _POD_NAMESPACE.read_text().strip()
    else:
        config.load_kube_config(file, client_configuration=settings)
        home = config.list_kube_config_contexts(file)[1]["context"].get("namespace", "default")
    settings.retries = _RETRIES
    return client.ApiClient(settings), home


def _runtime(name: str) -> Object:
    return {"modelFormat": {"name": RUNTIMES[name]}, "runtime": RUNTIMES[name]}


def _unless_missing(call: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return call(*arguments, **_PATIENCE)
    except client.ApiException as error:
        if error.status != 404:
            raise
        return None
