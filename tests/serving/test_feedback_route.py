import httpx
import pytest

from tests.support import running, true_labels_in
from textcnn.http.protocol import RequestError
from textcnn.workflows.feedback_requests import FeedbackReceiver, Reach


def counts(matched, unmatched, changed, ambiguous=0, unknown_labels=()):
    return locals() | {"unknown_labels": list(unknown_labels)}


def test_labels_are_taken_one_or_many_at_a_time(model_path, tmp_path):
    with running(tmp_path, "serve", model_path, "--log", "log") as server:

        def post(verb, *instances, **options):
            url = f"{server.url}/v1/models/textcnn:{verb}"
            return httpx.post(url, json={"instances": instances}, **options)

        post("predict", {"text": "快递", "id": "T-1"}, "退钱")
        one = {"id": "T-1", "label": "质量"}
        assert post("feedback", one).json() == counts(1, 0, 1)
        post("predict", {"text": "开裂", "id": "T-2"})
        many = (
            one,
            {"text": "退钱", "label": ["退款"], "correction": True},
            {"id": "T-2", "label": "质量"},
            {"id": "T-3", "label": "质量"},
        )
        assert post("feedback", *many).json() == counts(3, 1, 2)
        assert post("feedback", {"id": "T-2", "label": "(none)"}).json() == counts(1, 0, 1)
        assert post("feedback", {"id": "T-2", "label": "质量"}).json() == counts(1, 0, 1)
        for wrong in (
            "快递",
            {"id": "T-1"},
            {"label": "质量"},
            {"id": "T-1", "label": {}},
            one | {"label": []},
            one | {"label": ["a", "b"]},
            one | {"correction": "false"},
            one | {"is_correction": True},
        ):
            assert post("feedback", wrong).status_code == 400
        from_a_page = post("feedback", one | {"label": "x"}, headers={"origin": server.url})
        assert from_a_page.status_code == 403
        post("predict", {"text": "掉色", "id": "T-1"})
        typo = {"id": "T-2", "label": "质亮"}
        assert post("feedback", one, typo).json() == counts(1, 0, 1, 1, ["质亮"])
    assert true_labels_in(tmp_path / "log") == ["质量", "退款", "质亮", None]
    with running(tmp_path, "serve", model_path, "--log", "log") as server:  # It has labels now.
        assert post("feedback", typo | {"label": "质量"}).json() == counts(1, 0, 1)
        (tmp_path / "log/id.key").unlink()
        assert "id key" in post("feedback", typo).json()["error"]


@pytest.mark.parametrize(
    ("host", "key", "status"),
    [("0.0.0.0", "", 403), ("::", "", 403), ("0.0.0.0", "secret", 409), ("127.0.0.1", "", 409)],
)
def test_beyond_loopback_it_needs_a_key_and_anywhere_a_log(
    classifier, monkeypatch, host, key, status
):
    monkeypatch.setenv("TEXTCNN_API_KEY", key)
    with pytest.raises(RequestError) as refusal:
        FeedbackReceiver(None, Reach(host)).receive(b"{}", None, classifier)
    assert refusal.value.status == status
