"""``evobound takeover``."""

from typing import Annotated, Any

from reports.cli.options import SELECTION_HELP, Figure, Json, Seed, Width, option
from reports.cli.output import draw_to, progress_bar, require_drawable, show

RATIO_HELP = "Proportionate selection: the allele's fitness over its rival's."
SELECTIONS_HELP = f"{SELECTION_HELP} Repeat it, or add --ratio, to compare."
START_HELP = "The first share; by default one copy, or all but one if r < 1 without events."
EVENT_HELP = (
    "An event, such as 10:inject=50. NAME is inject, withdraw, inject-others, withdraw-others, "
    "ratio or selection. Repeat it for more."
)
Texts = list[str] | None


def takeover(
    size: Annotated[str, option("Population size n.")],
    ratios: Annotated[Texts, option(RATIO_HELP, "--ratio")] = None,
    selections: Annotated[Texts, option(SELECTIONS_HELP, "--selection", metavar="NAME")] = None,
    start: Annotated[str | None, option(START_HELP, metavar="SHARE")] = None,
    events: Annotated[Texts, option(EVENT_HELP, "--at", metavar="T:NAME=VALUE")] = None,
    share_at: Annotated[list[str] | None, option("Also give the share at this time.")] = None,
    inject_at: Annotated[str | None, option("Ask how many strings to inject then…")] = None,
    by: Annotated[str | None, option("…to have taken over by this generation.")] = None,
    runs: Annotated[str, option("Finite populations to simulate.")] = "2000",
    generations: Annotated[str, option("Stop a run this long after the last event.")] = "100000",
    seed: Seed = "1",
    figure: Figure = None,
    width: Width = None,
    as_json: Json = False,
) -> None:
    """How fast the better allele wins, by the laws and in a finite population."""
    from theory import At, Schedule, TakeoverTable, takeover_regimes
    from theory.model.spec import selection_named
    from theory.support.display import Table
    from theory.takeover.laws import elapsed
    from verify.takeover import check_takeover

    laws: list[dict[str, Any]] = [{"ratio": ratio} for ratio in ratios or ()]
    laws += [{"selection": selection_named(name)} for name in selections or ()]
    if not laws:
        raise ValueError("give --ratio, such as 1.1, or --selection, such as tournament:2")
    if (inject_at is None) != (by is None):
        raise ValueError("--inject-at and --by must be given together")
    if figure and len(laws) > 1:
        raise ValueError(f"--figure needs one selection, not {len(laws)}")
    require_drawable(figure, width)
    listed = [At.parse(event) for event in events or ()]
    asked = [elapsed("share-at", t) for t in share_at or ()]
    schedules, times = [], []
    for law in laws:
        if listed:
            schedules.append(Schedule(size=size, start=start, events=listed, **law))
            times.append(schedules[-1].takeover_time())
        else:
            regimes = takeover_regimes(size=size, start=start, **law).times
            schedules.append(Schedule(size=size, start=regimes[0].start, **law))
            times += regimes
    answers: list[dict[str, Any]] = []
    for schedule in schedules:
        at = schedule.proportion
        shares = [{"t": t, "share": at(t), "others": at(t, complement=True)} for t in asked]
        injection = None if by is None else schedule.injection_needed(inject_at, by)
        answers.append({"shares": shares, "injection": injection})
    parts: list[Any] = [TakeoverTable(schedules[0].pieces[0].size, tuple(times))]
    with progress_bar() as bar:
        for schedule, answer in zip(schedules, answers, strict=True):
            finite = check_takeover(schedule, runs, seed, generations, bar)
            answer |= finite.record()
            rows = [tuple(row.values()) for row in answer["shares"]]
            parts += [schedule, finite] if listed else [finite]
            parts += [Table("By the exact law", rows, ("t", "share", "1 − share"))] if rows else []
            parts += [] if by is None else [answer["injection"]]
    draw_to(finite, figure, width)
    text = "\n\n".join(map(repr, parts))
    show({"laws": times, "populations": answers} if as_json else text, as_json)
