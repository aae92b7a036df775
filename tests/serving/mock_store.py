"""A small S3 server with the quirks of other makers' stores, as their users report them."""

import hashlib
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlsplit

BUCKET = "models"
_MODIFIED = "Thu, 01 Jan 2026 00:00:00 GMT"


@dataclass(frozen=True)
class Quirks:
    path_style_refusal: str | None = None  # the error code, if it needs the bucket in the host
    conditions: str = "honoured"  # or "ignored", or "501"
    quote_given: str = '"'  # around the ETags that it sends
    quote_wanted: str = '"'  # and around those that it compares


class Handler(BaseHTTPRequestHandler):
    """Its server has `quirks` and `objects`. Like those stores, it refuses the newer checksums."""

    protocol_version = "HTTP/1.1"  # The client waits for a 100 Continue.

    def log_message(self, *_):
        pass

    def answer(self):
        quirks = self.server.quirks
        objects = self.server.objects
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        key = unquote(url.path)[1:]
        is_virtual = self.headers["host"].startswith(f"{BUCKET}.")
        if not is_virtual and quirks.path_style_refusal:
            return self.fail(403, quirks.path_style_refusal)
        key = key if is_virtual else key.partition("/")[2]
        if any("checksum" in name.lower() for name in self.headers):
            return self.fail(400, "InvalidArgument")
        if self.command == "PUT":
            return self.put(key, body)
        if self.command == "DELETE":
            objects.pop(key, None)
            return self.send(204)
        if not key:
            return self.list(parse_qs(url.query))
        if key not in objects:
            return self.fail(404, "NoSuchKey")
        return self.send(200, objects[key], ETag=self.tag(key, quirks.quote_given))

    do_GET = do_HEAD = do_PUT = do_DELETE = answer  # noqa: N815

    def put(self, key, body):
        quirks = self.server.quirks
        objects = self.server.objects
        match = self.headers["if-match"]
        none_match = self.headers["if-none-match"]
        if (match or none_match) and quirks.conditions == "501":
            return self.fail(501, "NotImplemented")
        is_stale = match and match != self.tag(key, quirks.quote_wanted)
        if quirks.conditions == "honoured" and (is_stale or (none_match and key in objects)):
            return self.fail(412, "PreconditionFailed")
        objects[key] = body
        return self.send(200, ETag=self.tag(key, quirks.quote_given))

    def list(self, query):
        prefix = query.get("prefix", [""])[0]
        below = [key.removeprefix(prefix) for key in self.server.objects if key.startswith(prefix)]
        entries = {
            f"<CommonPrefixes><Prefix>{prefix}{name.split('/')[0]}/</Prefix></CommonPrefixes>"
            if "/" in name
            else f"<Contents><Key>{prefix}{name}</Key><Size>1</Size></Contents>"
            for name in below
        }
        listed = f"<KeyCount>{len(entries)}</KeyCount>{''.join(sorted(entries))}"
        self.send(200, f"<ListBucketResult>{listed}</ListBucketResult>".encode())

    def tag(self, key, quote):
        return quote + hashlib.md5(self.server.objects.get(key, b"")).hexdigest() + quote

    def fail(self, status, code):
        self.send(status, f"<Error><Code>{code}</Code><Message>No.</Message></Error>".encode())

    def send(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {
            "Content-Length": len(body),
            "Last-Modified": _MODIFIED,
            **headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
