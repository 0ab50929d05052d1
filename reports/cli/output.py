"""Results go to stdout, and progress to stderr."""

from typing import Any


def show(result: Any, as_json: bool, as_latex: bool = False, **latex_options: Any) -> None:
    """Print a result: as its table, as JSON, or as LaTeX, which each of its options asks for."""
    if as_json:
        from reports.formats import to_json

        result = to_json(result, ascii_only=True)  # JSON's own escapes suit any encoding
    elif as_latex or any(latex_options.values()):
        result = result.latex(**latex_options)
    print(result, flush=True)


def progress_bar() -> Any:
    """A ``with`` block that gives a `Progress`, which shows in a terminal."""
    from theory.support.display.bar import watched

    return watched()
