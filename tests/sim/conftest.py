import pytest

from sim.engines.scores import Scorer
from sim.running import _kept_setup


@pytest.fixture
def long_strings(monkeypatch):
    """Lists of flips on strings that are short enough for the literal algorithm."""
    monkeypatch.setattr(Scorer, "prefers_flips", lambda *_, overhead: True)
    _kept_setup.cache_clear()
    yield
    _kept_setup.cache_clear()
