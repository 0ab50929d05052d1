import pytest
from hypothesis import settings

from reports.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the paper-scale and slow tests")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        slow = [item for item in items if item.get_closest_marker("full")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


@pytest.fixture
def evobound(capsys):
    """Run the command in this process; returns its exit status, stdout and stderr."""

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        return status, *capsys.readouterr()

    return run
