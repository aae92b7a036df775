import functools
import hashlib
import io
import tarfile
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from textcnn.errors import DataError
from textcnn.workflows import demo


def test_the_demo_comes_from_the_mirror_and_its_hash_is_checked(tmp_path, monkeypatch):
    (page := tmp_path / "simple" / demo._PROJECT).mkdir(parents=True)
    (page / "index.html").write_text(f'<a href="{demo._ARCHIVE}">{demo._ARCHIVE}</a>')
    member = tarfile.TarInfo(demo._MEMBER)
    content = "sports\t一条标题\n".encode()
    member.size = len(content)
    with tarfile.open(page / demo._ARCHIVE, "w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    with HTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{server.server_port}/simple")
        with pytest.raises(DataError, match="wrong hash"):
            demo.fetch_demo(tmp_path / "demo.tsv")
        monkeypatch.setattr(
            demo, "_SHA256", hashlib.sha256((page / demo._ARCHIVE).read_bytes()).hexdigest()
        )
        demo.fetch_demo(tmp_path / "demo.tsv")
        server.shutdown()
    assert (tmp_path / "demo.tsv").read_bytes() == b"label\ttext\n" + content
