"""Why a version's pods are not running, from what Kubernetes says about them."""

from collections.abc import Iterator
from typing import NamedTuple

from kubernetes import client

from textcnn_serving.kubernetes.api import CORE, Api
from textcnn_serving.kubernetes.definition import Object
from textcnn_serving.kubernetes.places import SERVICE_LABEL
from textcnn_serving.kubernetes.state import SOURCE, State

_NO_IMAGE = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_CRASHES = 3
_PULL_SECONDS = 120  # A registry may be away for a moment.


class PodFault(NamedTuple):
    sentence: str
    is_final: bool = False  # whether waiting cannot help


def trouble_of(api: Api, state: State, waited: float) -> PodFault | None:
    try:
        return next(_troubles(api, state, waited), None)
    except client.ApiException as error:
        if error.status != 403:
            raise
        return PodFault("The cause is unknown, since this account may not list pods and events.")


def _troubles(api: Api, state: State, waited: float) -> Iterator[PodFault]:
    selector = f"{SERVICE_LABEL}={state.service['metadata']['name']}"
    pods = [
        pod
        for pod in api.items(api.here(CORE, "pods"), labelSelector=selector)
        if pod["metadata"].get("annotations", {}).get(SOURCE) == state.storage_uri
        and not pod["metadata"].get("deletionTimestamp")
        and _condition(pod, "Ready").get("status") != "True"
    ]
    for pod in pods:
        yield from _of_pod(pod, waited)
    refusal = _condition(state.deployment or {}, "ReplicaFailure")
    if refusal.get("status") == "True":
        yield PodFault(f"The pod was not admitted: {_short(refusal)}")
    for pod in pods:
        about = f"involvedObject.name={pod['metadata']['name']},type=Warning"
        for event in api.items(api.here(CORE, "events"), fieldSelector=about)[-1:]:
            yield PodFault(f"Kubernetes reports {event.get('reason')}: {_short(event)}")


def _of_pod(pod: Object, waited: float) -> Iterator[PodFault]:
    scheduled = _condition(pod, "PodScheduled")
    if scheduled.get("status") == "False":
        yield PodFault(f"The pod cannot be scheduled: {_short(scheduled)}")
    status = pod.get("status", {})
    for container in (
        *status.get("initContainerStatuses", ()),
        *status.get("containerStatuses", ()),
    ):
        waiting = container.get("state", {}).get("waiting", {})
        ends = (container.get(key, {}).get("terminated", {}) for key in ("state", "lastState"))
        if waiting.get("reason") in _NO_IMAGE:
            sentence = f"The image {container['image']} cannot be pulled: {_short(waiting)}"
            yield PodFault(sentence, waited > _PULL_SECONDS)
        elif crash := next((end for end in ends if end.get("exitCode")), None):
            sentence = f"The model does not load, in {container['name']}: {_short(crash)}"
            yield PodFault(sentence, container.get("restartCount", 0) >= _CRASHES)
        elif waiting.get("reason", "").endswith("Error"):
            yield PodFault(f"{container['name']} cannot start: {_short(waiting)}")


def _condition(document: Object, kind: str) -> Object:
    conditions = document.get("status", {}).get("conditions", ())
    return next((condition for condition in conditions if condition["type"] == kind), {})


def _short(report: Object) -> str:
    """The end of its message, which for a crash is the end of the container's log."""
    message = " ".join(
        (report.get("message") or report.get("reason") or "no cause is given").split()
    )
    return message[-400:].rstrip(".") + "."
