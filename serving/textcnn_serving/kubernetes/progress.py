"""How far a rollout has got.

The InferenceService's own `Ready` cannot say: the old pods keep it true, and its observedGeneration
is the Deployment's, which the autoscaler moves too.
"""

from textcnn_serving.kubernetes.definition import Object
from textcnn_serving.kubernetes.places import CANARY
from textcnn_serving.kubernetes.state import SOURCE, State

_FAILED = ("InvalidSpec", "BlockedByFailedLoad")
_SCALING = ("canaryTrafficPercent", "minReplicas", "maxReplicas")


def failure(before: State | None, now: State, *, could_be_stale: bool) -> str | None:
    """Why the rollout will not succeed. At first, KServe may still show an old failure."""
    model = now.status.get("modelStatus", {})
    # KServe keeps a failed load on show until a new pod has started, however long that takes.
    may_linger = could_be_stale or model.get("transitionStatus") == "BlockedByFailedLoad"
    is_old = may_linger and before is not None and _failure_of(before) == _failure_of(now)
    if model.get("transitionStatus") in _FAILED and not is_old:
        cause = model.get("lastFailureInfo", {}).get("message", "KServe gives no cause")
        return f"{model['transitionStatus']}: {cause}"
    if now.deployment and _is_of_new_spec(before, now) and _is_observed(now.deployment):
        for condition in now.deployment["status"].get("conditions", ()):
            if (condition["type"], condition["status"]) == ("Progressing", "False"):
                return str(condition["message"])
    return None


def _failure_of(state: State) -> tuple[object, object]:
    model = state.status.get("modelStatus", {})
    return model.get("transitionStatus"), model.get("lastFailureInfo")


def awaited(before: State | None, now: State) -> str | None:
    """What has yet to happen before the new pods have their traffic. None if nothing has."""
    return (
        _awaited_of_knative(before, now) if now.is_knative else _awaited_of_deployment(before, now)
    )


def _awaited_of_deployment(before: State | None, now: State) -> str | None:
    if not (now.deployment and _is_of_new_spec(before, now) and _is_observed(now.deployment)):
        return "KServe had not passed the change on to the Deployment"
    if not now.canary and CANARY in [x["name"] for x in now.status.get("canaryStatuses") or ()]:
        return "KServe had not taken the canary away"
    wanted = now.deployment["spec"]["replicas"]
    status = now.deployment["status"]
    counts = (status.get(name, 0) for name in ("updatedReplicas", "replicas", "availableReplicas"))
    if not wanted or set(counts) != {wanted}:
        return "the new pods had not all become ready and replaced the old ones"
    return None


def _awaited_of_knative(before: State | None, now: State) -> str | None:
    revisions = _revisions(now)
    latest = revisions.get("latestCreatedRevision")
    if not latest or (
        before
        and _needs_new_pods(before, now)
        and latest == _revisions(before).get("latestCreatedRevision")
    ):
        return "Knative had not made a new revision"
    if revisions.get("latestReadyRevision") != latest:
        return f"the revision {latest} had not become ready"
    share = sum(
        x.get("percent", 0) for x in revisions.get("traffic", ()) if x.get("revisionName") == latest
    )
    return (
        None
        if share == (now.canary_percent or 100)
        else f"the revision {latest} had {share}% of the traffic"
    )


def _revisions(state: State) -> Object:
    return dict(state.status.get("components", {}).get("predictor", {}))


def _needs_new_pods(before: State, now: State) -> bool:
    old, new = ({k: v for k, v in x.predictor.items() if k not in _SCALING} for x in (before, now))
    return old != new


def _is_of_new_spec(before: State | None, now: State) -> bool:
    """KServe writes the storageUri into the template of the pods."""
    assert now.deployment
    template = now.deployment["spec"]["template"]
    if template["metadata"].get("annotations", {}).get(SOURCE) != now.storage_uri:
        return False
    if (
        before
        and before.deployment
        and before.version == now.version
        and _needs_new_pods(before, now)
    ):
        return bool(template != before.deployment["spec"]["template"])
    return True


def _is_observed(deployment: Object) -> bool:
    observed = deployment.get("status", {}).get("observedGeneration", 0)
    return bool(observed >= deployment["metadata"]["generation"])
