"""Starting real TorchServe, waiting for the model, and stopping it without leaving anything."""

import dataclasses
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import httpx

from textcnn.base.processes import Supervisor
from textcnn.errors import ModelFileError, TextCNNError
from textcnn.http.keys import key_header
from textcnn.http.sockets import address, free_ports, listen
from textcnn.inference.classifier import Classifier
from textcnn_serving.options import GRACE_SECONDS, NamedModel, ServerOptions
from textcnn_serving.storage import absolute
from textcnn_serving.torchserve.archive import properties, ready_path, write_archive
from textcnn_serving.torchserve.handler import MODELS_VARIABLE

_START_SECONDS = 300
_QUIET_SECONDS = 2
_JAVA = 17
_STORE = "model-store"
_LONGEST_FOLDER = 85  # bytes; a Unix socket's whole path may have about 104


def check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(f"{home}/bin/java" if home else "java")
    version = None
    if java:
        banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
        version = re.search(r'version "(\d+)', banner)
    if not version or int(version[1]) < _JAVA:
        installed = f"Java {version[1]}" if version else "no Java"
        raise TextCNNError(
            f"TorchServe needs Java {_JAVA} or newer, and {installed} was found. Install it (on "
            "Debian: "
            "apt-get install openjdk-17-jre-headless), or leave out --runtime torchserve."
        )


def run(
    models: Mapping[NamedModel, Path | Classifier],
    options: ServerOptions,
    on_ready: Callable[[], None],
) -> None:
    """Serve models, .textcnn files or .mar archives until SIGINT, SIGTERM or SIGHUP."""
    if len(options.origins) > 1:
        raise TextCNNError("TorchServe can allow only one origin. Leave out --runtime torchserve.")
    check_java()
    listen(options.host, options.port).close()
    stop = threading.Event()
    with Supervisor() as supervisor:
        folder = supervisor.folder
        if len(bytes(folder)) > _LONGEST_FOLDER:  # TorchServe would wait for its worker for ever.
            raise TextCNNError(
                f"TorchServe cannot make its sockets in {folder}, since that path is too long. "
                "Set TMPDIR to a shorter one, such as /tmp."
            )
        (folder / _STORE).mkdir()
        for model, first in models.items():
            _put_archive(first, folder / _STORE / f"{model.name}.mar")
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: stop.set())
        local = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(options.host, options.host)
        urls = [f"http://{address(local, options.port)}{ready_path(x.name)}" for x in models]
        process = _start(supervisor, list(models), options)
        try:
            if all(_wait_until_ready(process, url, stop) for url in urls):
                on_ready()
                while not stop.wait(0.2):
                    if process.poll() is not None:
                        raise TextCNNError("TorchServe stopped by itself. Its messages are above.")
                _drain([url.removesuffix("ready") + "metrics" for url in urls])
        finally:
            _stop(process, folder)


def _put_archive(model: Path | Classifier, archive: Path) -> None:
    if isinstance(model, Classifier):
        write_archive(model, archive, archive.stem)
    elif model.suffix == ".mar":
        shutil.copyfile(model, archive)
    else:
        write_archive(Classifier.load(model), archive, archive.stem)


def _for_handler(model: NamedModel, options: ServerOptions) -> dict[str, object]:
    """With absolute paths, since the handler runs in another folder."""
    log = model.log and dataclasses.asdict(model.log) | {"folder": absolute(model.log.folder)}
    registry = model.registry and absolute(model.registry)
    return {
        "log": log,
        "registry": registry,
        "feedback_url": options.feedback_url(model.name),
        "spot_check_share": options.spot_check_share,
        "reach": dataclasses.asdict(options.reach),
    }


def _start(
    supervisor: Supervisor, models: Sequence[NamedModel], options: ServerOptions
) -> "subprocess.Popen[bytes]":
    folder = supervisor.folder
    scrape, inference, management, worker = free_ports(4)
    changes = {
        "inference_address": f"http://{address(options.host, options.port)}",
        # A socket in a private folder: the management API can scale the model down to nothing.
        "management_address": f"unix:{folder / 'management.sock'}",
        "metrics_address": f"http://127.0.0.1:{scrape}",
        "grpc_inference_port": inference,
        "grpc_management_port": management,
        "initial_worker_port": worker,
        "model_store": folder / _STORE,
    }
    if options.origins:
        changes["cors_allowed_origin"] = options.origins[0]
        changes |= {
            "cors_allowed_methods": "GET, POST",
            "cors_allowed_headers": "Content-Type, Authorization",
        }
    (config := folder / "config.properties").write_text(
        properties([model.name for model in models], changes)
    )
    quiet = Path(__file__).with_name("log4j2.xml")
    # Kubernetes adds variables for each service, and TorchServe reads any that starts with TS_.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TS_")}
    environment[MODELS_VARIABLE] = json.dumps({x.name: _for_handler(x, options) for x in models})
    return supervisor.start(
        [sys.executable, "-m", "ts.model_server", "--start", "--foreground", "--ncs",
         "--ts-config", config, "--log-config", quiet],
        environment, cwd=folder, stdout=subprocess.DEVNULL,
    )  # fmt: skip


def _probe(url: str, seconds: float) -> httpx.Response | None:
    with suppress(httpx.TransportError):
        return httpx.get(url, headers=key_header(), timeout=seconds, trust_env=False)
    return None


def _wait_until_ready(process: "subprocess.Popen[bytes]", url: str, stop: threading.Event) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while not stop.wait(0.2):
        response = _probe(url, 2)
        if response is not None and response.status_code == 200:
            return True
        if response is not None and response.status_code == 503 and "error" in response.json():
            raise ModelFileError(response.json()["error"])
        if process.poll() is not None or time.monotonic() > deadline:
            raise TextCNNError(
                "TorchServe did not start. Its messages are above; if the model is a .mar, "
                "make it again with: textcnn export MODEL --format mar"
            )
    return False


def _drain(metrics_urls: Sequence[str]) -> None:
    """Wait until no request has been answered for a moment. TorchServe itself would drop them.

    The queue is in order, so each scrape also waits for every request that is in it.
    """
    deadline = time.monotonic() + GRACE_SECONDS - 5
    before = None
    while (left := deadline - time.monotonic()) > 0:
        pages = "".join(page.text for url in metrics_urls if (page := _probe(url, left)))
        counts = re.findall(r"^textcnn_requests_total.*", pages, re.MULTILINE)
        if not counts or counts == before:
            return
        before = counts
        time.sleep(_QUIET_SECONDS)


def _stop(process: "subprocess.Popen[bytes]", folder: Path) -> None:
    # Java goes first, and stops its workers in good order. The supervisor ends whatever is left.
    with suppress(OSError, ValueError, subprocess.TimeoutExpired):
        if process.poll() is None:
            os.kill(int((folder / ".model_server.pid").read_text()), signal.SIGTERM)
            process.wait(5)
