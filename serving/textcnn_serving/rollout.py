"""Creating or patching an InferenceService, and putting it back if the new model fails."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kubernetes import client, config

from textcnn.errors import TextCNNError
from textcnn_serving.registry import Registry

# runtime: the ServingRuntime in serving/manifests/runtimes, whose model format has the same name
RUNTIMES = {"kserve": "textcnn-kserve", "torchserve": "textcnn-torchserve"}
MODE = "serving.kserve.io/deploymentMode"
_FAILED = ("BlockedByFailedLoad", "InvalidSpec")
_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


@dataclass(frozen=True)
class Rollout:
    name: str = "textcnn"
    namespace: str = ""  # the pod's own, or `default`
    runtime: str = "torchserve"
    canary_percent: int = 0
    timeout_seconds: float = 600


def deploy(registry: Registry, version: str, previous: str | None, rollout: Rollout) -> str:
    """Serve `version` and make it current. On any failure, `previous` is current again."""
    registry.point_to(version)
    try:
        return _roll_out(registry.version_uri(version), rollout)
    except BaseException:
        registry.point_to(previous)
        raise


def _roll_out(storage_uri: str, rollout: Rollout) -> str:
    if rollout.runtime not in RUNTIMES or not 0 <= rollout.canary_percent <= 100:
        raise TextCNNError(
            "The runtime is kserve or torchserve, and the canary from 0 to 100 percent."
        )
    if "://" not in storage_uri:
        raise TextCNNError(f"A cluster cannot read {storage_uri}. Use a pvc:// or s3:// registry.")
    try:
        service = _Service(rollout)
        before = service.get()
        after = (
            service.patch(_change(before, storage_uri, rollout))
            if before
            else service.create(storage_uri)
        )
        try:
            service.wait(before, after)
        except BaseException:
            service.restore(before)
            raise
    except config.ConfigException as error:
        raise TextCNNError(f"No cluster is configured ({error}). Set KUBECONFIG.") from error
    except client.ApiException as error:
        raise TextCNNError(
            f"Kubernetes refused the rollout ({error.status} {error.reason}): "
            f"{str(error.body)[:300]} "
            "Check that KServe is installed and pipelines/manifests is applied."
        ) from error
    return "patched" if before else "created"


def _model(storage_uri: str, runtime: str) -> dict[str, Any]:
    name = RUNTIMES[runtime]
    return {"modelFormat": {"name": name}, "runtime": name, "storageUri": storage_uri}


def _change(before: dict[str, Any], storage_uri: str, rollout: Rollout) -> dict[str, Any]:
    mode = before["metadata"].get("annotations", {}).get(MODE) or before.get("status", {}).get(
        "deploymentMode"
    )
    if rollout.canary_percent and mode not in ("Knative", "Serverless"):
        raise TextCNNError(
            f"'{rollout.name}' is not in Knative mode, so a canary would get all the traffic. "
            "Create it from serving/manifests/overlays/canary, or deploy without a canary."
        )
    return {
        "model": _model(storage_uri, rollout.runtime),
        "canaryTrafficPercent": rollout.canary_percent or None,
    }


class _Service:
    def __init__(self, rollout: Rollout) -> None:
        config.load_config()
        home = _OWN_NAMESPACE.read_text().strip() if _OWN_NAMESPACE.exists() else "default"
        self._rollout, self._api = rollout, client.CustomObjectsApi()
        self._kind = "serving.kserve.io", "v1beta1", rollout.namespace or home, "inferenceservices"

    def get(self) -> Any:
        try:
            return self._api.get_namespaced_custom_object(
                *self._kind, self._rollout.name, _request_timeout=30
            )
        except client.ApiException as error:
            if error.status != 404:
                raise
            return None

    def create(self, storage_uri: str) -> Any:
        """A first version has nothing to share traffic with, but its mode allows later canaries."""
        rollout = self._rollout
        mode = "Knative" if rollout.canary_percent else "Standard"
        body = {
            "apiVersion": "serving.kserve.io/v1beta1",
            "kind": "InferenceService",
            "metadata": {"name": rollout.name, "annotations": {MODE: mode}},
            "spec": {
                "predictor": {
                    "minReplicas": 1,
                    "maxReplicas": 4,
                    "model": _model(storage_uri, rollout.runtime),
                }
            },
        }
        return self._api.create_namespaced_custom_object(*self._kind, body, _request_timeout=30)

    def patch(self, predictor: dict[str, Any]) -> Any:
        """A merge patch: whatever else the owner has set, such as a logger, stays."""
        body = {"spec": {"predictor": predictor}}
        return self._api.patch_namespaced_custom_object(
            *self._kind, self._rollout.name, body, _request_timeout=30
        )

    def restore(self, before: dict[str, Any] | None) -> None:
        if before is None:
            self._api.delete_namespaced_custom_object(
                *self._kind, self._rollout.name, _request_timeout=30
            )
            return
        old = before["spec"]["predictor"]
        model = (
            {key: old["model"].get(key) for key in _model("", "kserve")} if "model" in old else None
        )
        self.patch({"model": model, "canaryTrafficPercent": old.get("canaryTrafficPercent")})

    def wait(self, before: dict[str, Any] | None, after: dict[str, Any]) -> None:
        deadline = time.monotonic() + self._rollout.timeout_seconds
        cause = f"it was not ready within {self._rollout.timeout_seconds:g} seconds"
        # The old pods stay Ready, so only a status of another generation speaks of the new ones.
        changed = before is not None and before["spec"] != after["spec"]
        stale = (before or {}).get("status", {}).get("observedGeneration") if changed else -1
        while time.monotonic() < deadline:
            status = (self.get() or {}).get("status", {})
            model = status.get("modelStatus", {})
            ready = any(
                c["type"] == "Ready" and c["status"] == "True" for c in status.get("conditions", [])
            )
            if status.get("observedGeneration") != stale:
                if ready and model.get("transitionStatus", "UpToDate") == "UpToDate":
                    return
                if model.get("transitionStatus") in _FAILED:
                    cause = (
                        model.get("lastFailureInfo", {}).get("message") or model["transitionStatus"]
                    )
                    break
            time.sleep(min(2, self._rollout.timeout_seconds / 20))
        undone = "The previous version is back" if before else "The new service is removed"
        raise TextCNNError(f"The rollout of '{self._rollout.name}' failed: {cause}. {undone}.")
