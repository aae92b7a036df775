"""Changing a name's InferenceService. No write overwrites a change that it has not seen."""

import time
from collections.abc import Callable
from typing import Any

from textcnn.errors import TextCNNError
from textcnn_serving.kubernetes import definition
from textcnn_serving.kubernetes.api import APPS, CORE, KSERVE, Api
from textcnn_serving.kubernetes.definition import Object
from textcnn_serving.kubernetes.places import CANARY
from textcnn_serving.kubernetes.plan import Rollout
from textcnn_serving.kubernetes.state import State

_CONFLICT_SECONDS = 60
CHANGED = "somebody else changed the service meanwhile."


class Service:
    def __init__(self, api: Api, plan: Rollout) -> None:
        self._api = api
        self._plan = plan
        self._all = api.here(KSERVE, "inferenceservices")
        self._path = f"{self._all}/{plan.name}"
        self._account = plan.places.of("storage")
        self._former_secrets: list[str] | None = (
            None  # of the account, if this rollout changed them
        )

    def state(self) -> State | None:
        if (service := self._api.get(self._path)) is None:
            return None
        deployment = self._api.here(APPS, "deployments", State(service).deployment_name)
        return State(service, self._api.get(deployment))

    def create(self, storage_uri: str) -> None:
        """A first version has nothing to share traffic with, but its mode allows later canaries."""
        plan = self._plan
        parts = plan.places, plan.runtime or "torchserve", storage_uri, plan.collector_url
        body = definition.inference_service(*parts)
        if plan.canary_percent % 100:
            trial = body["spec"] | {"canary": [self._canary(State(body), storage_uri)]}
            stored = self._api.call("POST", self._all, body | {"spec": trial}, dryRun="All")
            body = definition.inference_service(*parts, is_knative=not State(stored).canary)
        body["spec"]["predictor"] |= self._additions(body["spec"]["predictor"])

        def attempt(now: State | None) -> Object | None:
            if now and now.storage_uri != storage_uri:
                raise TextCNNError(f"'{plan.name}' was not created: {CHANGED}")
            return now.service if now else self._api.unless_conflict("POST", self._all, body)

        self._until_no_conflict(None, attempt)

    def can_split(self, before: State) -> bool:
        """An API server drops the field `canary` if the installed KServe does not define it."""
        if before.is_knative:
            return True
        trial = {"spec": {"canary": [self._canary(before, before.storage_uri)]}}
        return bool(State(self._api.call("PATCH", self._path, trial, dryRun="All")).canary)

    def change(self, before: State, storage_uri: str) -> None:
        """Whatever else its owner has set stays."""
        percent = self._plan.canary_percent % 100 or None
        predictor = self._additions(before.predictor)
        canaries = [canary for canary in before.canaries if canary != before.canary]
        if percent and not before.is_knative:
            canaries.append(self._canary(before, storage_uri))
        else:
            predictor |= {"model": self._model(storage_uri), "canaryTrafficPercent": percent}
        self._patch(before, {"predictor": predictor, "canary": canaries or None})

    def restore(self, now: State, before: State | None) -> None:
        if before is None:
            self._write(now, self._delete, lambda state: state is None)
            return
        old = before.predictor
        keys = "modelFormat", "runtime", "storageUri"
        model = {key: old["model"].get(key) for key in keys} if "model" in old else None
        others = {
            key: old.get(key) for key in ("canaryTrafficPercent", "logger", "serviceAccountName")
        }
        self._patch(
            now, {"predictor": {"model": model, **others}, "canary": before.canaries or None}
        )

    def restore_account(self) -> None:
        """The previous version's pods need its Secret whenever one of them starts."""
        if self._former_secrets is not None:
            self._give_account(self._former_secrets)

    def _model(self, storage_uri: str) -> Object:
        plan = self._plan
        runtime = definition.model_on(plan.places, plan.runtime) if plan.runtime else {}
        return runtime | {"storageUri": storage_uri}

    def _canary(self, before: State, storage_uri: str) -> Object:
        container = {"name": "kserve-container"}  # KServe requires it here, and nowhere else.
        model = container | before.predictor.get("model", {}) | self._model(storage_uri)
        predictor = {"name": CANARY, "model": model}
        return {"trafficPercent": self._plan.canary_percent, "predictor": predictor}

    def _delete(self, version: str) -> Object | None:
        body = {"preconditions": {"resourceVersion": version}}
        return self._api.unless_conflict("DELETE", self._path, body)

    def _patch(self, seen: State, spec: Object) -> None:
        def patch(version: str) -> Object | None:
            body = {"metadata": {"resourceVersion": version}, "spec": spec}
            return self._api.unless_conflict("PATCH", self._path, body)

        self._write(seen, patch, lambda now: bool(now and _holds(now.service["spec"], spec)))

    def _write(
        self,
        seen: State,
        write: Callable[[str], Object | None],
        is_done: Callable[[State | None], bool],
    ) -> None:
        """KServe's reports of status conflict too, and an answer that was lost may be a success."""

        def attempt(now: State | None) -> Object | None:
            if now and now.service["spec"] == seen.service["spec"]:
                return write(now.service["metadata"]["resourceVersion"])
            if not is_done(now):
                raise TextCNNError(CHANGED)
            return seen.service

        self._until_no_conflict(seen, attempt)

    def _until_no_conflict(
        self, now: State | None, attempt: Callable[[State | None], Object | None]
    ) -> None:
        deadline = time.monotonic() + _CONFLICT_SECONDS
        while attempt(now) is None:
            if time.monotonic() > deadline:
                raise TextCNNError("Kubernetes kept answering 409 Conflict.")
            time.sleep(0.2)
            now = self.state()

    def _additions(self, predictor: Object) -> Object:
        """A logger and access to S3, for a service that has none of its own."""
        plan = self._plan
        additions: dict[str, Any] = {}
        collector = plan.collector_url
        if collector and predictor.get("logger") in (None, {"mode": "all", "url": collector}):
            additions["logger"] = definition.logger(collector)
        if plan.s3_secret and predictor.get("serviceAccountName") in (None, self._account):
            if account := self._api.get(self._api.here(CORE, "serviceaccounts", self._account)):
                self._former_secrets = [secret["name"] for secret in account.get("secrets", ())]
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
        accounts = self._api.here(CORE, "serviceaccounts")
        if not self._api.unless_conflict("POST", accounts, body):
            self._api.call("PUT", f"{accounts}/{self._account}", body)


def _holds(value: Any, patch: Any) -> bool:
    """Whether a merge patch would change nothing."""
    if isinstance(patch, dict) and isinstance(value, dict):
        return all(_holds(value.get(key), part) for key, part in patch.items())
    if isinstance(patch, list) and isinstance(value, list) and len(patch) == len(value):
        return all(map(_holds, value, patch))  # KServe adds its defaults to each item.
    return bool(value == patch)
