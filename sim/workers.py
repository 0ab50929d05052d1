"""The one pool of workers: threads, processes, or a Dask cluster."""

import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice
from typing import Any, TypeAlias, TypeVar

from theory.support.arguments import integer

#: A batch starts no further task after this long, so an interruption loses little.
SLICE_SECONDS = 0.25
MAX_BATCH = 500
MAX_WORKERS = 1024
CONNECT_SECONDS = 10

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
#: The outcomes of the first of some tasks, and how many seconds they took.
Batch: TypeAlias = tuple[list[Any], float]
Pending: TypeAlias = "futures.Future[Batch]"


@dataclass(frozen=True)
class Pool:
    """A way to submit work, and how many batches it takes at the moment; see `open_pool`."""

    submit: Callable[..., Pending]
    width: Callable[[], int]
    #: Whether work goes to other processes. It is pickled here, so that a failure can be explained.
    is_remote: bool = False

    def batches(
        self, work: Callable[[Task], Outcome], tasks: Iterable[Task]
    ) -> Iterator[list[tuple[Task, Outcome]]]:
        """Each task with ``work(task)``, in batches as they finish. Tasks are drawn as needed."""
        run, ship = (_run_pickled, pickled) if self.is_remote else (_run_batch, lambda x: x)
        shipped, tasks, queue, length = ship(work), iter(tasks), deque[Task](), 1
        running: dict[Pending, list[Task]] = {}
        while True:
            width = self.width()
            for _ in range(width - len(running)):
                queue.extend(islice(tasks, max(0, length * width - len(queue))))
                # Batches shrink towards the end, so that the workers finish together.
                share = min(length, math.ceil(len(queue) / width))
                if portion := [queue.popleft() for _ in range(share)]:
                    running[self.submit(run, shipped, ship(portion))] = portion
            if not running:
                return
            done, _ = futures.wait(running, SLICE_SECONDS, futures.FIRST_COMPLETED)
            # Failures come last, so that what finished beside them is kept.
            for future in sorted(done, key=lambda x: x.cancelled() or x.exception() is not None):
                (outcomes, seconds), portion = future.result(), running.pop(future)
                queue.extendleft(reversed(portion[len(outcomes) :]))
                fitting = int(len(outcomes) * SLICE_SECONDS / max(seconds, 1e-6))
                length = max(1, min(fitting, 4 * len(outcomes), MAX_BATCH))
                yield list(zip(portion, outcomes, strict=False))

    def map(self, work: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
        """``work(task)`` for each task, in the order of the tasks."""
        early: dict[int, Outcome] = {}
        due = 0
        for batch in self.batches(lambda numbered: work(numbered[1]), enumerate(tasks)):
            early.update((number, outcome) for (number, _), outcome in batch)
            while due in early:
                yield early.pop(due)
                due += 1


def open_pool(
    workers: int, compiled: bool = False, scheduler: str | None = None
) -> AbstractContextManager[Pool]:
    """So many workers, or else the Dask cluster at the address ``scheduler``.

    One worker is this very thread. ``compiled`` work, which leaves the interpreter to others, gets
    threads, since they start at once. Other work gets processes. Leaving the ``with`` block, by
    Ctrl-C too, ends whatever is still running.

    Parameters
    ----------
    workers
        From 1 to 1024.
    compiled
        Whether the work releases the interpreter's lock.
    scheduler
        An address such as "tcp://host:8786".

    Examples
    --------
    >>> with open_pool(2, compiled=True) as pool:
    ...     list(pool.map(lambda x: x**2, range(5)))
    [0, 1, 4, 9, 16]
    """
    workers = integer("workers", workers, least=1, most=MAX_WORKERS)
    if scheduler is not None:
        return _cluster(scheduler)
    if workers == 1:
        return nullcontext(Pool(_run_now, lambda: 1))
    return _threads(workers) if compiled else _processes(workers)


_closed: ContextVar[threading.Event | None] = ContextVar("closed", default=None)


def stop_if_abandoned() -> None:
    """Raise in a worker thread whose pool has closed; do nothing anywhere else.

    No thread can be killed and only the main one sees Ctrl-C, so long work must call this often.
    """
    closed = _closed.get()
    if closed is not None and closed.is_set():
        raise futures.CancelledError


def _run_batch(work: Callable[[Any], Any], tasks: list[Any]) -> Batch:
    """Do tasks until the slice of time is over; at least one."""
    start, outcomes = time.perf_counter(), []
    for task in tasks:
        outcomes.append(work(task))
        if (seconds := time.perf_counter() - start) > SLICE_SECONDS:
            break
    return outcomes, seconds


def _run_now(run: Callable[..., Batch], *arguments: Any) -> Pending:
    future = futures.Future[Batch]()
    future.set_result(run(*arguments))
    return future


@contextmanager
def _threads(workers: int) -> Iterator[Pool]:
    closed = threading.Event()
    executor = futures.ThreadPoolExecutor(workers, initializer=_closed.set, initargs=(closed,))
    try:
        yield Pool(executor.submit, lambda: workers + 1)  # one in reserve, so that none waits
    finally:
        closed.set()
        executor.shutdown(wait=False, cancel_futures=True)


def pickled(thing: Any, **options: Any) -> bytes:
    """A thing as it travels to a worker, lambdas included, or a ValueError that says why not."""
    from joblib.externals.loky.backend.reduction import dumps

    try:
        return bytes(dumps(thing, **options))
    except Exception as error:  # an object's own pickling may raise anything
        raise CannotTravel(_travel_refusal(error)) from None


_unpickled_work = lru_cache(maxsize=1)(pickle.loads)


def _run_pickled(work: bytes, tasks: bytes) -> Batch:
    try:
        return _run_batch(_unpickled_work(work), pickle.loads(tasks))
    except (AttributeError, ImportError, NameError) as error:  # a name that only the parent has
        raise CannotTravel(_travel_refusal(error)) from None


class CannotTravel(ValueError):
    """A user's function needs something that exists only in the process that made it."""


def _travel_refusal(error: Exception) -> str:
    cause = f"{type(error).__name__}: {' '.join(str(error).split()):.160}"
    return f"your function cannot run in a worker process ({cause}): use workers=1"


@contextmanager
def _processes(workers: int) -> Iterator[Pool]:
    """joblib's own pool, which it keeps for five minutes, and which a user's code may share."""
    from joblib import cpu_count, executor

    setup = {"initializer": _set_up_worker, "initargs": (_lifeline()[0], cpu_count() // workers)}
    if _has_reloaded():  # the processes hold the old code
        executor.get_memmapping_executor(workers, **setup).terminate(True)
    pool = executor.get_memmapping_executor(workers, **setup)
    pending: set[Pending] = set()

    def submit(*call: Any) -> Pending:
        pending.difference_update([future for future in pending if future.done()])
        pending.add(future := pool.submit(*call))
        return future

    try:
        with ExitStack() as stack:  # the processes start now, and inherit that Ctrl-C is ignored
            if threading.current_thread() is threading.main_thread():  # no other may set a handler
                handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
                stack.callback(signal.signal, signal.SIGINT, handler)
            pool.submit(int)
        yield Pool(submit, lambda: workers + 1, is_remote=True)
    except futures.BrokenExecutor:
        raise ChildProcessError("a worker died, perhaps for lack of memory") from None
    except CannotTravel as error:
        raise error from None  # without the worker's traceback
    finally:
        if not all(future.done() for future in pending):
            pool.terminate(kill_workers=True)


#: A pipe that closes when this process ends, even if it is killed.
_lifeline = cache(lambda: multiprocessing.Pipe(duplex=False))
_module_specs: dict[str, Any] = {}


def _has_reloaded() -> bool:
    """Whether a module was reloaded or removed since the last call."""
    now = {name: getattr(module, "__spec__", None) for name, module in sys.modules.copy().items()}
    has_changed = any(now.get(name) is not spec for name, spec in _module_specs.items())
    _module_specs.clear()
    _module_specs.update(now)
    return has_changed


def _set_up_worker(lifeline: Any, threads: int) -> None:
    """Make a worker leave Ctrl-C to its parent, share the cores, and end with its parent."""
    from joblib.externals.loky import process_executor
    from threadpoolctl import threadpool_limits

    def end_with_parent() -> None:
        try:
            lifeline.poll(None)
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(max(1, threads))
    # joblib would take kept measurements and kernels for a leak, and start the process anew.
    process_executor._MAX_MEMORY_LEAK_SIZE = math.inf
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def _cluster(scheduler: str) -> Iterator[Pool]:
    try:
        import distributed
    except ImportError:
        raise ValueError("a scheduler needs Dask: pip install '.[dask]' in the clone") from None
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"scheduler must be the address of a running Dask scheduler, not {scheduler!r}: {error}"
        ) from None
    with client:
        try:
            submit = client.get_executor(pure=False).submit
            yield Pool(submit, lambda: sum(client.nthreads().values()) + 1, is_remote=True)
        except distributed.KilledWorker:
            raise ChildProcessError("the same runs killed several Dask workers") from None
        except (futures.CancelledError, OSError) as error:
            if client.status == "running" and not isinstance(error, futures.CancelledError):
                raise
            raise ConnectionError(f"the Dask scheduler at {scheduler} was lost") from None
