"""Installed fonts for the scripts that the figures' own font lacks."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


def find_fonts(texts: Iterable[Text]) -> str:
    """Give each text fonts that have its characters, and return those that no font has."""
    unknown = ""
    for text in texts:
        if lacking := lacking_in(text.get_fontproperties(), text.get_text()):
            families, rest = _families_for(lacking)
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))
            unknown += rest
    return "".join(dict.fromkeys(unknown))


@cache  # once, however many figures have the same title
def say_missing(characters: str) -> None:
    """Say in one line that no font has these characters."""
    logging.getLogger("evobound").warning(
        "evobound: no installed font has %.20s, so boxes are drawn: install a font for that "
        "script, such as one of the Noto family",
        characters,
    )


@contextmanager
def without_glyph_warnings() -> Iterator[None]:
    """Silence matplotlib's warning for each missing glyph; `say_missing` gives one for all."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|.* does not support .* nativ")
        yield


def lacking_in(font: font_manager.FontProperties | str, text: str) -> str:
    """The characters of a text that a font lacks, which is given by its properties or its name."""
    return _lacking(font_manager.get_font(font_manager.findfont(font)), text)


def _lacking(font: FT2Font, text: str) -> str:
    visible = (character for character in dict.fromkeys(text) if character.isprintable())
    return "".join(character for character in visible if not font.get_char_index(ord(character)))


@cache
def _families_for(characters: str) -> tuple[list[str], str]:
    """Families that cover the characters, the one with most first, and the characters left."""
    left_by: dict[str, str] = {}
    for path in sorted(font_manager.findSystemFonts(), key=_oddness):
        with suppress(RuntimeError, OSError):  # not every installed font can be read
            font = FT2Font(path)
            if font.scalable and "LastResort" not in font.family_name.replace(" ", ""):
                left_by[path] = _lacking(font, characters)
        if left_by.get(path) == "":
            break
    best = min(left_by, key=lambda path: len(left_by[path]), default=None)
    if best is None or left_by[best] == characters:
        return [], characters
    font_manager.fontManager.addfont(best)  # matplotlib's list may be older than the font
    further, rest = _families_for(left_by[best]) if left_by[best] else ([], "")
    return [FT2Font(best).family_name, *further], rest


def _oddness(path: str) -> tuple[bool, bool, str]:
    """Upright sans-serif fonts of normal weight come first, as the figures' own is one."""
    name = Path(path).name.lower()
    styles = ("bold", "black", "light", "thin", "medium", "italic", "oblique", "mono")
    return any(style in name for style in styles), "sans" not in name, name
