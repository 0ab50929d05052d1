"""Claims on our reconstruction of Funnel, and on Figure 3 of Dang et al. 2022."""

import numpy as np

from theory import Funnel
from theory.model.problems.problem import all_strings
from verify.claims import DANG, OURS, Evidence, Kind, Lab, Outcome, claim, most_runs, summary_of
from verify.funnel import NEARLY_ALL, fates, published_medians, race, trapped
from verify.orderings import judge_orderings
from verify.statistics import ALPHA, median
from verify.verdicts import status_of

#: Runtimes here vary by up to 9%, so a median of 30 and one of 40 differ with a standard error of
#: up to 2.7%. This is three of those.
TOLERANCE = 0.08
NEARLY = f"The claim is that {NEARLY_ALL:.0%} of each configuration's runs do."


@claim(OURS, Kind.IDENTITY, Evidence.COMPUTATION)
def one_local_optimum(lab: Lab) -> Outcome:
    """Funnel (our reconstruction) has one local optimum beside the global one."""
    funnel = Funnel(n=14, u=5, v=8, w=11)
    strings = np.arange(2**funnel.n)
    bits = 1 << np.arange(funnel.n)
    fitness = funnel.fitness(all_strings(funnel.n))
    peaks = strings[fitness >= fitness[strings[:, None] ^ bits].max(axis=1)]
    as_described = peaks.tolist() == [2**funnel.v - 1, 2**funnel.n - 1]
    detail = f"Among all strings of {funnel!r}, {len(peaks)} have no better neighbour."
    return Outcome(as_described and fitness[-1] == fitness.max() == funnel.optimum, "exact", detail)


@claim(f"{DANG}, Figure 3", Kind.EXPERIMENT, Evidence.SIMULATION, is_scaled_down=True)
def power_law_is_faster(lab: Lab) -> Outcome:
    """On Funnel (our reconstruction), the power law is faster than tournaments."""
    found = race(lab)
    return judge_orderings(found.orderings(), found.scale)


@claim(f"{DANG}, Theorem 9", Kind.EXPERIMENT, Evidence.SIMULATION, is_scaled_down=True)
def figure_3_settings_escape(lab: Lab) -> Outcome:
    """Figure 3's settings escape the local optimum of Funnel (our reconstruction)."""
    found, detail = race(lab).everything, f"{race(lab).scale} {NEARLY}"
    return most_runs([fates(runs)[1] for runs in found], len(found[0]), detail, NEARLY_ALL)


@claim(f"{DANG}, Theorem 9", Kind.EXPERIMENT, Evidence.SIMULATION, is_scaled_down=True)
def truncation_and_climber_stay(lab: Lab) -> Outcome:
    """Truncation and the (1+1) EA stay at Funnel's local optimum (our reconstruction)."""
    found = trapped(lab)
    detail = f"{len(found[0])} runs each at n = 100, of {found[0].budget:,} evaluations. {NEARLY}"
    return most_runs([fates(runs)[0] for runs in found], len(found[0]), detail, NEARLY_ALL)


@claim("Qin and Lehre 2022, Figure 3", Kind.EXPERIMENT, Evidence.SIMULATION)
def published_medians_match(lab: Lab) -> Outcome:
    """Our median runtimes on OneMax and LeadingOnes match the published ones."""
    found = published_medians(lab)
    ratios = [median(runs.runtime / theirs, 1 - ALPHA) for theirs, runs in found.items()]
    largest, count = max(abs(x.value - 1) for x in ratios), min(map(len, found.values()))
    is_far = any(x.low > 1 + TOLERANCE or x.high < 1 - TOLERANCE for x in ratios)
    detail = (
        f"{count} runs of each of {len(found)} settings at n = 100. Their medians "
        f"are of 30 runs, so a difference of {TOLERANCE:.0%} is allowed."
    )
    return Outcome(status_of(largest <= TOLERANCE, is_far), f"within {largest:.1%}", detail)


@claim(OURS, Kind.FINITE_BOUND, Evidence.SIMULATION, is_scaled_down=True)
def enclosures_hold_in_figure_3(lab: Lab) -> Outcome:
    """The certified bounds hold for Figure 3's runs on Funnel (our reconstruction)."""
    return summary_of(race(lab).verdicts)
