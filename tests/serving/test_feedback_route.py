import httpx
import pytest

from tests.support import running
from textcnn.http.protocol import RequestError
from textcnn.traffic.feedback import Feedback
from textcnn.workflows.feedback_requests import FeedbackReceiver, Reach


def test_labels_are_taken_one_or_many_at_a_time(model_path, tmp_path):
    with running(tmp_path, "serve", model_path, "--log", "log") as server:

        def post(verb, *instances, **options):
            url = f"{server.url}/v1/models/textcnn:{verb}"
            return httpx.post(url, json={"instances": instances}, **options)

        post("predict", {"text": "快递", "id": "T-1"}, "退钱")
        one = {"id": "T-1", "label": "质量"}
        assert post("feedback", one).json() == {"matched": 1, "unmatched": 0, "changed": 1}
        post("predict", {"text": "开裂", "id": "T-2"})
        many = (
            one,
            {"text": "退钱", "label": ["退款"], "correction": True},
            {"id": "T-2", "label": "质量"},
            {"id": "T-3", "label": "质量"},
        )
        assert post("feedback", *many).json() == {"matched": 3, "unmatched": 1, "changed": 2}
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
    joined = list(Feedback(tmp_path / "log").joined([]))
    assert [x.latest.labels for x in joined] == [("质量",), ("退款",), ("质量",)]
    assert [bool(x.measuring) for x in joined] == [True, False, True]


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
