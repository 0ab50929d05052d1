"""Running what a study lacks, and collecting its runs."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from sim import Runs
from sim.limits import has_compiled_loop
from sim.shipping import must_stay
from sim.studies.behaviour import checked_samples
from sim.studies.named import Named
from sim.studies.plan import Cell, Study
from sim.studies.store import Finished, Store, open_store, this_code
from sim.workers import Pool, open_pool
from theory import Algorithm, Problem
from theory.support.progress import Progress, counted, silent

#: A cell, its id, the index of a run, and that run if another budget has it.
Task: TypeAlias = tuple[Cell, int, int, Finished | None]


def run_study(
    study: Study,
    store: str | Path,
    workers: int = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> int:
    """Compute the study's runs that the store lacks, and return how many those were.

    Runs are stored as they finish, so the same call resumes after any interruption. They are the
    same wherever they are computed.

    Parameters
    ----------
    study
        From `read_study` or `study_from`.
    store
        The store's file. It is made if it does not exist.
    workers, scheduler
        The number of local workers, or the address of a Dask cluster.
    progress
        Its first report says how many runs lie ahead.
    """
    for cell in study.cells:
        _ = cell.key  # refuses what no store can keep, before a store is made
    with _pool(study, workers, scheduler) as pool, open_store(store, create=True) as opened:
        ids = opened.register(study, checked_samples(study, opened))
        ahead, done = study.size - sum(opened.count_known(x, study.runs) for x in ids.values()), 0
        progress("runs", done, ahead)
        for batch in pool.batches(_finished, _tasks(opened, ids, study.runs)):
            opened.add([finished for _, finished in batch])
            done += sum(known is None for (*_, known), _ in batch)
            progress("runs", min(done, ahead), ahead)
    progress("runs", ahead, ahead)  # another command on the same store may have done the rest
    return ahead


def _tasks(store: Store, ids: dict[Cell, int], runs: int) -> Iterator[Task]:
    """Known runs wait their turn. Stored first, they would be all that an interruption left."""
    for cell, id in ids.items():
        has_others, bare = len(store.budgets(cell)) > 1, replace(cell, own=())
        for index in store.missing(id, runs):
            yield bare, id, index, store.known(id, index) if has_others else None


def _finished(task: Task) -> Finished:
    cell, id, index, known = task
    if known and known.fingerprint == this_code()[1]:  # a cluster's worker may have other code
        return known
    return Finished(id, index, cell.run(index), *this_code())


def collect(
    configurations: Sequence[tuple[Algorithm | Named, Problem | Named]],
    runs: int,
    seed: int,
    budget: int,
    store: str | Path | None = None,
    workers: int = 1,
    progress: Progress = silent,
) -> list[Runs]:
    """For each configuration what `sim.run` returns, through a store if one is given.

    Parameters
    ----------
    configurations
        Pairs of an algorithm and a problem. They run in their order, and share the workers.
    runs, seed, budget, workers, progress
        As for `sim.run`.
    store
        It takes your own algorithm or problem as a `Named`, and keeps its titles and labels.

    Examples
    --------
    >>> from theory import EA, OneMax, PowerLaw
    >>> pairs = [(EA(PowerLaw(c=0.3), lam), OneMax(n=20)) for lam in (50, 100)]
    >>> [int(found.solved.sum()) for found in collect(pairs, runs=5, seed=1, budget=10**6)]
    [5, 5]
    """
    cells = [Cell.of(*configuration, seed, budget) for configuration in configurations]
    study = Study(tuple(cells), runs)
    if store is None:
        tasks = ((cell, index) for cell in study.cells for index in range(study.runs))
        with _pool(study, workers) as pool:
            made = counted(progress, "runs", pool.map(lambda x: Cell.run(*x), tasks), study.size)
            found = {cell: cell.runs_of(islice(made, study.runs)) for cell in study.cells}
        progress("runs", study.size, study.size)
    else:
        run_study(study, store, workers, progress=progress)
        with open_store(store) as opened:
            found = {x: opened.runs(opened.id_of(x), x, study.runs) for x in study.cells}
    return [found[cell] for cell in cells]


def _pool(study: Study, workers: int, scheduler: str | None = None) -> AbstractContextManager[Pool]:
    if workers == 1 and scheduler is None:
        return open_pool(1)
    interpreted = [x for x in study.cells if not has_compiled_loop(x.algorithm, x.problem)]
    for cell in interpreted:
        if must_stay(cell.algorithm, cell.problem):
            fault = f"{cell.algorithm} on {cell.problem} has a state that cannot go to a worker"
            raise ValueError(f'{fault}: use workers=1, or for ioh\'s problems the name "ioh:NAME"')
    return open_pool(workers, not interpreted, scheduler)
