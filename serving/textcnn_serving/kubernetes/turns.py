"""Rollouts of one name take turns, by a Lease. One that is killed loses it within half a minute."""

import datetime as dt
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from textcnn.errors import TextCNNError
from textcnn_serving.kubernetes.api import Api, explained_errors
from textcnn_serving.kubernetes.plan import Rollout

LEASE_SECONDS = 30
_LEASES = "/apis/coordination.k8s.io/v1", "leases"


@contextmanager
def own_turn(api: Api, plan: Rollout) -> Iterator[None]:
    lease = _Lease(api, plan.places.of("rollout"))
    deadline = time.monotonic() + plan.timeout_seconds + LEASE_SECONDS
    while not lease.hold():
        if time.monotonic() > deadline:
            raise TextCNNError(f"Another rollout of '{plan.name}' is under way. Try again later.")
        time.sleep(0.5)
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE_SECONDS / 6):
            with suppress(TextCNNError), explained_errors():
                lease.hold()

    renewing = threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        yield
    finally:
        done.set()
        renewing.join()
        with suppress(TextCNNError), explained_errors():
            lease.hold(release=True)


class _Lease:
    def __init__(self, api: Api, name: str) -> None:
        self._api = api
        self._name = name
        self._holder = uuid.uuid4().hex
        self._seen = "", 0.0  # a version of the lease, and when it was first seen

    def hold(self, *, release: bool = False) -> bool:
        """False while another has it. Clocks differ, so its age is how long it has not changed."""
        path = self._api.here(*_LEASES, self._name)
        lease = self._api.get(path)
        if lease and lease["spec"].get("holderIdentity", "") not in ("", self._holder):
            if (version := lease["metadata"]["resourceVersion"]) != self._seen[0]:
                self._seen = version, time.monotonic()
            if time.monotonic() - self._seen[1] < LEASE_SECONDS:
                return False
        spec = {
            "holderIdentity": "" if release else self._holder,
            "renewTime": f"{dt.datetime.now(dt.UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
        }
        if lease:
            return bool(self._api.unless_conflict("PUT", path, lease | {"spec": spec}))
        new = {"metadata": {"name": self._name}, "spec": spec}
        return bool(self._api.unless_conflict("POST", self._api.here(*_LEASES), new))
