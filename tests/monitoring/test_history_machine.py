"""Whatever happens in whatever order, the history is what a few lines say that it must be.

After every step, the page, the JSON, the metrics and the message all say the same.
"""

import datetime as dt
import html
import itertools
import re
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import apprise
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support import another_version, give_labels, planted, with_targets, write_log
from textcnn import Classifier
from textcnn.data.source import Source
from textcnn.settings import DriftSettings
from textcnn.traffic.folders import segments
from textcnn.traffic.matching import TrueLabel
from textcnn_monitoring.dashboard.metrics import metrics_page
from textcnn_monitoring.dashboard.pages import page_for
from textcnn_monitoring.health import Health
from textcnn_monitoring.history import History
from textcnn_monitoring.models import Models
from textcnn_monitoring.stage import Outputs, run_drift
from textcnn_monitoring.versions import changes_in

MONDAY = dt.datetime(2026, 3, 2, tzinfo=dt.UTC).timestamp()
HOUR = 3_600
DAY = 86_400
ROWS = 400  # So many right labels end any miss.
IDS = list(map(str, range(ROWS)))  # Every batch uses them again.


@dataclass
class Batch:
    time: float
    model: Classifier
    is_damaged: bool  # in its first tenth
    texts: list[str]
    file: Path
    is_wrong: bool | None = None  # by the labels of its sound texts, if they have come
    is_seen: bool = False  # by a run
    seen_wrong: bool | None = None

    @property
    def window(self):
        return self.time // DAY * DAY, self.model.file.base_version


def expected_kinds(seen):
    """The model of the open problems, by the newest day of texts and the newest day of labels."""
    last = seen[-1]
    kinds = {"preprocessing" for batch in seen if batch.window == last.window and batch.is_damaged}
    labelled = [x for x in seen if x.model is last.model and x.seen_wrong is not None]
    if any(batch.seen_wrong and batch.window == labelled[-1].window for batch in labelled):
        kinds |= {"confidence", "promise"} if last.model.sections.policy.targets else {"confidence"}
    return sorted(kinds)


def expected(seen, now, updated):
    """The model: rows by day and model, the changes of version, the state and its causes."""
    rows = Counter(batch.window for batch in seen for _ in range(ROWS))
    changes = [
        (b.time, b.model.version) for a, b in itertools.pairwise(seen) if a.model is not b.model
    ]
    if not seen or (kinds := expected_kinds(seen)):
        return rows, changes, *(("drift", kinds) if seen else ("no_verdict", []))
    stale = "no_traffic" if now - updated <= 2 * DAY else "not_updated"
    return rows, changes, "healthy" if now - seen[-1].time <= 2 * DAY else stale, []


