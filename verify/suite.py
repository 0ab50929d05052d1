"""All claims, by topic."""

import gc
import pkgutil
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any

from sim.workers import open_pool
from theory.model.spec import choose
from theory.support.progress import Progress, counted, silent
from verify.claims import Claim
from verify.verdicts import Lab, Verdict

#: Each is a module or a package in `verify.claims`, with about the seconds that it takes a core.
_SECONDS = {"runtime": 30, "comparison": 4, "valleys": 5, "sparsity": 3, "threshold": 11}
_SECONDS |= {"rare": 12, "noise": 2, "lemmas": 1, "takeover": 3, "funnel": 13, "nk": 7, "errata": 1}
TOPICS = tuple(_SECONDS)
#: Topics that share their measurements, and so stay in one process.
_TOGETHER = ("threshold", "rare")


def topics_named(names: Iterable[str] = ()) -> list[str]:
    """The topics that ``names`` mean, in the suite's order; no name means all."""
    chosen = {choose("topic", name, TOPICS) for name in names}
    return [topic for topic in TOPICS if topic in chosen or not chosen]


def claims(topic: str) -> dict[str, Claim]:
    """A topic's claims in the order of their files, by names such as ``runtime.levels_rise``."""
    modules = [home := import_module(f"verify.claims.{topic}")]
    for part in pkgutil.iter_modules(getattr(home, "__path__", ()), f"{home.__name__}."):
        modules.append(import_module(part.name))
    members = (member for module in modules for member in vars(module).items())
    return {f"{topic}.{name}": x for name, x in members if isinstance(x, Claim)}


def check(*topics: str, lab: Lab | None = None) -> dict[str, Verdict]:
    """The verdict on every claim of the topics, by the claim's name.

    Parameters
    ----------
    *topics
        Names from `TOPICS`; none means all.
    lab
        The seed, the size of the experiments and the workers. The verdicts do not depend on the
        number of workers.
    """
    found = for_each_topic(verdicts_on, topics_named(topics), lab or Lab())
    return {name: verdict for verdicts in found.values() for name, verdict in verdicts.items()}


def verdicts_on(topic: str, lab: Lab) -> dict[str, Verdict]:
    """The verdict on each claim of one topic."""
    chosen = claims(topic)
    each = counted(lab.progress, f"claims on {topic}", chosen.items(), len(chosen))
    return {name: claim(lab) for name, claim in each}


def for_each_topic(work: Callable[[str, Lab], Any], topics: Sequence[str], lab: Lab) -> Any:
    """``work(topic, lab)`` by topic. With several workers, topics run in processes side by side.

    At the papers' size or with a store they take turns, and all workers share each one's runs.
    """
    jobs = [[topic] for topic in topics if topic not in _TOGETHER]
    jobs += filter(None, [[topic for topic in topics if topic in _TOGETHER]])
    jobs.sort(key=_seconds, reverse=True)
    workers = min(lab.workers, len(jobs))
    apart = replace(lab, workers=lab.workers // workers, progress=silent)
    if workers == 1 or lab.full or lab.store:
        return {topic: work(topic, lab) for topic in topics}

    def do(job: list[str]) -> dict[str, Any]:
        gc.set_threshold(200_000)  # as the command does, since few objects die in cycles
        return {topic: work(topic, apart) for topic in job}

    found: dict[str, Any] = {}
    finished = threading.Event()
    clock = threading.Thread(target=_show, args=(lab.progress, jobs, workers, found, finished))
    with open_pool(workers) as pool:
        clock.start()
        try:
            for batch in pool.batches(do, jobs):
                found.update(each for _, outcome in batch for each in outcome.items())
        finally:
            finished.set()
            clock.join()
    return {topic: found[topic] for topic in topics}


def _seconds(topics: Iterable[str]) -> int:
    return sum(_SECONDS[topic] for topic in topics)


def _show(
    progress: Progress, jobs: list[list[str]], workers: int, found: Any, finished: threading.Event
) -> None:
    """Report the jobs in hand and an estimate of the share that is done, until they finish."""
    total, began, share = sum(map(_seconds, jobs)), time.monotonic(), 0.0
    while True:
        is_over = finished.wait(0.25)
        left = [job for job in jobs if job[0] not in found]
        done, in_hand = total - sum(map(_seconds, left)), sum(map(_seconds, left[:workers]))
        # The jobs in hand are taken to advance at the usual pace, and ever more slowly if late.
        spent = max(0, workers * (time.monotonic() - began) - done)
        share = max(share, (done + min(spent, in_hand * spent / (spent + in_hand / 4 + 1))) / total)
        progress("all topics, in per cent", 100 if is_over else min(99, int(100 * share)), 100)
        for job in jobs:
            if job not in left[workers:]:
                progress(f"checking {' and '.join(job)}", int(is_over or job not in left), 1)
        if is_over:
            return


def tally(verdicts: Iterable[Verdict]) -> str:
    """How many verdicts have each status."""
    counts = Counter(verdict.status for verdict in verdicts).most_common()
    return ", ".join(f"{count} {status}" for status, count in counts) or "none"
