import time
import uuid

import httpx
import pytest

from tests.support import another_version, fit, planted, running, with_targets, write_log
from textcnn.data.dataset import Dataset
from textcnn.data.output.new_table import write_table
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.writing import LogSettings, LogWriter
from textcnn_monitoring.history import History
from textcnn_monitoring.report import load_evidently
from textcnn_monitoring.snapshots import inert, make_snapshot
from textcnn_monitoring.windows import stable_id

HOSTILE = "</script><script>alert(1)</script>"


@pytest.fixture
def drift(cli, tmp_path):
    data = planted(1_000)
    fit(Dataset.of(data.texts, (x.replace("物流", HOSTILE) for x in data.labels))).save(
        tmp_path / "m"
    )

    def run(weeks, *more):
        rows = [
            (
                f"2026年3月{2 + 7 * week + at % 7}日",
                f"快递{HOSTILE} 13912345678" if week == 1 and at % 2 else text,
            )
            for week in range(weeks)
            for at, text in enumerate(planted(150, week + 1).texts)
        ]
        write_table(tmp_path / "dated.csv", ["日期", "内容"], rows)
        return cli(
            "drift", "m", "dated.csv", "--time", "日期", "--by", "week", "--json", *more
        ).json

    return run


def test_the_report_shows_the_verdict_and_evidentlys_tests_and_runs_no_text(drift, page, tmp_path):
    drift(2, "--report", "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    page.wait_for_selector(f"text=class {inert(HOSTILE)}")
    assert f"{HOSTILE} <phone>" in page.inner_text("#verdict")
    assert "请修复调用方" in page.inner_text("#verdict")


def test_a_file_is_listed_as_a_check_and_each_window_has_its_report(drift, page, tmp_path):
    (tmp_path / "drift-workspace").mkdir()
    with running(tmp_path, "dashboard") as server:
        assert "No windows yet" in httpx.get(server.url).text
        drift(2)
        version = drift(3)["model_version"]
        assert httpx.delete(server.url).status_code == 403
        assert "textcnn_drift{" not in httpx.get(f"{server.url}/metrics").text
        page.goto(server.url)
        assert (page.locator(".status").count(), page.inner_text(".checks .state")) == (0, "Drift")
        page.click(".checks >> text=dated.csv")
        rows = page.locator("#windows tr[class]").all()
        assert [row.get_attribute("class") for row in rows] == ["healthy", "drift", "healthy"]
        page.click("#windows tr.drift a")
        page.wait_for_selector(f"text=class {inert(HOSTILE)}")
        assert page.title() == f"textcnn · 2026-03-09 · {version}"
        assert "delete" not in page.inner_text("body").lower()
        page.click("text=Back")
        assert "1 of 3 windows have drifted" in page.inner_text(".status")
    stored = "".join(path.read_text() for path in (tmp_path / "drift-workspace").rglob("*.json"))
    assert all("<script" not in path.read_text() for path in tmp_path.glob("*/*/snapshots/*"))
    assert "13912345678" not in stored
    load_evidently()
    from evidently.ui.workspace import Workspace

    assert len(Workspace("drift-workspace").list_runs(stable_id("textcnn"))) == 3


def test_the_first_page_has_every_name_and_the_worst_first(
    cli, classifier, page, tmp_path, monkeypatch
):
    now = time.time()
    new = another_version(classifier)
    for days_ago, model in ((3, classifier), (2, classifier), (1, new), (0, new)):
        data = planted(200, days_ago + 1, 0.1)
        texts = [f"<p>{x}" for x in data.texts] if days_ago == 2 else data.texts
        write_log(tmp_path / "log", model, texts, when=now - days_ago * 86_400)
        model.save("m")
        cli("drift", "m", "log", "--timezone", "UTC", "--name", "a-topic")
    write_table(
        tmp_path / "final.csv", ["text", "label"], zip(data.texts, data.labels, strict=True)
    )
    accuracy = cli("feedback", "log", "final.csv", "--json").json["accuracy"]
    cli("drift", "m", "log")
    write_log(tmp_path / "other", classifier, [""] * 100)
    cli("drift", "m", "other", "--name", HOSTILE)
    whole = next((tmp_path / "drift-workspace").glob("*/snapshots/*.json"))
    (whole.parent / f"{uuid.uuid4()}.json").write_bytes(whole.read_bytes()[:999])
    with running(tmp_path, "dashboard") as server:
        page.goto(server.url)
        assert page.locator(".status h2").all_inner_texts() == [HOSTILE, "a-topic"]
        since = time.strftime("%Y-%m-%d", time.gmtime(now - 86_400))
        expected = f"Healthy since {since}", f"{accuracy:.1%}", "100.0%", f"{new.version} took over"
        assert [x for x in expected if x not in page.inner_text(".status.healthy")] == []
        bars = [bar.get_attribute("class")[4:] for bar in page.locator(".healthy .bar").all()]
        assert bars == ["healthy", "drift", "healthy", "healthy"]
        assert "1 file is damaged" in page.inner_text("main")
        page.set_viewport_size({"width": 360, "height": 700})
        page.click("text=中文")
        page.click("h2 >> text=a-topic")
        assert "含有 HTML 标签" in page.inner_text("#windows")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert "健康" in httpx.get(server.url, headers={"accept-language": "zh-CN"}).text
        assert httpx.get(f"{server.url}/?utm_source=chat&page=x").status_code == 200
        unknown = "/?name=nobody", "/nobody", "/?name=a-topic&window=../x"
        assert {httpx.get(server.url + path).status_code for path in unknown} == {404}
    monkeypatch.setenv("TEXTCNN_API_KEY", "key")
    with running(tmp_path, "dashboard") as server:
        statuses = [httpx.get(server.url + x).status_code for x in ("/", "/metrics", "/healthz")]
        assert statuses == [401, 401, 200]
        assert httpx.get(server.url, auth=("", "key")).status_code == 200


def test_a_workspace_that_does_not_exist_is_an_error(cli, tmp_path):
    assert cli("dashboard", "--workspace", "typo").refused("no workspace at typo")
    assert not (tmp_path / "typo").exists()


def test_a_file_replaces_the_last_test_of_its_name(cli, drift, tmp_path):
    assert drift(3)["drift"] is True
    assert drift(1)["drift"] is False
    (windows,) = History.of(tmp_path / "drift-workspace", "textcnn").file_tests
    assert [window.drift for window in windows] == [False]


def test_a_snapshot_is_what_evidently_would_have_made(cli, drift, tmp_path):
    drift(2)
    ((_, window),) = History.of(tmp_path / "drift-workspace", "textcnn").file_tests
    ours = load_evidently().Snapshot.load_dict(make_snapshot(window))
    import pandas
    from evidently import DataDefinition, Dataset, Report
    from evidently.metrics import MeanValue
    from evidently.tests import gte, lte

    readings = {name: window.signals[name] for name in ("html", "mojibake", "confidence")}
    frame = pandas.DataFrame({name: [own.value] for name, own in readings.items()})
    metrics = [
        MeanValue(column=name, tests=[lte(own.high) if own.high else gte(own.low)])
        for name, own in readings.items()
    ]
    columns = DataDefinition(numerical_columns=list(readings))
    theirs = Report(metrics).run(Dataset.from_pandas(frame, data_definition=columns))

    def facts(snapshot):
        model = snapshot.to_snapshot_model()
        tests = {
            (x["title"], x["state"])
            for x in (model.tests_widgets or model.widgets)[1].params["tests"]
        }
        return tests | {
            (x.display_name, x.value, x.metric_value_location.metric.params["type"])
            for x in model.metric_results.values()
        }

    assert len(facts(theirs) & facts(ours)) == 6
    assert ("Mean value of 'html': Less or Equal", "fail") in {
        (x[0][:-6], x[1]) for x in facts(ours)
    }


BROKEN_FIGURES = """() => {
  const broken = [];
  const walker = document.createTreeWalker(document.querySelector("main, #verdict"), 4);
  while (walker.nextNode()) {
    for (const found of walker.currentNode.data.matchAll(/[0-9a-f]{16}|\\d[\\d.,:%-]*\\d%?/g)) {
      const range = new Range();
      range.setStart(walker.currentNode, found.index);
      range.setEnd(walker.currentNode, found.index + found[0].length);
      if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) broken.push(found[0]);
    }
  }
  return broken;
}"""


def test_precision_stands_beside_its_target_and_every_window_can_be_reached(
    cli, classifier, page, tmp_path
):
    (model := with_targets(classifier, precision=0.95)).save("m")
    data = planted(200, 5)
    (record,) = Logbook(model, True).records(["快递"], model.engine.scores(["快递"]), 0)
    earlier = [record._replace(time=time.time() - day * 86_400) for day in range(1, 200)]
    LogWriter(LogSettings(str(tmp_path / "log"))).append(earlier)
    write_log(tmp_path / "log", model, data.texts)
    cli("drift", "m", "log", "--timezone", "Asia/Shanghai", "--name", "topic")
    labels = ["投诉" if at % 4 == 0 else label for at, label in enumerate(data.labels)]
    write_table(tmp_path / "final.csv", ["text", "label"], zip(data.texts, labels, strict=True))
    with running(tmp_path, "dashboard") as server:
        page.goto(server.url)
        assert "Healthy" not in page.inner_text(".status")
        assert page.inner_text(".precision dd").split("\n") == ["not measured", "target 95.0%"]
        assert "first guess. They rest on 2,500 rows" in page.inner_text(".rests-on")
        figures = cli("feedback", "log", "final.csv", "--json").json
        page.reload()
        assert "Run textcnn drift to count them" in page.inner_text(".status")
        cli("drift", "m", "log")
        page.reload()
        card = page.inner_text(".status")
        assert ("count them" in card, card.count("UTC+08:00")) == (False, 2)
        assert page.inner_text(".precision dd").startswith(f"{figures['precision']:.1%}")
        assert page.locator("#chart-precision :is(.target, .mark.drift)").count() == 2
        days = page.locator("#windows td a").all_inner_texts()
        page.click("text=Earlier windows")
        days += page.locator("#windows td a").all_inner_texts()
        assert (len(set(days)), page.locator("text=Earlier windows").count()) == (200, 0)
        page.click("text=Later windows")
        for follow in (None, "text=中文", "#windows td a"):
            if follow:
                page.click(follow)
            for width in range(320, 420, 10):
                page.set_viewport_size({"width": width, "height": 700})
                assert page.evaluate(BROKEN_FIGURES) == []
        assert page.inner_text("#verdict h1").startswith("topic")
        page.click("text=返回")
        assert page.inner_text(".status h2") == "topic"
