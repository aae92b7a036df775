"""A second model, and a daily run of `drift` on the log."""

import pytest

from tests.monitoring.history.support import OTHER_WORDS
from tests.support import fit, planted


@pytest.fixture(scope="module")
def successor():
    """A model to which the first one's traffic would look strange."""
    return fit(planted(1_500, 3, 0.1, OTHER_WORDS))


@pytest.fixture
def drift(cli, model_path):
    def run(model=model_path, *flags):
        return cli("drift", model, "log", "--by", "day", "--timezone", "UTC", "--json", *flags).json

    return run
