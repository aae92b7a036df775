"""Simulate ten weeks of traffic from the demo titles, with two planted problems, and test it.

The model trains without the sports titles, and the traffic is titles that it never saw. In weeks 4
and 5 a caller garbles a tenth of them; from week 8, sports arrives as a new topic. Half of the
texts get their true label back.
"""

import shutil
import time
from pathlib import Path

import numpy as np

import textcnn
from textcnn.data.dataset import read_dataset
from textcnn.data.source import Source
from textcnn.settings import DriftSettings
from textcnn.traffic.feedback import add_labels
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.matching import TrueLabel
from textcnn.traffic.table import TrafficTable
from textcnn.traffic.writing import LogSettings, LogWriter
from textcnn.workflows.demo import CREDIT, fetch_demo
from textcnn_monitoring.models import Models
from textcnn_monitoring.stage import Outputs, run_drift
from textcnn_monitoring.wording import phrases_sentence

FOLDER = Path("reports/monitor-demo")
WEEKS = 10
ROWS_A_WEEK = 350
NEW_TOPIC = "sports"


def main() -> None:
    if not (titles := FOLDER / "titles.tsv").exists():
        fetch_demo(titles)
    print(CREDIT, "Training without one topic...", flush=True)
    data = read_dataset(Source(titles))
    random = np.random.default_rng(0)
    is_new = np.array(data.labels) == NEW_TOPIC
    old, new = (random.permutation(np.flatnonzero(side)) for side in (~is_new, is_new))
    training = data.take(old[WEEKS * ROWS_A_WEEK :])
    model = textcnn.train(training)
    model.save(FOLDER / "model.textcnn")

    log = FOLDER / "traffic"
    for folder in (log, FOLDER / "workspace"):
        shutil.rmtree(folder, ignore_errors=True)
    writer = LogWriter(LogSettings(str(log)))
    true_labels = []
    for week in range(WEEKS):
        places = old[week * ROWS_A_WEEK :][:ROWS_A_WEEK].copy()
        if week >= 7:
            places[:100] = new[100 * (week - 7) :][:100]
        rows = data.take(places)
        texts = rows.texts
        if week in (3, 4):
            texts[::10] = [text.encode().decode("cp1252", "replace") for text in texts[::10]]
        ids = list(map(str, places))
        moment = time.time() - (WEEKS - 1 - week) * 7 * 86_400
        writer.append(Logbook(model, True).records(texts, model.engine.scores(texts), moment, ids))
        true_labels += [TrueLabel((x,), name) for x, name in zip(rows.labels, ids, strict=True)][
            ::2
        ]
    add_labels(TrafficTable(log), true_labels)

    outputs = Outputs(FOLDER / "report.html", FOLDER / "workspace", "simulated traffic")
    summary = run_drift(Models(model), Source(log), DriftSettings(by="week"), outputs, [])
    for window in summary.windows:
        verdict = window.said.en.partition(":")[0]
        print((window.time or "")[:10], verdict, phrases_sentence(window.phrases).en)


if __name__ == "__main__":
    main()
