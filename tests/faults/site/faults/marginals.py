import math
from dataclasses import replace

import numpy as np

from faults.planting import replaces, wraps_calls

CHECKER = "theory.checker"
LOWER = "tests/theory/marginals/test_lower_steps.py"
UPPER = "tests/theory/marginals/test_upper_steps.py"


@replaces(
    f"{CHECKER}.independent:put",
    "spreading on the lower side",
    f"{LOWER}::test_a_generation_is_above_the_independent_sum_and_close_to_it",
)
def spread_not_merged(put, module):
    @module.kernel
    def spread(bins, digits, mass, value):
        width = 2.0 ** (math.frexp(value)[1] - 1 - digits)
        edge = value // width * width
        upward = (value - edge) / width
        put(bins, digits, mass * (1 - upward), edge)
        put(bins, digits, mass * upward, min(edge + width, 1.0))

    return spread


@wraps_calls(
    f"{CHECKER}.comonotone:sum_and_spread",
    "an independent sum on the upper side",
    f"{UPPER}::test_a_generation_is_under_the_worst_dependence_and_close_to_it",
)
def independent_terms(comonotone, order, terms, steps, links, grid, sums):
    starts, targets, weights = links
    laws = [(np.array([least]), np.ones(1)) for least in sums.totals]
    for source in np.unique(terms[order]):
        own = steps[:, order[terms[order] == source]]
        chances = -np.diff(np.r_[1, own[0], 0])
        for link in range(starts[source], starts[source + 1]):
            term, (values, masses) = np.r_[0, weights[link] * own[1]].cumsum(), laws[targets[link]]
            laws[targets[link]] = (
                np.add.outer(values, term).ravel(),
                np.outer(masses, chances).ravel(),
            )
    areas = np.diff([np.minimum(values, grid[:, None]) @ masses for values, masses in laws])
    sums.areas[:, : len(grid) - 1], sums.firsts[:], sums.lasts[:] = areas, 0, len(grid) - 2


@wraps_calls(
    f"{CHECKER}.upper:Run.loss",
    "a tail added too early on the upper side",
    f"{UPPER}::test_stopping_while_the_hazard_still_falls_claims_no_more_than_going_on",
)
def no_loss(loss, run):
    return 0 * loss(run) + run.later.given_up


@wraps_calls(
    f"{CHECKER}.lower_laws:Hazards.survival",
    "a tail added too early on the lower side",
    f"{LOWER}::test_hazards_from_the_best_population_cover_all_later_ones",
)
def early_hazard_lasts(survival, hazards, optima=1):
    hazards.early, hazards.lasting = hazards.early[:20], hazards.early[:20][-1:]
    return survival(hazards, optima)


@wraps_calls(
    f"{CHECKER}.gap:with_chords",
    "the gap's convex share taken for linear",
    f"{LOWER}::test_the_risk_covers_every_count_at_which_the_chord_fails",
)
def slope_at_one_member(with_chords, setting, ceilings, gap, caps):
    return with_chords(setting, ceilings, gap, np.ones_like(caps))


@wraps_calls(
    "theory.runtime.marginals:_needs_concave_selection",
    "a convex β taken for concave",
    "tests/theory/marginals/test_soundness.py::test_a_convex_ranking_is_refused",
)
def any_selection(obstacle, question):
    return ""


@wraps_calls(
    f"{CHECKER}.gap:capped",
    "a cap's risk left out",
    f"{LOWER}::test_the_risk_covers_every_count_at_which_the_chord_fails",
)
def no_risk(capped, *arguments):
    return replace(capped(*arguments), risk=0.0)


@wraps_calls(
    f"{CHECKER}.lower_laws:_exposure",
    "a cap's risk computed, but never charged",
    f"{LOWER}::test_the_risk_is_charged_in_every_generation",
)
def risk_not_charged(exposure, hazard, risk):
    return exposure(hazard, 0.0)


@wraps_calls(
    f"{CHECKER}.gap:ceilings_by_ones",
    "a tie taken to rank strictly last",
    f"{LOWER}::test_only_sets_that_rank_strictly_last_are_in_the_gap",
)
def ties_in_the_gap(ceilings_by_ones, setting, level):
    ceilings, _ = ceilings_by_ones(setting, level)
    return ceilings, int((ceilings.slopes == 1).sum())


@wraps_calls(
    f"{CHECKER}.gap:log_moments",
    "a moment bound without its last term",
    f"{LOWER}::test_the_moments_cover_those_of_two_nested_counts",
)
def no_last_term(log_moments, lam, ceilings, exponents, horizon):
    return log_moments(lam, ceilings, exponents, horizon) * (horizon > 0)


@wraps_calls(
    f"{CHECKER}.upper:record_floors",
    "a block of records bounded by its first",
    f"{UPPER}::test_a_block_of_records_is_bounded_by_its_last",
)
def first_of_the_block(record_floors, setting, end, thinning):
    return record_floors(setting, max(end - 2, 1), thinning)
