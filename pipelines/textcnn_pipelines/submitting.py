"""Submitting a pipeline to a cluster's KFP API."""

import contextlib
import os
import sys
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import kfp
import kfp_server_api
import urllib3

from textcnn.errors import TextCNNError
from textcnn_pipelines.catalogue import compile_pipeline
from textcnn_pipelines.cluster import Cluster

TOKEN_VARIABLE = "KFP_TOKEN"
_STANDALONE_NAMESPACE = "kubeflow"


def submit(
    name: str,
    arguments: Mapping[str, Any],
    cluster: Cluster,
    host: str,
    namespace: str | None,
    schedule: str | None,
) -> dict[str, str]:
    """Start a run, or with `schedule` (cron, five fields) a recurring one."""
    if schedule and len(schedule.split()) not in (5, 6):
        raise TextCNNError(f"'{schedule}' is not a cron schedule such as '0 3 * * *'.")
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.redirect_stdout(sys.stderr),
        warnings.catch_warnings(action="ignore"),
    ):
        package = str(compile_pipeline(name, cluster, Path(scratch)))
        try:
            client = kfp.Client(
                host=host,
                namespace=namespace or _STANDALONE_NAMESPACE,
                existing_token=os.environ.get(TOKEN_VARIABLE),
            )
            namespace = _namespace_of_run(client, namespace)
            experiment = client.create_experiment("textcnn", namespace=namespace).experiment_id
            common = {
                "experiment_id": experiment,
                "job_name": f"textcnn-{name}",
                "pipeline_package_path": package,
                "params": dict(arguments),
            }
            if not schedule:
                return {"run_id": client.run_pipeline(**common).run_id}
            # KFP's cron begins with seconds, and would read a daily schedule as an hourly one.
            cron = schedule if len(schedule.split()) == 6 else f"0 {schedule}"
            job = client.create_recurring_run(**common, cron_expression=cron, no_catchup=True)
            return {"recurring_run_id": job.recurring_run_id}
        except (kfp_server_api.ApiException, urllib3.exceptions.HTTPError, OSError) as error:
            cause = getattr(error, "reason", None) or error
            raise TextCNNError(
                f"Cannot submit to {host}: {cause}. Check the address, --namespace, and the token "
                f"in {TOKEN_VARIABLE}."
            ) from error


def _namespace_of_run(client: Any, asked: str | None) -> str | None:
    """Standalone KFP runs every pipeline in its own namespace, whichever is asked for."""
    if not asked or client.get_kfp_healthz().multi_user:
        return asked
    if asked != _STANDALONE_NAMESPACE:
        raise TextCNNError(
            f"This Kubeflow Pipelines is standalone, so it cannot run in the namespace '{asked}'. "
            "Leave --namespace out, and apply pipelines/manifests in the namespace that KFP is in."
        )
    return None
