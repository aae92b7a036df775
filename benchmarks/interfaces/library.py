"""The Python functions, Java, JavaScript and Spark."""

import os
import sys
from collections.abc import Iterator

import pandas
import polars
import pyarrow

from benchmarks import native, peers
from benchmarks.harness import best_seconds, class_numbers, fastest
from benchmarks.interfaces.case import Case, Timing


def python(case: Case) -> Iterator[Timing]:
    model = case.model
    texts = case.texts(3_000)
    rows = case.training
    rival = peers.fit_fasttext(rows.texts, class_numbers(rows.labels, rows.classes), 0, tune=False)
    line = peers.fasttext_line
    frames = {
        x.__module__: x({"text": texts})
        for x in (pandas.DataFrame, polars.DataFrame, pyarrow.table)
    }
    works = {
        "proba": lambda: model.predict_proba(texts),
        "predict": lambda: model.predict(texts),
        "labels": lambda: [answer.label for answer in model.predict(texts)],
        "one": lambda: [model.predict([text])[0].label for text in texts],
        "explain": lambda: [model.explain(text) for text in texts],
        "fastText": lambda: rival.predict(list(map(line, texts))),
        "fastText, one": lambda: [rival.predict([line(text)]) for text in texts],
        **{name: lambda x=x: model.predict_table(x, "text") for name, x in frames.items()},
    }
    us = {name: 1e6 * seconds / len(texts) for name, seconds in fastest(works, 15).items()}
    yield Timing("predict_proba", us["proba"], "fastText", us["fastText"], 1 / 5)
    yield Timing("predict", us["predict"], "predict_proba", us["proba"], 1.5)
    yield Timing("predict, and each label", us["labels"], "predict_proba", us["proba"])
    yield Timing("predict([text])[0].label", us["one"], "fastText", us["fastText, one"], 1 / 3)
    yield Timing("explain", us["explain"], "predict([text])", us["one"])
    for name in frames:
        yield Timing(f"predict_table, {name.split('.')[0]}", us[name], "predict_proba", us["proba"])
    for name, ratio in native.bindings(case.path, texts, case.folder).items():
        yield Timing(name.split(",")[0], ratio * us["proba"], "predict_proba", us["proba"])


def spark(case: Case) -> Iterator[Timing]:
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    from pyspark.sql import SparkSession
    from pyspark.sql.pandas.types import from_arrow_schema

    model = case.model
    count = 2_000_000
    polars.DataFrame({"text": case.texts(count // 4)}).write_parquet(path := case.folder / "part")

    def microseconds(workers: int) -> float:
        builder = SparkSession.builder.master(f"local[{workers}]").config("spark.ui.enabled", False)
        with builder.getOrCreate() as session:
            backlog = session.read.parquet(*[str(path)] * 4)
            schema = from_arrow_schema(model.predict_table(backlog.limit(0).toArrow()).schema)
            scored = backlog.mapInArrow(lambda x: map(model.predict_table, x), schema)
            return 1e6 * best_seconds(scored.write.format("noop").mode("overwrite").save, 3) / count

    yield Timing("Spark, two workers", microseconds(2), "one worker", microseconds(1))
