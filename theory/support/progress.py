"""How long work reports on itself without printing."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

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
