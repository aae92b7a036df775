import contextlib
import os
import re
import signal
import socket
import subprocess
import sys

import httpx
import pandas as pd
import pytest

import textcnn
from tests.support import QUICK_FLAGS, ROOT, eventually, need, planted
from textcnn.export.mlflow_model import export_mlflow, imported_mlflow
from textcnn.http.sockets import free_ports
from textcnn.workflows.tracking import track

TEXTS = [*planted(400, 5).texts, None]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    need("java")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        from pyspark.sql import SparkSession

        settings = {
            "spark.ui.enabled": "false",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        }
        with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
            yield session


@pytest.fixture(scope="module")
def exported(classifier, tmp_path_factory):
    export_mlflow(classifier, folder := tmp_path_factory.mktemp("mlflow") / "model")
    return folder


@contextlib.contextmanager
def started(*line):
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}"

    def is_ready():
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"{url}/health").is_success

    imported_mlflow()
    line = [*line, "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    with subprocess.Popen(line, start_new_session=True) as server:
        try:
            assert eventually(is_ready, 90)
            yield url
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def labels(classifier, none=""):
    return [answer.label or none for answer in classifier.predict(TEXTS)]


def test_the_manuals_lines_on_two_spark_workers(
    spark, classifier, model_path, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    classifier.save("tickets.textcnn")
    backlog = spark.createDataFrame(list(enumerate(TEXTS)), "id long, text string").repartition(2)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/tables.md").read_text("utf-8"), re.S)
    names = {"backlog": backlog}
    exec(next(block for block in blocks if "mapInArrow" in block), names)
    rows = names["scored"].orderBy("id").collect()
    assert [row.predicted_label for row in rows] == labels(classifier, None)
    assert rows[-1].confidence is None


def test_mlflow_loads_it_and_it_holds_no_pickle(exported, classifier):
    model = imported_mlflow().pyfunc.load_model(str(exported))
    frame = pd.DataFrame({"text": TEXTS})
    expected = classifier.predict_table(frame).drop(columns="text")
    assert model.predict(frame).equals(expected.fillna({"predicted_label": "", "reason": ""}))
    assert model.metadata.signature.outputs.input_names() == list(model.predict(frame))
    assert not [x for x in exported.rglob("*") if x.suffix in (".pkl", ".pickle")]
    assert "textcnn" not in (exported / "requirements.txt").read_text()


@pytest.mark.parametrize(
    "cells",
    [
        [None, None],
        [float("nan")] * 2,
        [404, 500],
        pd.array([404, None], "Int64"),
        pd.Categorical(["快递", None]),
        pd.array(["快递", None], "string"),
    ],
)
def test_mlflow_takes_any_column_that_predict_table_takes(exported, classifier, cells):
    frame = pd.DataFrame({"text": cells})
    scored = imported_mlflow().pyfunc.load_model(str(exported)).predict(frame)
    assert (
        scored["reason"].tolist() == classifier.predict_table(frame)["reason"].fillna("").tolist()
    )


def test_mlflows_server(exported, classifier):
    with started("mlflow", "models", "serve", "-m", exported, "--env-manager", "local") as url:
        body = {"dataframe_records": [{"text": text} for text in TEXTS]}
        answers = httpx.post(f"{url}/invocations", json=body, timeout=30).json()["predictions"]
    assert [answer["predicted_label"] for answer in answers] == labels(classifier)


def test_mlflows_spark_udf(spark, exported, classifier):
    score = imported_mlflow().pyfunc.spark_udf(spark, str(exported), env_manager="local")
    backlog = spark.createDataFrame(list(enumerate(TEXTS)), "id long, text string")
    rows = backlog.withColumn("answer", score("text")).orderBy("id").collect()
    assert [row.answer.predicted_label for row in rows] == labels(classifier)
    assert rows[0].answer.reason == ""


def test_an_export_replaces_an_export_and_nothing_else(cli, model_path, tmp_path):
    line = "export", model_path, "--format", "mlflow", "-o", "out"
    assert [cli(*line).status for _ in range(2)] == [0, 0]
    (tmp_path / "out/notes.txt").write_text("mine")
    assert cli(*line).refused("other things")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_training_is_tracked_and_outlives_the_tracking_server(cli, tmp_path, monkeypatch):
    planted(200).save(tmp_path / "rows.jsonl")
    line = "train", "rows.jsonl", *QUICK_FLAGS, "--json", "-o"
    store = "--backend-store-uri", f"sqlite:///{tmp_path}/runs.db"
    with started(need(ROOT / "build/mlflow/bin/mlflow"), "server", *store) as url:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
        trained = cli(*line, "first.textcnn").json
        client = imported_mlflow().MlflowClient()
        (run,) = client.search_runs([client.get_experiment_by_name("textcnn").experiment_id])
        assert run.data.metrics["validation_macro_f1"] == trained["macro_f1"]
        assert (run.data.params["train.filters"], run.info.status) == ("32", "FINISHED")
        assert [x.path for x in client.list_artifacts(run.info.run_id)] == ["report.html"]
    assert "is not logged" in cli(*line, "second.textcnn").err
    assert textcnn.Classifier.load(tmp_path / "second.textcnn").version == trained["version"]


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("./mlruns", "sqlite:///"),
        ("http://me:s3cr%40t@127.0.0.1:{port}", "Connection refused"),
        ("http://127.0.0.1:{port}/?token=s3cr", "Connection refused"),
        ("other://me:s3cr@127.0.0.1:{port}", "unsupported URI"),
    ],
)
def test_a_refused_tracking_address_gets_its_cause_and_shows_no_password(
    classifier, tmp_path, monkeypatch, address, cause
):
    monkeypatch.chdir(tmp_path)
    notes = []
    with socket.socket() as unused:  # It does not listen.
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address.format(port=unused.getsockname()[1]))
        track(classifier, notes.append)
    assert cause in str(notes[0])
    assert "s3cr" not in str(notes[0])
