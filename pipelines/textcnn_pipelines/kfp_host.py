"""A cluster's KFP API."""

import contextlib
import io
import json
import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import kfp
import kfp_server_api
import urllib3

from textcnn.base.model_names import DEFAULT_NAME
from textcnn.errors import TextCNNError
from textcnn_pipelines.catalogue import compile_pipeline
from textcnn_pipelines.cluster import Cluster

TOKEN_VARIABLE = "KFP_TOKEN"
_STANDALONE_NAMESPACE = "kubeflow"
_SECONDS = 5


class KfpHost:
    def __init__(self, url: str, namespace: str | None) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self._asked_namespace = namespace
        self._token = os.environ.get(TOKEN_VARIABLE)

    @cached_property
    def is_multi_user(self) -> bool:
        """This is the first request, and fails within seconds if nothing answers."""
        with self.explained():
            try:
                return bool(json.loads(self.get("v2beta1/healthz")).get("multi_user"))
            except (ValueError, AttributeError):
                raise OSError("it answers, but not as KFP does") from None

    @property
    def namespace(self) -> str | None:
        """Standalone KFP runs every pipeline in its own namespace, whichever is asked for."""
        if self.is_multi_user:
            return self._asked_namespace
        if self._asked_namespace not in (None, _STANDALONE_NAMESPACE):
            raise TextCNNError(
                "This Kubeflow Pipelines is standalone, so it cannot run in the namespace "
                f"'{self._asked_namespace}'. Leave --namespace out, and apply the manifests in the "
                "namespace that KFP is in."
            )
        return None

    @cached_property
    def client(self) -> Any:
        namespace = self.namespace or _STANDALONE_NAMESPACE
        with self.explained():
            return kfp.Client(host=self.url, namespace=namespace, existing_token=self._token)

    def link(self, kind: str, identity: str) -> str:
        return f"{self.url}/#/{kind}/details/{identity}"

    def get(self, path: str) -> str:
        """For what KFP's client lacks: a time limit, and the logs of steps."""
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        with urllib3.PoolManager(retries=False, timeout=_SECONDS) as pool:
            reply = pool.request("GET", f"{self.url}/apis/{quote(path)}", headers=headers)
        if reply.status != 200:
            raise OSError(f"it answered {reply.status} {reply.reason}")
        return str(reply.data.decode("utf-8", "replace"))

    @contextlib.contextmanager
    def explained(self) -> Iterator[None]:
        """KFP's client also prints, and warns, where it should only answer."""
        try:
            with (
                contextlib.redirect_stdout(io.StringIO()),
                warnings.catch_warnings(action="ignore"),
            ):
                yield
        except (kfp_server_api.ApiException, urllib3.exceptions.HTTPError, OSError) as error:
            cause = getattr(error, "reason", None) or error
            raise TextCNNError(
                f"Cannot use KFP at {self.url}: {cause}. Check the address, --namespace, and the "
                f"token in {TOKEN_VARIABLE}."
            ) from error

    @contextlib.contextmanager
    def submitting(
        self, pipeline: str, arguments: Mapping[str, Any], cluster: Cluster
    ) -> Iterator[dict[str, Any]]:
        """Gives what KFP's client needs to start a run, or a recurring one."""
        name = cluster.places.name
        experiment = name if name == DEFAULT_NAME else f"{DEFAULT_NAME}-{name}"
        with tempfile.TemporaryDirectory() as scratch, self.explained():
            made = self.client.create_experiment(experiment, namespace=self.namespace)
            yield {
                "experiment_id": made.experiment_id,
                "job_name": cluster.places.of(pipeline),
                "pipeline_package_path": str(compile_pipeline(pipeline, cluster, Path(scratch))),
                "params": dict(arguments),
            }
