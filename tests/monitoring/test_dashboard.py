import httpx
import pytest

from tests.support import fit, planted, running
from textcnn.data.dataset import Dataset
from textcnn.data.output.new_table import write_table
from textcnn_monitoring.snapshots import inert
from textcnn_monitoring.workspace import project_id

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
    assert "Fix the caller" in page.inner_text("#verdict")


def test_the_dashboard_shows_new_windows_once_each_and_lets_nobody_delete(drift, page, tmp_path):
    with running(tmp_path, "dashboard") as server:
        api = f"{server.url}/api/projects/{project_id('textcnn')}"
        assert httpx.get(f"{server.url}/api/projects").json() == []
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
        page.goto(api.replace("/api", ""))
        page.wait_for_selector("text=Altered texts")
        page.get_by_text("Predicted classes").scroll_into_view_if_needed()
        page.wait_for_selector(f"text=class {inert(HOSTILE)}")
        page.goto(f"{api.replace('/api', '')}/reports/{snapshots[0]['id']}")
        page.wait_for_selector(f"text=class {inert(HOSTILE)}")
    stored = "".join(path.read_text() for path in (tmp_path / "drift-workspace").rglob("*.json"))
    assert "<script" not in stored
    assert "13912345678" not in stored