def test_the_history_follows_its_model(classifier, tmp_path_factory, monkeypatch):
    careful = with_targets(classifier, precision=0.9)
    versions = [careful, with_targets(classifier, precision=0.92), another_version(classifier)]
    assert len({model.file.base_version for model in versions}) == 2
    by_version = {model.version: model for model in versions}
    messages = []
    reached = set()
    monkeypatch.setattr(apprise.Apprise, "notify", lambda _, *own, **__: not messages.append(own))

    class Life(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.folder = tmp_path_factory.mktemp("life")
            self.log = self.folder / "log"
            self.log.mkdir()
            self.published = [careful]
            self.batches = []
            self.now = self.updated = MONDAY
            self.printed = None
            monkeypatch.setattr(time, "time", lambda: self.now)
            messages.clear()
            self.serve(2, False)
            self.run_again(None)

        def drift(self, path, model, **asked):
            source = Source(path, time="day" if path.is_file() else None)
            workspace = self.folder / "workspace"
            outputs = Outputs(workspace=workspace, language="en", notify=["json://127.0.0.1"])
            chosen = DriftSettings(timezone="UTC", **asked)
            return run_drift(Models(model, by_version.get), source, chosen, outputs, [])

        def whole_windows(self):
            """The batches whose labels can still count."""
            broken = {batch.window for batch in self.batches if not batch.file.exists()}
            return [batch for batch in self.batches if batch.window not in broken]

        @rule(hours=st.sampled_from([2, 5, 20]), is_damaged=st.booleans())
        def serve(self, hours, is_damaged):
            self.now += hours * HOUR
            texts = planted(ROWS, 100 + len(self.batches), 0.1).texts
            texts[:40] = [f"<p>{text}" if is_damaged else text for text in texts[:40]]
            write_log(self.log, self.published[-1], texts, when=self.now, ids=IDS)
            file = segments(self.log)[-1]
            self.batches.append(Batch(self.now, self.published[-1], is_damaged, texts, file))

        @precondition(lambda self: self.whole_windows())
        @rule(age=st.integers(0, 2), is_wrong=st.booleans(), then_run=st.booleans())
        def label_late_or_correct(self, age, is_wrong, then_run):
            batch = self.whole_windows()[-1 - age % len(self.whole_windows())]
            reason = None if batch.is_wrong is None else "correction"
            other = {"物流": "质量"}
            labels = [
                TrueLabel(
                    (other.get(x.label, "物流") if is_wrong else x.label,), name, text, reason
                )
                for x, name, text in zip(
                    batch.model.predict(batch.texts), IDS, batch.texts, strict=True
                )
            ]
            assert give_labels(self.log, labels).counts()["matched"] == ROWS
            batch.is_wrong = is_wrong
            if then_run:
                self.run_again(None)

        @rule(model=st.sampled_from(versions))
        def publish(self, model):
            self.published.append(model)

        @precondition(lambda self: len(self.published) > 1)
        @rule()
        def roll_back(self):
            self.published.pop()

        @rule()
        def wait(self):
            self.now += 30 * HOUR

        @precondition(lambda self: any(batch.file.exists() for batch in self.batches))
        @rule()
        def expire(self):
            self.run_again(None)
            next(batch.file for batch in self.batches if batch.file.exists()).unlink()

        @rule(model=st.sampled_from(versions), by=st.sampled_from([None, "day"]))
        def test_a_file(self, model, by):
            day = dt.datetime.fromtimestamp(self.now, dt.UTC).date()
            rows = ["day,text", *(f"{day},<p>{text}" for text in planted(100).texts)]
            (path := self.folder / "sample.csv").write_text("\n".join(rows), "utf-8")
            self.drift(path, model, by=by)

        @rule(by=st.sampled_from([None, "day", "week"]))
        def run_again(self, by):
            self.printed = self.drift(self.log, self.published[-1], by=by).as_dict()
            for batch in self.batches:
                batch.is_seen, batch.seen_wrong = True, batch.is_wrong
            self.updated = self.now

        @invariant()
        def everything_says_what_the_model_does(self):
            history = History.of(self.folder / "workspace", "textcnn")
            rows = Counter((x.start, x.model) for x in history.windows for _ in range(x.rows))
            changes = [(x.time, x.version) for x in changes_in(x.versions for x in history.windows)]
            health = Health.of(history)
            seen = [batch for batch in self.batches if batch.is_seen]
            assert (rows, changes, health.state, health.kinds) == expected(
                seen, self.now, self.updated
            )
            reached.add(tuple(health.kinds))

            page = html.unescape(page_for([history], {}, "en"))
            assert re.findall(r'class="status (\w+)', page) == [health.state]
            assert sorted(set(re.findall(r'data-kind="(\w+)"', page))) == health.kinds
            metrics = metrics_page([history]).decode()
            gauge = {"drift": 1, "healthy": 0}.get(health.state, -1)
            assert f'textcnn_drift{{project="textcnn"}} {gauge}.0' in metrics
            assert sorted(re.findall(r'drift_cause\{kind="(\w+)"', metrics)) == health.kinds
            assert sorted({cause["kind"] for cause in self.printed["causes"]}) == health.kinds
            assert self.printed["model_version"] == seen[-1].model.version
            precision = self.printed["served"]["precision"]
            assert re.findall(r"served_precision\{.*\} (.*)", metrics) == [str(precision)] * (
                precision is not None
            )
            shown = re.search(r'class="precision">.*?<dd>\s*(.*?)\s*<', page, re.DOTALL)[1]
            assert shown == ("not measured" if precision is None else f"{precision:.1%}")
            body, title = messages[-1] if messages else ("", "Healthy")
            assert re.findall(r"Cause: (\w+)", body) == health.kinds
            if self.now == self.updated:  # Only the page and the metrics see time pass.
                assert (
                    self.printed["health"],
                    f'"verdict">{self.printed["verdict"]}<' in page,
                ) == (health.state, True)
                assert title.endswith(
                    re.search(r"<h1>(.*?)( since|<)", page)[1].replace("No drift", "Healthy")
                )

    run_state_machine_as_test(Life, settings=settings(max_examples=20, stateful_step_count=25))
    assert {(), ("preprocessing",), ("confidence", "preprocessing", "promise")} <= reached
