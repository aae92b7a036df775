"""An OpenAI-compatible server. The `openai` package does the retrying, and the waiting on a 429."""

import os
from typing import Any
from urllib.parse import urlsplit

import openai

from textcnn.curation.llm.prompts import Message
from textcnn.errors import SettingsError, TextCNNError

_RETRIES = 6
_SECONDS = 300  # A local model may first have to be loaded.
_REFUSALS = (400, 413, 422)  # of one request, as by a content filter


class RefusedError(TextCNNError):
    """The server will not answer this request, but may answer others."""


class Endpoint:
    def __init__(self, url: str, model: str, schema: dict[str, Any]) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise SettingsError("--llm needs an address, such as http://127.0.0.1:11434/v1.")
        self.address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
        self.model = model
        self._key = os.environ.get("OPENAI_API_KEY") or "no-key"
        # A redirect would send the texts elsewhere, and a proxy could read them unless it is HTTPS.
        client = openai.DefaultHttpxClient(
            follow_redirects=False, trust_env=parts.scheme == "https"
        )
        self._client = openai.OpenAI(
            base_url=url,
            api_key=self._key,
            max_retries=_RETRIES,
            timeout=_SECONDS,
            http_client=client,
        )
        held = {
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": schema},
        }
        # From the strictest down. The first that the server takes is kept.
        self._forms: list[dict[str, Any]] = [
            {"response_format": held, "temperature": 0},
            {"response_format": {"type": "json_object"}, "temperature": 0},
            {"temperature": 0},
            {},
        ]

    @property
    def has_answered(self) -> bool:
        return len(self._forms) == 1

    def reply_to(self, messages: list[Message]) -> str:
        *stricter, plainest = self._forms
        for form in stricter:
            try:
                return self._reply_in(form, messages)
            except RefusedError:
                continue
        return self._reply_in(plainest, messages)

    def _reply_in(self, form: dict[str, Any], messages: Any) -> str:
        try:
            done = self._client.chat.completions.create(model=self.model, messages=messages, **form)
        except openai.APIStatusError as error:
            raise self._explained(error) from error
        except openai.OpenAIError as error:
            raise TextCNNError(f"Cannot reach {self.address}: {error} Is it running?") from error
        if not getattr(done, "choices", None):
            raise TextCNNError(f"{self.address} sent no chat completion. Should it end in /v1?")
        self._forms = [form]
        return str(done.choices[0].message.content or "")

    def _explained(self, error: openai.APIStatusError) -> TextCNNError:
        status = error.status_code
        said = error.message.replace(self._key, "...")[:300]
        remedy = {
            401: "Put its key in OPENAI_API_KEY.",
            404: "Check --llm-model, and that the address ends as the provider says, as in /v1.",
            429: "Lower --jobs, or wait for the quota.",
        }.get(status, "A redirect is not followed: give the final address." * (status < 400))
        kind = RefusedError if status in _REFUSALS else TextCNNError
        return kind(f"{self.address} answered {status} ({said}). {remedy}".strip())
