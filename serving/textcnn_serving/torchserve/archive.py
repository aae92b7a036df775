"""The .mar archive, TorchServe's configuration, and the folder that KServe mounts."""

import json
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from textcnn.base import limits
from textcnn.base.file_kinds import FileKind
from textcnn.base.files import atomic_path, check_output, write_text
from textcnn.base.model_names import check_name
from textcnn.inference.classifier import Classifier
from textcnn_serving.options import MODEL_FILE

VERSION = "1.0"  # TorchServe's, in its URLs. Answers carry the model's content hash.
_MADE = {"archiverVersion": "0.12.0", "createdOn": "01/01/1980 00:00:00"}  # required, so fixed
_ENTRY = """from textcnn_serving.torchserve.handler import Handler

_handler = Handler()


def handle(data, context):
    return _handler.handle(data, context)
"""


def ready_path(name: str) -> str:
    """`/ping` answers 200 even if the model never loads. This path reaches the handler."""
    return f"/predictions/{name}/{VERSION}/ready"


def write_archive(model: Classifier, path: Path, name: str) -> list[Path]:
    check_name(name)
    check_output(path, FileKind.TORCHSERVE_ARCHIVE)
    described = {"modelName": name, "modelVersion": VERSION, "handler": "textcnn_entry.py"}
    manifest = {"runtime": "python", "model": described | {"serializedFile": MODEL_FILE}}
    members = {
        "MAR-INF/MANIFEST.json": json.dumps(manifest | _MADE).encode(),
        "textcnn_entry.py": _ENTRY.encode(),
        MODEL_FILE: model.to_bytes(),
    }
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for member, content in members.items():  # With no date, so the bytes are repeatable.
            archive.writestr(zipfile.ZipInfo(member), content, zipfile.ZIP_DEFLATED)
    return [path]


def properties(names: Sequence[str], changes: Mapping[str, object] | None = None) -> str:
    """config.properties, for a pod unless `changes` say otherwise."""
    worker = {
        "defaultVersion": True, "minWorkers": 1, "maxWorkers": 1,
        # With no delay, a batch is what queued up during the last one. A lone request never waits.
        "batchSize": 32, "maxBatchDelay": 0, "responseTimeout": 60, "startupTimeout": 300,
    }  # fmt: skip
    models = {name: {VERSION: worker | {"marName": f"{name}.mar"}} for name in names}
    snapshot = {"name": "startup.cfg", "modelCount": len(models), "models": models}
    values = {
        "inference_address": "http://0.0.0.0:8080",
        "management_address": "http://127.0.0.1:8085",
        "metrics_address": "http://127.0.0.1:8082",
        "grpc_inference_address": "127.0.0.1",
        "grpc_management_address": "127.0.0.1",
        "grpc_inference_port": 7070,
        "grpc_management_port": 7071,
        "model_store": "/mnt/models/model-store",
        "model_snapshot": json.dumps(snapshot),
        "enable_model_api": "false",
        "allowed_urls": "file://.*",
        "disable_token_authorization": "true",
        "ts_open_inference_protocol": "true",
        "decode_input_request": "false",
        "metrics_mode": "prometheus",
        "disable_system_metrics": "true",
        "number_of_gpu": 0,
        "job_queue_size": 1_000,
        # Above the core's limit, so that a body a little too large is refused with the cause.
        "max_request_size": 4 * limits.REQUEST_BYTES,
        "max_response_size": 120_000_000,
        "vmargs": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xmx512m",
        **(changes or {}),
    }
    return "".join(f"{key}={value}\n" for key, value in values.items())


def write_layout(model: Classifier, folder: Path, name: str) -> list[Path]:
    """A folder that either runtime can serve."""
    check_output(config := folder / "config" / "config.properties", FileKind.TORCHSERVE_CONFIG)
    check_output(folder / MODEL_FILE, FileKind.MODEL)
    files = write_archive(model, folder / "model-store" / f"{name}.mar", name)
    write_text(config, properties([name]))
    model.save(folder / MODEL_FILE)
    return [*files, config, folder / MODEL_FILE]
