"""How long work reports on itself, and the bar that `verify` and the command show for it.

Nothing in `theory` opens a bar.
"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

#: Called with what is being done, how many steps are done, and how many there are.
Progress = Callable[[str, int, int], None]
Item = TypeVar("Item")


def silent(task: str, done: int, total: int) -> None:
    """Report nothing."""


def counted(progress: Progress, task: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    """The ``total`` items, each of which is reported as done when the next is asked for."""
    progress(task, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        progress(task, done, total)


_NOTEBOOK_SECONDS = 0.5  # before the first bar, and between two updates
_open_bar: ContextVar[Progress | None] = ContextVar("bar", default=None)


@contextmanager
def watched(progress: Progress | None = None) -> Iterator[Progress]:
    """``progress`` itself, or for None a bar on a terminal's stderr or in a notebook's cell.

    Within another bar, it is that one. Anywhere else it shows nothing.
    """
    if progress := progress or _open_bar.get():
        yield progress
        return
    from rich.console import Console

    console = Console(file=sys.stderr)
    if not (console.is_terminal or console.is_jupyter):
        yield silent
        return
    with _in_notebook() if console.is_jupyter else _in_terminal(console) as report:
        token = _open_bar.set(report)
        try:
            yield report
        finally:
            _open_bar.reset(token)


@contextmanager
def _in_terminal(console: Any) -> Iterator[Progress]:
    """One bar for each task in hand, with the time left."""
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    display = bars.Progress(*columns, console=console, transient=True, redirect_stdout=False)
    tasks: dict[str, Any] = {}

    def report(task: str, done: int, total: int) -> None:
        if done < total:
            if task not in tasks:
                tasks[task] = display.add_task(task)
            display.update(tasks[task], completed=done, total=total)
        elif task in tasks:
            display.remove_task(tasks.pop(task))

    with display:
        yield report


@contextmanager
def _in_notebook() -> Iterator[Progress]:
    """One line of text that changes in place, since rich's bar would need ipywidgets."""
    from IPython.display import DisplayHandle

    line, has_shown, last = DisplayHandle(), False, time.monotonic()

    def report(task: str, done: int, total: int) -> None:
        nonlocal has_shown, last
        if time.monotonic() - last >= _NOTEBOOK_SECONDS:
            bar = ("█" * (30 * done // max(total, 1))).ljust(30, "░")
            put = line.update if has_shown else line.display
            put({"text/plain": f"{bar} {task}: {done}/{total}"}, raw=True)
            has_shown, last = True, time.monotonic()

    try:
        yield report
    finally:
        if has_shown:
            line.update({"text/plain": ""}, raw=True)
