"""The API key. If it is set, the servers, the collector and the dashboard require it."""

import base64
import hmac
import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from textcnn.errors import SettingsError
from textcnn.http import asgi

KEY_VARIABLE = "TEXTCNN_API_KEY"
NOTIFY_VARIABLE = "TEXTCNN_NOTIFY"  # the URL that `drift` tells, which is a secret too
REFUSAL = "This needs the API key, in the header 'Authorization: Bearer KEY'."
# This makes a browser ask for the key, as a password with any user name.
CHALLENGE = 'Basic realm="textcnn", charset="UTF-8"'
_REFUSAL_PAGE = """<!doctype html><meta charset="utf-8"><title>textcnn</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<body style="max-width: 40em; margin: 3em auto; padding: 0 1em; font: 16px/1.6 system-ui">
<p lang="en">This page needs the API key. <a href="">Sign in</a>, and give the key as the password,
with any user name.
<p lang="zh">此页面需要 API 密钥。请<a href="">登录</a>，把密钥填在密码一栏，用户名任意。"""


def api_key() -> str | None:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if key and not re.fullmatch("[!-~]+", key):
        raise SettingsError(f"{KEY_VARIABLE} is sent in a header, so it must be ASCII, no spaces.")
    return key or None


def key_header() -> dict[str, str]:
    """What a client sends."""
    key = api_key()
    return {"Authorization": f"Bearer {key}"} if key else {}


def is_authorised(authorization: str | None, key: str | None) -> bool:
    if key is None:
        return True
    scheme, _, stated = (authorization or "").strip().partition(" ")
    offered = b""
    with suppress(ValueError):
        if scheme.lower() == "bearer":
            offered = stated.strip().encode()
        elif scheme.lower() == "basic":
            offered = base64.b64decode(stated).partition(b":")[2]
    return hmac.compare_digest(offered, key.encode())


def requiring_key(
    app: asgi.App,
    probes: str,
    authorization_in: Callable[[Mapping[str, str]], str | None] = lambda x: x.get("authorization"),
) -> asgi.App:
    """`probes` is a pattern for the paths that anyone may GET."""
    key = api_key()

    async def guarded(scope: asgi.Scope, receive: Any, send: Any) -> None:
        if (
            scope["type"] != "http"
            or (scope["method"] in ("GET", "HEAD") and re.fullmatch(probes, scope["path"]))
            or is_authorised(authorization_in(asgi.headers_of(scope)), key)
        ):
            await app(scope, receive, send)
        else:
            kind, body = asgi.JSON, json.dumps({"error": REFUSAL})
            if "text/html" in asgi.headers_of(scope).get("accept", ""):
                kind, body = asgi.HTML, _REFUSAL_PAGE
            await asgi.reply(send, 401, kind, body.encode(), {"www-authenticate": CHALLENGE})

    return guarded if key else app
