"""Results go to stdout, and progress to stderr."""

from typing import Any


def show(result: Any, as_json: bool) -> None:
    """Print a result: its table for people, or its record as JSON."""
    from reports.formats import to_json

    # JSON's own escapes are exact on a stream of any encoding.
    print(to_json(result, ascii_only=True) if as_json else result, flush=True)


def progress_bar() -> Any:
    """A ``with`` block that gives a `Progress`, which shows in a terminal."""
    from theory.support.display.bar import watched

    return watched()
