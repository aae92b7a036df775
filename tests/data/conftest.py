import pytest

from textcnn.data.dataset import read_dataset
from textcnn.data.source import Source


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_dataset(Source(path, **options))

    return read
