"""Simulate ten weeks of traffic from the demo titles, with two planted problems, and test it.

The model trains without the sports titles, and the traffic is titles that it never saw. In weeks 4
and 5 a caller garbles a tenth of them; from week 8, sports arrives as a new topic.
"""

import datetime as dt
import shutil
from pathlib import Path

import numpy as np

import textcnn
from textcnn.data.dataset import read_dataset
from textcnn.data.output.new_table import write_table
from textcnn.data.source import Source
from textcnn.settings import DriftSettings
from textcnn.workflows.demo import CREDIT, fetch_demo
from textcnn_monitoring.models import Models
from textcnn_monitoring.stage import Outputs, run_drift

FOLDER = Path("reports/monitor-demo")
WEEKS, ROWS_A_WEEK, NEW_TOPIC = 10, 350, "sports"


def main() -> None:
    if not (titles := FOLDER / "titles.tsv").exists():
        fetch_demo(titles)
    print(CREDIT, "Training without one topic...", flush=True)
    data, random = read_dataset(Source(titles)), np.random.default_rng(0)
    is_new = np.array(data.labels) == NEW_TOPIC
    old, new = (random.permutation(np.flatnonzero(side)) for side in (~is_new, is_new))
    training = data.take(old[WEEKS * ROWS_A_WEEK :])
    model = textcnn.train(training)
    model.save(FOLDER / "model.textcnn")

    today = dt.date.today()
    first_monday, rows = today - dt.timedelta(today.weekday(), weeks=WEEKS), []
    for week in range(WEEKS):
        texts = data.take(old[week * ROWS_A_WEEK :][:ROWS_A_WEEK]).texts
        if week in (3, 4):
            texts[::10] = [text.encode().decode("cp1252", "replace") for text in texts[::10]]
        if week >= 7:
            texts[:100] = data.take(new[100 * (week - 7) :][:100]).texts
        monday = first_monday + dt.timedelta(weeks=week)
        rows += [(monday + dt.timedelta(at % 7), text) for at, text in enumerate(texts)]
    write_table(traffic := FOLDER / "simulated-traffic.csv", ["day", "text"], rows)

    shutil.rmtree(FOLDER / "workspace", ignore_errors=True)
    outputs = Outputs(FOLDER / "report.html", FOLDER / "workspace", "simulated traffic")
    source, weekly = Source(traffic, time="day"), DriftSettings(by="week")
    for window in run_drift(Models(model), source, weekly, outputs, []).windows:
        print(
            (window.time or "")[:10], window.entry.verdict.partition(":")[0], window.new_phrases.en
        )


if __name__ == "__main__":
    main()
