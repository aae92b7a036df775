"""Replaying a model's probes through a live endpoint, and whatever stands in front of it."""

import json
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any

import numpy as np

from textcnn.errors import TextCNNError
from textcnn.http.keys import key_header
from textcnn.inference.classifier import Classifier
from textcnn.text.fields import SEPARATOR, for_caller, readable, split_fields

_TOLERANCE = 1e-6
_SECONDS = 30
_LARGEST_REPLY = 20_000_000


class UnreachableError(TextCNNError):
    """Nothing answers at the address."""


@dataclass(frozen=True)
class Check:
    ok: bool
    same_model: bool
    text_altered: bool | None  # None if it cannot be told, because another model answers
    expected_version: str
    served_version: str | None
    altered_probes: list[str]
    verdict: str


def check(classifier: Classifier, url: str, name: str, headers: Mapping[str, str]) -> Check:
    """`url` is a server's address, or the whole URL of its v1 predict or v2 infer route."""
    probes = classifier.sections.probe_texts
    # Beside known tokens, even a change among unknown ones shows, in the OOV rate.
    known = min(filter(None, probes), key=lambda probe: classifier.predict([probe])[0].oov_rate)
    texts = [*probes, *(f"{probe} {known.replace(SEPARATOR, ' ')}" for probe in probes)]
    parts = urllib.parse.urlsplit(url if "://" in url else f"http://{url}")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise TextCNNError(f"'{url}' is not an address like http://127.0.0.1:8080.")
    path = parts.path.rstrip("/")
    if not path.endswith((":predict", "/infer")):
        path += ":predict" if "/v1/models/" in path else f"/v1/models/{name}:predict"
    url = parts._replace(path=path).geturl()
    try:
        version, served = _ask(url, texts, classifier, path.endswith("/infer"), headers)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise TextCNNError(
            f"{url} answers, but not as a textcnn server does. Check the URL."
        ) from error
    wanted = classifier.version
    scores = classifier.engine.scores(texts)
    expected = np.column_stack([classifier.predict_proba(texts), scores.oov_rates])
    comparable = served.shape == expected.shape
    differs = (
        ~(np.abs(served - expected).max(1) <= _TOLERANCE)
        if comparable
        else np.ones(len(texts), bool)
    )
    # A gateway may drop the version. Then one matching answer shows the weights to be the same.
    same = version == wanted or (version is None and not differs.all())
    changed = differs.reshape(2, -1).any(0) & same
    altered = [readable(probes[at])[:60] for at in np.flatnonzero(changed)]
    if not same:
        verdict = f"It serves another model: version {version or 'unknown'}, not {wanted}."
    elif altered:
        verdict = (
            f"It serves this model, but {len(altered)} of {len(probes)} probes get other answers: "
            "something on the way alters the text."
        )
    else:
        verdict = (
            f"It serves this model ({wanted}), and all {len(probes)} probes get their answers."
        )
    return Check(
        same and not altered,
        same,
        bool(altered) if same else None,
        wanted,
        version,
        altered,
        verdict,
    )


def _ask(
    url: str, texts: list[str], classifier: Classifier, v2: bool, headers: Mapping[str, str]
) -> tuple[str | None, Any]:
    labels = classifier.labels
    names = classifier.fields or ["text"]
    columns = zip(*(split_fields(text, len(names)) for text in texts), strict=True)
    tensors = [
        {"name": name, "datatype": "BYTES", "shape": [len(texts)], "data": column}
        for name, column in zip(names, columns, strict=True)
    ]
    # Unescaped, as most clients send it, so that a wrong character set shows.
    document = (
        {"inputs": tensors}
        if v2
        else {"instances": [for_caller(text, classifier.fields) for text in texts]}
    )
    body = json.dumps({**document, "parameters": {"probe": True}}, ensure_ascii=False)
    request = urllib.request.Request(url, body.encode(), {"Content-Type": "application/json"})
    for header, value in {**key_header(), **headers}.items():
        request.add_unredirected_header(header, value)  # A token must not follow a redirect.
    try:
        with urllib.request.urlopen(request, timeout=_SECONDS) as response:
            reply = json.loads(response.read(_LARGEST_REPLY))
    except urllib.error.HTTPError as error:
        detail = error.read(300).decode("utf-8", "replace")
        raise TextCNNError(
            f"{url} answered {error.code}: {detail} Check the URL, --name and --header."
        ) from error
    except (OSError, HTTPException) as error:
        raise UnreachableError(
            f"Cannot reach {url}: {getattr(error, 'reason', error)}. Is it running?"
        ) from error
    if v2:
        data = {output["name"]: output["data"] for output in reply["outputs"]}
        rows = np.column_stack(
            [np.reshape(data["probabilities"], (len(texts), -1)), data["oov_rate"]]
        )
    else:
        rows = np.array(
            [
                [*(answer["probabilities"].get(x, np.nan) for x in labels), answer["oov_rate"]]
                for answer in reply["predictions"]
            ],
            float,
        )
    return reply.get("model_version"), rows
