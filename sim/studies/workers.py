"""Whole runs on local worker processes or on a Dask cluster, in batches of a short time."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from itertools import islice
from typing import TypeAlias

from joblib.externals import loky

from sim import Run, single_run
from sim.studies.cells import Cell
from theory.arguments import integer

#: A cell, and the index of one of its runs.
Task: TypeAlias = tuple[Cell, int]

#: A batch starts no further run after this long, so an interruption loses little.
SLICE_SECONDS = 0.25
MAX_BATCH = 500
CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Batch:
    """The runs that a worker finished, the tasks it had no time for, and the version it ran."""

    finished: list[tuple[Task, Run]]
    left: list[Task]
    version: str


def run_batch(tasks: list[Task]) -> Batch:
    """Run tasks until the slice of time is over; at least one."""
    deadline = time.monotonic() + SLICE_SECONDS
    finished = []
    for cell, index in tasks:
        run = single_run(cell.algorithm, cell.problem, cell.seed, index, cell.budget)
        finished.append(((cell, index), run))
        if time.monotonic() > deadline:
            break
    return Batch(finished, tasks[len(finished) :], _version())


@cache
def _version() -> str:
    return next((x.version for x in metadata.distributions(name="evobound")), "not installed")


@dataclass(frozen=True)
class Pool:
    """Somewhere to send batches, and how many of them it can run at the moment."""

    submit: Callable[[list[Task]], "futures.Future[Batch]"]
    width: Callable[[], int]

    def run(self, tasks: Iterable[Task]) -> Iterator[Batch]:
        """The tasks' runs as they finish. Tasks are drawn only as workers become free."""
        tasks, queue, size = iter(tasks), deque[Task](), 1
        running: set[futures.Future[Batch]] = set()
        while True:
            for _ in range(self.width() - len(running)):
                queue.extend(islice(tasks, max(0, size - len(queue))))
                if portion := [queue.popleft() for _ in range(min(size, len(queue)))]:
                    running.add(self.submit(portion))
            if not running:
                return
            done, running = futures.wait(running, 1, futures.FIRST_COMPLETED)
            # Failures come last, so that what finished beside them is kept.
            for future in sorted(done, key=lambda x: x.cancelled() or x.exception() is not None):
                batch = future.result()
                queue.extendleft(reversed(batch.left))
                count = len(batch.finished)
                size = count if batch.left else min(MAX_BATCH, 2 * count)
                yield batch


def open_pool(workers: int, scheduler: str | None = None) -> AbstractContextManager[Pool]:
    """The Dask cluster at ``scheduler``, or else so many of joblib's worker processes."""
    workers = integer("workers", workers, least=1, most=1024)
    return _local_pool(workers) if scheduler is None else _dask_pool(scheduler)


@contextmanager
def _local_pool(workers: int) -> Iterator[Pool]:
    if workers == 1:
        yield Pool(_run_here, lambda: 1)
        return
    executor = loky.ProcessPoolExecutor(workers, initializer=_serve, initargs=(os.getpid(),))
    try:
        # One batch more than there are workers, so that none waits while the store is written.
        yield Pool(lambda tasks: executor.submit(run_batch, tasks), lambda: workers + 1)
    except futures.BrokenExecutor:
        raise ChildProcessError("a worker died, perhaps for lack of memory") from None
    finally:
        executor.shutdown(kill_workers=True)


def _run_here(tasks: list[Task]) -> "futures.Future[Batch]":
    future = futures.Future[Batch]()
    future.set_result(run_batch(tasks))
    return future


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it even if it is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _dask_pool(scheduler: str) -> Iterator[Pool]:
    try:
        import distributed
    except ImportError:
        raise ValueError("a scheduler needs Dask: pip install 'evobound[dask]'") from None
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"scheduler must be the address of a running Dask scheduler, not {scheduler!r}: {error}"
        ) from None
    with client:
        executor = client.get_executor(pure=False)
        try:
            yield Pool(
                lambda tasks: executor.submit(run_batch, tasks),
                lambda: sum(client.nthreads().values()) + 1,
            )
        except distributed.KilledWorker:
            raise ChildProcessError("the same runs killed several Dask workers") from None
        except (futures.CancelledError, OSError) as error:
            if client.status == "running" and not isinstance(error, futures.CancelledError):
                raise
            raise ConnectionError(f"the Dask scheduler at {scheduler} was lost") from None
