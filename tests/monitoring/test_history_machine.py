"""Whatever happens in whatever order, the history is what a few lines say that it must be."""

import datetime as dt
import itertools
import time
from collections import Counter
from typing import NamedTuple

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support import another_version, planted, with_targets, write_log
from textcnn.data.source import Source
from textcnn.settings import DriftSettings
from textcnn.traffic.reading import segments
from textcnn_monitoring import judging
from textcnn_monitoring.health import Health
from textcnn_monitoring.history import History
from textcnn_monitoring.models import Models
from textcnn_monitoring.stage import Outputs, run_drift
from textcnn_monitoring.versions import changes_in

MONDAY = dt.datetime(2026, 3, 2, tzinfo=dt.UTC).timestamp()
HOUR = 3_600
DAY = 86_400
TEXTS = {False: planted(100, 41, 0.1).texts, True: [f"<p>{x}" for x in planted(100, 42).texts]}


class Batch(NamedTuple):
    time: float
    version: str
    base: str
    is_damaged: bool


def expected(seen, now, updated):
    """The model: rows by day and model, the changes of version, and the health."""
    rows = Counter((x.time // DAY * DAY, x.base) for x in seen for _ in range(100))
    changes = [(b.time, b.version) for a, b in itertools.pairwise(seen) if a.version != b.version]
    if not seen:
        return rows, changes, "no_verdict"
    last = seen[-1]
    if any(x.is_damaged and (x.time // DAY, x.base) == (last.time // DAY, last.base) for x in seen):
        return rows, changes, "drift"
    stale = "no_traffic" if now - updated <= 2 * DAY else "not_updated"
    return rows, changes, "healthy" if now - last.time <= 2 * DAY else stale


def test_the_history_follows_its_model(classifier, tmp_path_factory, monkeypatch):
    versions = [classifier, with_targets(classifier, precision=0.9), another_version(classifier)]
    assert len({x.file.base_version for x in versions}) == 2
    by_version = {x.version: x for x in versions}
    monkeypatch.setattr(judging, "write_snapshot", lambda *_: None)  # Evidently's, which are slow

    class Life(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.folder = tmp_path_factory.mktemp("life")
            self.log = self.folder / "log"
            self.log.mkdir()
            self.published = [classifier]
            self.logged = {}
            self.seen = set()
            self.now = self.updated = MONDAY
            monkeypatch.setattr(time, "time", lambda: self.now)
            self.run_again(None)

        def drift(self, path, model, **asked):
            source = Source(path, time="day" if path.is_file() else None)
            outputs = Outputs(workspace=self.folder / "workspace")
            chosen = DriftSettings(timezone="UTC", **asked)
            run_drift(Models(model, by_version.get), source, chosen, outputs, [])

        @rule(hours=st.sampled_from([2, 5, 20]), is_damaged=st.booleans())
        def serve(self, hours, is_damaged):
            self.now += hours * HOUR
            model = self.published[-1]
            write_log(self.log, model, TEXTS[is_damaged], when=self.now)
            batch = Batch(self.now, model.version, model.file.base_version, is_damaged)
            self.logged[segments(self.log)[-1]] = batch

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

        @precondition(lambda self: self.logged)
        @rule()
        def expire(self):
            oldest = min(self.logged)
            oldest.unlink()
            del self.logged[oldest]

        @rule(
            model=st.sampled_from(versions),
            is_damaged=st.booleans(),
            by=st.sampled_from([None, "day"]),
        )
        def check_a_file(self, model, is_damaged, by):
            day = dt.datetime.fromtimestamp(self.now, dt.UTC).date()
            rows = ["day,text", *(f"{day},{text}" for text in TEXTS[is_damaged] * 2)]
            (path := self.folder / "sample.csv").write_text("\n".join(rows), "utf-8")
            self.drift(path, model, by=by)

        @rule(by=st.sampled_from([None, "day", "week"]))
        def run_again(self, by):
            self.drift(self.log, self.published[-1], by=by if self.seen else "day")
            self.seen.update(self.logged.values())
            self.updated = self.now

        @invariant()
        def the_history_is_as_expected(self):
            history = History.of(self.folder / "workspace", "textcnn")
            rows = Counter((x.start, x.model) for x in history.windows for _ in range(x.rows))
            changes = [(x.time, x.version) for x in changes_in(x.versions for x in history.windows)]
            found = rows, changes, Health.of(history).state
            assert found == expected(sorted(self.seen), self.now, self.updated)

    run_state_machine_as_test(Life, settings=settings(max_examples=25, stateful_step_count=25))
