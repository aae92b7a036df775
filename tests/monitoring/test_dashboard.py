import time
import uuid

import httpx
import pytest

from tests.support import another_version, fit, planted, running, write_log
from textcnn.data.dataset import Dataset
from textcnn.data.output.new_table import write_table
from textcnn_monitoring.history import project_id
from textcnn_monitoring.snapshots import inert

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


def test_the_dashboard_shows_new_windows_once_each_and_lets_nobody_delete(drift, page, tmp_path):
    (tmp_path / "drift-workspace").mkdir()
    with running(tmp_path, "dashboard") as server:
        api = f"{server.url}/api/projects/{project_id('textcnn')}"
        assert httpx.get(f"{server.url}/api/projects", timeout=60).json() == []
        assert "No windows yet" in httpx.get(server.url).text
        assert [own["drift"] for own in drift(2)["windows"]] == [False, True]
        assert len(httpx.get(f"{api}/snapshots").json()) == 2
        drift(3)
        snapshots = httpx.get(f"{api}/snapshots").json()
        assert sorted(own["timestamp"][:10] for own in snapshots) == [
            "2026-03-02",
            "2026-03-09",
            "2026-03-16",
        ]
        for method, url in (
            ("DELETE", api),
            ("DELETE", f"{api}/{snapshots[0]['id']}"),
            ("POST", f"{api}/info"),
        ):
            assert httpx.request(method, url).status_code == 403
        page.goto(server.url)
        assert page.locator("#windows tr.drift").count() == 1
        page.click("text=Open in Evidently")
        page.wait_for_selector("text=Altered texts")
        page.get_by_text("Predicted classes").scroll_into_view_if_needed()
        page.wait_for_selector(f"text=class {inert(HOSTILE)}")
        page.goto(f"{api.replace('/api', '')}/reports/{snapshots[0]['id']}")
        page.wait_for_selector(f"text=class {inert(HOSTILE)}")
    stored = "".join(path.read_text() for path in (tmp_path / "drift-workspace").rglob("*.json"))
    assert all("<script" not in path.read_text() for path in tmp_path.glob("*/*/snapshots/*"))
    assert "13912345678" not in stored


def test_the_first_screen_says_which_model_how_healthy_since_when_and_how_busy(
    cli, classifier, page, tmp_path
):
    now, new = time.time(), another_version(classifier)
    for days_ago, model in ((3, classifier), (2, classifier), (1, new), (0, new)):
        texts = planted(200, days_ago + 1, 0.1).texts
        write_log(
            tmp_path / "log",
            model,
            [f"<p>{x}" for x in texts] if days_ago == 2 else texts,
            when=now - days_ago * 86_400,
        )
        model.save("m")
        cli("drift", "m", "log", "--by", "day", "--timezone", "UTC")
    cli("drift", "m", "log", "--by", "week")
    whole = next((tmp_path / "drift-workspace").glob("*/snapshots/*.json"))
    (whole.parent / f"{uuid.uuid4()}.json").write_bytes(whole.read_bytes()[:999])
    with running(tmp_path, "dashboard") as server:
        page.goto(server.url)
        status, box = page.inner_text("#status"), page.locator("#timeline").bounding_box()
        since = time.strftime("%Y-%m-%d", time.gmtime(now - 86_400))
        assert [
            words in status for words in (f"Healthy since {since}", new.version, "200 texts")
        ] == [True] * 3
        assert box["y"] + box["height"] < page.viewport_size["height"]
        assert [bar.get_attribute("class") for bar in page.locator(".bar").all()] == [
            "bar healthy",
            "bar drift",
            "bar healthy",
            "bar healthy",
        ]
        assert f"{new.version} took over" in page.inner_text("#timeline")
        assert "1 file(s) of this workspace are damaged" in page.inner_text("main")
        page.click("text=by week")
        assert "newest week" in page.inner_text("#status")
        snapshots = httpx.get(
            f"{server.url}/api/projects/{project_id('textcnn')}/snapshots", timeout=60
        )
        assert [x["tags"][0] for x in snapshots.json()].count("day") == 4


def test_a_workspace_that_does_not_exist_is_an_error(cli, tmp_path):
    assert cli("dashboard", "--workspace", "typo").refused("no workspace at typo")
    assert not (tmp_path / "typo").exists()
