"""Calling the Kubernetes API, with objects as plain JSON."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import urllib3
from kubernetes import client, config

from textcnn.errors import TextCNNError
from textcnn_serving.kubernetes.definition import Object

CORE = "/api/v1"
APPS = "/apis/apps/v1"
KSERVE = "/apis/serving.kserve.io/v1beta1"
_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
# A passing fault of the API server must not undo a rollout. Every write is safe to repeat, since it
# names the version of the object that it changes.
_RETRIES = urllib3.Retry(
    12,
    connect=2,
    backoff_factor=0.25,
    status_forcelist=(429, 500, 502, 503, 504),
    allowed_methods=None,
    raise_on_status=False,
    backoff_max=8,
)


class Api:
    """Unless it `is_patient`, a call fails within seconds."""

    def __init__(self, namespace: str = "", *, is_patient: bool = True) -> None:
        file = os.environ.get("KUBECONFIG")
        settings = client.Configuration()
        if not file and _POD_NAMESPACE.exists():
            config.load_incluster_config(settings)
            home = _POD_NAMESPACE.read_text().strip()
        else:
            config.load_kube_config(file, client_configuration=settings)
            home = config.list_kube_config_contexts(file)[1]["context"].get("namespace", "default")
        settings.retries = _RETRIES if is_patient else False
        self.namespace: str = namespace or home
        self._client = client.ApiClient(settings)
        self._seconds = 30 if is_patient else 5

    def here(self, group: str, plural: str, name: str = "") -> str:
        """The path of an object in the namespace, or of all of its kind."""
        return f"{group}/namespaces/{self.namespace}/{plural}/{name}".rstrip("/")

    def call(self, method: str, path: str, body: Object | None = None, **query: str) -> Object:
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        reply: Object = self._client.call_api(
            path,
            method,
            query_params=list(query.items()),
            header_params={"Accept": "application/json", "Content-Type": kind},
            body=body,
            response_type="object",
            auth_settings=["BearerToken"],
            _return_http_data_only=True,
            _request_timeout=self._seconds,
        )
        return reply

    def get(self, path: str, **query: str) -> Object | None:
        """None if it is not there."""
        try:
            return self.call("GET", path, None, **query)
        except client.ApiException as error:
            if error.status != 404:
                raise
            return None

    def items(self, path: str, **query: str) -> list[Object]:
        return list((self.get(path, **query) or {}).get("items") or ())

    def unless_conflict(self, method: str, path: str, body: Mapping[str, Any]) -> Object | None:
        """None if the object has changed since it was read, or exists already."""
        try:
            return self.call(method, path, dict(body))
        except client.ApiException as error:
            if error.status != 409:
                raise
            return None


@contextmanager
def explained_errors() -> Iterator[None]:
    try:
        yield
    except config.ConfigException as error:
        raise TextCNNError(f"No cluster is configured ({error}). Set KUBECONFIG.") from error
    except client.ApiException as error:
        raise TextCNNError(
            f"Kubernetes refused ({error.status} {error.reason}): {str(error.body)[:300]} "
            "To see what is missing, run: textcnn cluster check"
        ) from error
    except urllib3.exceptions.HTTPError as error:
        raise TextCNNError(f"Cannot reach Kubernetes: {error}. Check KUBECONFIG.") from error
