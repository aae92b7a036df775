"""Everything that touches S3, against a real S3 server."""

import json
import subprocess
import sys

import pytest
import yaml

from tests.support import QUICK_FLAGS, ROOT, fit, need, planted, running, shell, with_targets
from textcnn.errors import StorageError
from textcnn_serving import s3, storage
from textcnn_serving.registry import Registry


def test_a_run_takes_its_data_its_parent_and_its_targets_from_s3(
    cli, bucket, tmp_path, monkeypatch, s3_server
):
    planted(1_000, noise=0.03).save(tmp_path / "rows.jsonl")
    cli("init", "project", "--data", "rows.jsonl")
    shell(
        tmp_path / "project",
        f"dvc remote add -d store {bucket}/dvc && dvc push && git commit -qam remote",
    )
    weak = with_targets(fit(planted(300, 7, 0.9)), keep_in_scope=0.9)
    Registry(registry := f"{bucket}/registry").publish(weak, None)
    storage.write(f"{bucket}/old.textcnn", weak.to_bytes())
    run = (
        "pipeline",
        "run",
        "--repo",
        f"file://{tmp_path}/project",
        "--data",
        "data/rows.jsonl",
        "--registry",
        registry,
    )
    flags = *QUICK_FLAGS, "--set", f"train.start_from={bucket}/old.textcnn", "--json"
    with monkeypatch.context() as pod:  # There, the plain variables are those of KFP's own store.
        for name, value in s3_server.items():
            pod.setenv(s3.PREFIX + name, value)
            pod.setenv(name, value if "ENDPOINT" in name else "not ours")
        result = cli(*run, *flags).json
    new = Registry(registry).load()
    assert (result["published"], new.file.record.provenance.origin.parent) == (
        new.version,
        weak.version,
    )
    assert new.sections.policy.targets == weak.sections.policy.targets
    assert Registry(registry).listing().versions[-1].verdict == "promote"

    Registry(registry).roll_back()
    again = cli(*run, *flags).json
    assert (again["verdict"], Registry(registry).current()) == ("reject", weak.version)
    assert "rolled back" in again["reasons"][0]


def test_batch_scoring_reads_and_writes_s3(cli, bucket, classifier):
    Registry(f"{bucket}/registry").publish(classifier, None)
    storage.write(f"{bucket}/in.csv", "text\n快递\n掉色\n".encode())
    flags = (
        "--data",
        f"{bucket}/in.csv",
        "--registry",
        f"{bucket}/registry",
        "-o",
        f"{bucket}/out.jsonl",
    )
    assert cli("pipeline", "run", "batch", *flags, "--json").json["rows"] == 2
    answers = map(json.loads, storage.read(f"{bucket}/out.jsonl").splitlines())
    assert [answer["predicted_label"] for answer in answers] == ["物流", "质量"]


def test_folder_markers_are_not_files(bucket, tmp_path):
    for key, body in {
        "data/": b"",
        "data/a/": b"",
        "data/empty/": b"",
        "data/a/1.txt": b"one",
    }.items():
        s3.file_system(bucket[5:]).call_s3("put_object", Bucket=bucket[5:], Key=key, Body=body)
    for number, uri in enumerate((f"{bucket}/data", f"{bucket}/data/")):
        storage.download(uri, copy := tmp_path / str(number))
        assert {
            x.relative_to(copy).as_posix(): x.read_text() for x in copy.rglob("*") if x.is_file()
        } == {"a/1.txt": "one"}


def test_wrong_credentials_and_a_wrong_bucket_say_what_to_check(
    cli, bucket, monkeypatch, tmp_path, model_path
):
    assert cli("registry", "publish", model_path, "--registry", f"{bucket}x/r").refused(
        "bucket's name"
    )
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert cli("registry", "list", "--registry", f"{bucket}/r").refused("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(StorageError, match="refused access"):
        storage.download(f"{bucket}/rows.csv", tmp_path / "rows.csv")


@pytest.mark.parametrize("runtime", ["kserve", "torchserve"])
def test_kserves_initialiser_downloads_a_version_that_the_manifests_command_serves(
    cli, bucket, classifier, model_path, tmp_path, runtime
):
    if runtime == "torchserve":
        need("java")
    (registry := Registry(f"{bucket}/registry")).publish(classifier, None)
    program = "import sys; from kserve_storage import Storage; Storage.download(*sys.argv[1:])"
    subprocess.run(
        [
            sys.executable,
            "-c",
            program,
            registry.version_uri(classifier.version),
            tmp_path / "models",
        ],
        check=True,
    )
    manifest = yaml.safe_load((ROOT / f"serving/manifests/runtimes/{runtime}.yaml").read_bytes())
    arguments = [
        word.replace("/mnt/models", "models").replace("{{.Name}}", "tickets")
        for word in manifest["spec"]["containers"][0]["args"]
        if not word.startswith(("--host", "--port", "--grpc-port"))
    ]
    with running(tmp_path, *arguments) as server:
        assert cli("check", model_path, server.url, "--name", "tickets", "--json").json["ok"]
