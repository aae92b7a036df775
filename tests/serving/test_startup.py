import dataclasses
import json
import subprocess
import zipfile

import psutil
import pytest

from tests.support import altered, command, need, running, still_running
from textcnn.http.sockets import free_ports, listen


@pytest.mark.parametrize("runtime", ["kserve", "torchserve"])
def test_a_model_that_fails_its_probes_never_becomes_ready(classifier, tmp_path, runtime):
    from textcnn_serving.torchserve.archive import write_layout

    if runtime == "torchserve":
        need("java")
    text = dataclasses.replace(classifier.sections.text, traditional="", simplified="")
    write_layout(altered(classifier, text=text), tmp_path, "textcnn")
    line = command("serve", tmp_path, "--runtime", runtime, "--port", free_ports(1)[0], "--json")
    done = subprocess.run(line, capture_output=True, text=True, timeout=100)
    assert (done.returncode, done.stdout) == (2, "")
    assert "fails its probes" in done.stderr


def test_torchserve_without_java_says_what_to_install(cli, model_path, monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert cli("serve", model_path, "--runtime", "torchserve").refused("Java 17", "openjdk")


def test_export_writes_an_archive_or_the_folder_that_kserve_mounts(cli, model_path, tmp_path):
    cli("export", model_path, "--format", "mar", "-o", "one.mar")
    cli("export", model_path, "--format", "mar", "-o", "store")
    assert (tmp_path / "one.mar").read_bytes() == (
        tmp_path / "store/model-store/textcnn.mar"
    ).read_bytes()
    assert zipfile.ZipFile(tmp_path / "one.mar").read("model.textcnn") == model_path.read_bytes()
    config = dict(
        line.split("=", 1)
        for line in (tmp_path / "store/config/config.properties").read_text().splitlines()
    )
    assert (
        json.loads(config["model_snapshot"])["models"]["textcnn"]["1.0"]["marName"] == "textcnn.mar"
    )
    assert "service_envelope" not in config


def test_killing_the_command_ends_java_and_its_workers_and_removes_its_folder(
    model_path, tmp_path, tmp_path_factory, monkeypatch
):
    need("java")
    monkeypatch.setenv("TMPDIR", str(scratch := tmp_path_factory.mktemp("t")))
    with running(tmp_path, "serve", model_path, "--runtime", "torchserve") as server:
        family = psutil.Process(server.process.pid).children(recursive=True)
        assert "java" in [process.name() for process in family]
        server.process.kill()
        assert still_running(family) == []
    assert list(scratch.iterdir()) == []


def test_a_free_port_is_kept_from_other_sockets_until_its_server_binds_it():
    ports = set(free_ports(200))
    handed_out = set()
    for _ in range(2_000):
        with listen("127.0.0.1", 0) as other:
            handed_out.add(other.getsockname()[1])
    assert len(ports) == 200
    assert not ports & handed_out
    for port in ports:
        listen("127.0.0.1", port).close()
