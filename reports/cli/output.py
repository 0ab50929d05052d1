"""Results go to stdout and progress to stderr, also where a stream lacks Greek letters."""

import codecs
import io
import unicodedata
from pathlib import Path
from typing import Any, TextIO


def show(result: Any, as_json: bool, as_latex: bool = False, **latex_options: Any) -> None:
    """Print a result: as its table, as JSON, or as LaTeX, which each of its options asks for."""
    if as_json:
        from reports.formats import to_json

        result = to_json(result, ascii_only=True)  # JSON's own escapes suit any encoding
    elif as_latex or any(latex_options.values()):
        result = result.latex(**latex_options)
    print(result, flush=True)


def require_drawable(out: Path | None, width: str | None) -> None:
    """Refuse a figure's file or width at once, and not after the work."""
    if out:
        from reports.chart import inches
        from reports.files import figure_format

        figure_format(out)
        inches(width or "page")
    elif width:
        raise ValueError("--width is that of a figure, so it needs a file to draw")


def draw_to(result: Any, out: Path | None, width: str | None) -> None:
    """Save the result's figure, if a file was named."""
    if out:
        from reports.saving import save

        save(result, out, width=width)


def progress_bar() -> Any:
    """A ``with`` block that gives a `Progress`, which shows in a terminal."""
    from theory.support.progress import watched

    return watched()


_SIGNS = (
    {"λ": "lambda", "≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "∈": "in", "→": "->", "∞": "inf"}
    | {"−": "-", "–": "-", "×": "x", "·": "*", "±": "+/-", "√": "sqrt", "′": "'", "’": "'"}
    | {"⌊": "floor(", "⌋": ")", "⌈": "ceil(", "⌉": ")", "½": "1/2", "¾": "3/4", "⁻": "^-"}
)


def spelled(character: str) -> str:
    """A character in ASCII.

    >>> [spelled(character) for character in "χΩ≤²…"]
    ['chi', 'Omega', '<=', '^2', '...']
    """
    if character in _SIGNS:
        return _SIGNS[character]
    words = unicodedata.name(character, "").split()
    if words[:1] == ["GREEK"] and words[2:3] == ["LETTER"]:
        return words[-1].title() if "CAPITAL" in words else words[-1].lower()
    simpler = unicodedata.normalize("NFKD", character)
    if simpler.isascii():
        return f"^{simpler}" if "SUPERSCRIPT" in words else simpler
    return character.encode("ascii", "backslashreplace").decode()


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(spelled, error.object[error.start : error.end])), error.end


def spell_out_on(*streams: TextIO) -> None:
    """Have the streams spell out what their encoding lacks, where they would fail."""
    codecs.register_error("spell-out", _spell_out)
    for stream in streams:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell-out")
