import contextlib
import json
import os
import signal
import subprocess
import sys
import uuid
from dataclasses import dataclass

import httpx
import pytest
from hypothesis import settings

from tests.support import ROOT, eventually, fit, need, planted
from textcnn import Classifier

pytest_plugins = ["tests.kubernetes.control_plane", "tests.training.tiny_models"]
settings.register_profile("quick", max_examples=150, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])  # noqa: PTH120
os.environ["PATH"] += f"{os.pathsep}{ROOT / 'build/servers/bin'}"
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def rows():
    return planted(3_000, noise=0.1)


@pytest.fixture(scope="session")
def model_path(rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "planted.textcnn"
    fit(rows).save(path)
    return path


@pytest.fixture(scope="session")
def classifier(model_path):
    return Classifier.load(model_path)


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 3), self.err
        return json.loads(self.out)

    @property
    def lines(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.split("\n") if line]

    def refused(self, *words):
        return self.status == 2 and not self.out and all(word in self.err for word in words)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the real entry point in this process, in an empty folder."""
    from textcnn_cli.app import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["textcnn", *map(str, arguments)])
        before = signal.getsignal(signal.SIGTERM)
        with pytest.raises(SystemExit) as ended:
            main()
        signal.signal(signal.SIGTERM, before)
        return Result(ended.value.code, *capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def page():
    """A Chromium page. It fails the test on a dialog, or on a request that leaves this machine."""
    from playwright.sync_api import sync_playwright

    program = need("chromium", "google-chrome")
    faults = []

    def route(request):
        if request.request.url.startswith(("http://127.0.0.1:", "file:")):
            request.continue_()
        else:
            faults.append(request.request.url)
            request.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        opened = browser.new_page(viewport={"width": 1200, "height": 900})
        opened.route("**/*", route)
        opened.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        yield opened
        browser.close()
    assert not faults


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """MinIO on loopback. Gives the variables that a client needs."""
    from textcnn.http.sockets import free_ports

    program = need("minio")
    folder = tmp_path_factory.mktemp("s3")
    (port, console) = free_ports(2)
    key = "tester"
    secret = "a test secret"
    url = f"http://127.0.0.1:{port}"
    quiet = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
    environment = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": key,
        "MINIO_ROOT_PASSWORD": secret,
        **quiet,
    }
    addresses = "--address", f"127.0.0.1:{port}", "--console-address", f"127.0.0.1:{console}"

    def is_ready():
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"{url}/minio/health/cluster").is_success

    line = [program, "server", "--quiet", *addresses, folder / "data"]
    with subprocess.Popen(line, env=os.environ | environment, stderr=subprocess.DEVNULL) as server:
        try:
            assert eventually(is_ready, 60)
            yield {
                "AWS_ACCESS_KEY_ID": key,
                "AWS_SECRET_ACCESS_KEY": secret,
                "AWS_ENDPOINT_URL": url,
                "AWS_DEFAULT_REGION": "us-east-1",
            }
        finally:
            server.kill()


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """The URI of a new bucket, with its credentials in the environment."""
    from textcnn_serving import s3

    for name, value in s3_server.items():
        monkeypatch.setenv(name, value)
    name = uuid.uuid4().hex
    s3.file_system(name).mkdir(name)
    return f"s3://{name}"
