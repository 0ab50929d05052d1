"""The one rule for writing files: nothing that a user made or edited is lost.

A figure that the user names may be replaced. Any other file is replaced only if it is empty, or if
evobound wrote exactly these bytes, under this name and as the same kind of file. That is never
judged from what a file looks like: each folder has a `LEDGER` of the checksums of what evobound
wrote there. A failure leaves the old file whole. A study's store is written by `sim.studies`.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import TypeAlias

FileName: TypeAlias = str | os.PathLike[str]
FIGURE_FORMATS = ("pdf", "png", "svg", "pgf")
#: Lines are only ever added to it, so that commands may write to one folder at the same time.
LEDGER = ".evobound-checksums"


class FileKind(StrEnum):
    """What is being written, as a message calls it."""

    NAMED_FIGURE = "a figure"
    FIGURE = "a figure that evobound drew"
    CERTIFICATE = "a certificate"
    EXPORT = "an earlier export"
    REPORT = "a part of an earlier report"
    FOLDER = "an empty folder"


NAMED_FIGURE, FIGURE, CERTIFICATE, EXPORT, REPORT, FOLDER = FileKind


def expanded(path: FileName) -> Path:
    """The path that a user means: ``~`` is the home folder."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"path must be a file's name, not {type(path).__name__}")
    return Path(os.path.expanduser(path))


def target(path: FileName, kind: FileKind) -> Path:
    """``path`` with ``~`` expanded, if a file of this kind may be written there.

    Writing checks this too. Call it before long work, so that a refusal comes at once.

    Raises
    ------
    ValueError
        If something of the user's is in the way, or the folder cannot be written.
    """
    path = expanded(path)
    if path.is_dir() and kind is not FOLDER:
        raise ValueError(f"{path} must be a file, not a folder")
    if path.exists() and not _may_replace(path.resolve(), kind):
        why = "" if kind in (NAMED_FIGURE, FOLDER) else ", or has been changed since"
        raise ValueError(f"{path} exists and is not {kind}{why}: move it, or choose another name")
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError(f"{path} is read-only: choose another name")
    folder = path if path.is_dir() else path.parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ValueError(
            f"{folder} must be a folder that can be written: {error.strerror}"
        ) from None
    return path


def figure_format(path: FileName, kind: FileKind = NAMED_FIGURE) -> str:
    """The format that the suffix names, if `target` allows a figure at ``path``."""
    path = expanded(path)
    suffix = path.suffix[1:].lower()
    if suffix not in FIGURE_FORMATS:
        raise ValueError(f"a figure's file must end in .pdf, .png, .svg or .pgf, not {path.name!r}")
    target(path, kind)
    return suffix


def _may_replace(path: Path, kind: FileKind) -> bool:
    if kind is FOLDER:
        return path.is_dir() and not any(path.iterdir())
    if not path.is_file() or path.stat().st_size == 0:
        return path.is_file()
    # Ask this before reading a file: to open and close a store would drop SQLite's lock on it.
    from sim.studies.store import format_of  # the simulator is slow to load

    is_store = format_of(path) is not None
    return not is_store and (kind is NAMED_FIGURE or _entry(path, kind) in _entries(path.parent))


def _entry(path: Path, kind: FileKind) -> bytes:
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    return f"{checksum} {kind.name.lower()} {path.name!a}\n".encode()


def _entries(folder: Path) -> bytes:
    return (folder / LEDGER).read_bytes() if (folder / LEDGER).is_file() else b""


@contextmanager
def replacing(path: FileName, kind: FileKind) -> Iterator[Path]:
    """A path for a draft, which becomes ``path`` once the ``with`` block has ended well."""
    path = target(path, kind).resolve()  # a link stays, and leads to the new file
    with _scratch(path if path.is_dir() else path.parent, path) as scratch:
        draft = scratch / path.name
        yield draft
        # Windows cannot replace a folder, and a shell may stand in it.
        _move({x: path / x.name for x in draft.iterdir()} if path.is_dir() else {draft: path}, kind)


@contextmanager
def adding_to(folder: Path, kind: FileKind) -> Iterator[Path]:
    """A scratch folder. Once the ``with`` block has ended well, all its files move or none does."""
    with _scratch(folder, folder) as scratch:
        yield scratch
        # On Windows a viewer locks the report. If it goes first, that failure changes nothing.
        drafts = sorted(scratch.iterdir(), key=lambda draft: draft.name != "report.pdf")
        _move({draft: folder / draft.name for draft in drafts}, kind)


@contextmanager
def _scratch(folder: Path, goal: Path) -> Iterator[Path]:
    """A private folder inside ``folder``. An error of the disk names ``goal``, not the scratch."""
    try:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as scratch:
            yield Path(scratch)
    except OSError as error:
        raise OSError(f"{goal} could not be written: {error.strerror or error}") from error


def _move(goals: Mapping[Path, Path], kind: FileKind) -> None:
    """Move each draft to its goal, to the end even if Ctrl-C comes between."""
    for draft, goal in goals.items():
        if target(goal, kind).is_file():  # it may have appeared or changed in the meantime
            shutil.copymode(goal, draft)
    if kind not in (NAMED_FIGURE, FOLDER):
        for draft, goal in goals.items():
            if (entry := _entry(draft, kind)) not in _entries(goal.parent):
                # In a shared folder it may be someone else's. The file is then never replaced.
                with suppress(PermissionError), (goal.parent / LEDGER).open("ab") as ledger:
                    ledger.write(entry)

    def move() -> None:
        for draft in filter(Path.exists, goals):
            os.replace(draft, goals[draft])

    try:
        move()
    except KeyboardInterrupt:
        move()
        raise
