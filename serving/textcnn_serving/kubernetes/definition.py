"""The InferenceService of a name. Rollouts and the manifests both take it from here."""

from typing import Any

from textcnn_serving.kubernetes.places import USER, Places

Object = dict[str, Any]  # as the API gives it
MODE = "serving.kserve.io/deploymentMode"
# For the containers that KServe adds. Ours have their own.
_POD_SECURITY = {
    "runAsNonRoot": True,
    "runAsUser": USER,
    "seccompProfile": {"type": "RuntimeDefault"},
}


def inference_service(
    places: Places, runtime: str, storage_uri: str, collector: str, *, is_knative: bool = False
) -> Object:
    """`collector` is a URL, or empty for none."""
    metric, target = ("concurrency", 20) if is_knative else ("cpu", 70)
    predictor = {
        "minReplicas": 1,
        "maxReplicas": 4,
        "scaleMetric": metric,
        "scaleTarget": target,
        **({} if is_knative else {"securityContext": _POD_SECURITY}),  # Knative refuses it.
        **({"logger": logger(collector)} if collector else {}),
        "model": model_on(places, runtime) | {"storageUri": storage_uri},
    }
    return {
        "apiVersion": "serving.kserve.io/v1beta1",
        "kind": "InferenceService",
        "metadata": {
            "name": places.name,
            "annotations": {MODE: "Knative" if is_knative else "Standard"},
        },
        "spec": {"predictor": predictor},
    }


def model_on(places: Places, runtime: str) -> Object:
    """A name's ServingRuntime has a model format that is called as it is."""
    return {"modelFormat": {"name": places.of(runtime)}, "runtime": places.of(runtime)}


def logger(collector: str) -> Object:
    """It passes the caller's API key on, since it can have none of its own."""
    return {"mode": "all", "url": collector, "metadataHeaders": ["Authorization"]}
