"""Stores that speak S3 with an accent. These are mocks: none of the real ones has been tried."""

import socket
import threading
from http.server import ThreadingHTTPServer

import pytest

from tests.serving.mock_store import BUCKET, Handler, Quirks
from tests.support import another_version
from textcnn.errors import RegistryError, StorageError
from textcnn_serving import s3, storage
from textcnn_serving.registry import Registry

URI = f"s3://{BUCKET}/tickets"


@pytest.fixture
def store(request, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.quirks = request.param
    server.objects = {}
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    resolve = socket.getaddrinfo  # Not every system knows that BUCKET.localhost is loopback.
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *x, **y: resolve("127.0.0.1", *x, **y))
    values = "key", "secret", f"http://localhost:{server.server_port}", "us-east-1"
    for name, value in zip(s3.VARIABLES, values, strict=True):
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("no_proxy", "*")
    yield server
    server.shutdown()
    server.server_close()


SAFE = {
    "like Ceph, which wants a bare ETag": Quirks(quote_wanted=""),
    "giving a bare ETag": Quirks(quote_given=""),
    "virtual hosts only": Quirks("VirtualHostDomainRequired"),
}
UNSAFE = {
    "like OSS": Quirks("SecondLevelDomainForbidden", "501"),
    "like COS": Quirks("PathStyleDomainForbidden", "ignored"),
    "like OBS": Quirks("VirtualHostDomainRequired", "ignored"),
}


@pytest.mark.parametrize("store", SAFE.values(), ids=SAFE, indirect=True)
def test_a_store_that_honours_conditions_loses_no_update(store, classifier):
    registry = Registry(URI)
    second = another_version(classifier)
    registry.publish(classifier, None)
    registry.publish(second, classifier.version)
    assert (registry.load().version, len(registry.listing().versions)) == (second.version, 2)
    assert not [key for key in store.objects if "trial" in key]
    with pytest.raises(RegistryError, match="changed after the comparison"):
        registry.move("0" * 16, classifier.version, "publish")

    def overtaken_once(content):
        if content == b"a":
            store.objects["tickets/count"] = b"ab"
        return content + b"c"

    store.objects["tickets/count"] = b"a"
    storage.update(f"{URI}/count", overtaken_once)
    assert store.objects["tickets/count"] == b"abc"


@pytest.mark.parametrize("store", UNSAFE.values(), ids=UNSAFE, indirect=True)
def test_any_other_is_refused_until_the_user_vouches_for_one_publisher(store, classifier):
    with pytest.raises(StorageError, match=r"conditional writes.*single-publisher"):
        Registry(URI).publish(classifier, None)
    assert store.objects == {}
    store.objects["tickets/single-publisher"] = b""
    Registry(URI).publish(classifier, None)
    Registry(URI).publish(another_version(classifier), classifier.version)
    assert Registry(URI).roll_back()[1] == Registry(URI).load().version == classifier.version


@pytest.mark.parametrize("store", [Quirks()], indirect=True)
def test_a_client_that_drops_the_condition_is_caught_too(store, classifier, monkeypatch):
    system = s3.file_system(BUCKET)
    send = system.call_s3
    monkeypatch.setattr(system, "call_s3", lambda *x, IfMatch=None, **y: send(*x, **y))  # noqa: N803
    with pytest.raises(StorageError, match="conditional writes"):
        Registry(URI).publish(classifier, None)
