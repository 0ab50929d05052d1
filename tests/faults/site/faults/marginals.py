import math

import numpy as np

from faults.planting import replaces, wraps_calls

MARGINALS = "theory.runtime.marginals"
LOWER = "tests/theory/marginals/test_lower_steps.py"
UPPER = "tests/theory/marginals/test_upper_steps.py"


@replaces(
    f"{MARGINALS}.independent:put",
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
    f"{MARGINALS}.comonotone:sum_and_spread",
    "an independent sum on the upper side",
    f"{UPPER}::test_a_generation_is_under_the_worst_dependence_and_close_to_it",
)
def independent_terms(comonotone, order, sets, steps, constant, starts, targets, weights, grid):
    laws = [(np.array([least]), np.ones(1)) for least in constant]
    for source in np.unique(sets[order]):
        own = steps[:, order[sets[order] == source]]
        chances = -np.diff(np.r_[1, own[0], 0])
        for link in range(starts[source], starts[source + 1]):
            term, (values, masses) = np.r_[0, weights[link] @ own[1:]].cumsum(), laws[targets[link]]
            laws[targets[link]] = (
                np.add.outer(values, term).ravel(),
                np.outer(masses, chances).ravel(),
            )
    return np.diff([np.minimum(values, grid[:, None]) @ masses for values, masses in laws])


@wraps_calls(
    f"{MARGINALS}.waiting:change",
    "a tail added too early on the upper side",
    f"{UPPER}::test_stopping_while_the_hazard_still_falls_claims_no_more_than_going_on",
)
def no_loss(change, *arguments):
    _, gain = change(*arguments)
    return 0.0, gain


@wraps_calls(
    f"{MARGINALS}.lower_laws:_survival",
    "a tail added too early on the lower side",
    f"{LOWER}::test_hazards_from_the_best_population_cover_all_later_ones",
)
def early_hazard_lasts(survival, hazards, lasting, risk):
    return survival(hazards[:20], hazards[:20][-1], risk)


@wraps_calls(
    f"{MARGINALS}.gap:chord_slopes",
    "the gap's convex share taken for linear",
    f"{LOWER}::test_the_risk_covers_every_count_at_which_the_chord_fails",
)
def slope_at_one_member(chord_slopes, ea, caps):
    return chord_slopes(ea, np.ones_like(caps))


@wraps_calls(
    f"{MARGINALS}:_needs_concave_selection",
    "a convex β taken for concave",
    "tests/theory/marginals/test_soundness.py::test_a_convex_ranking_is_refused",
)
def any_selection(obstacle, question):
    return ""


@wraps_calls(
    f"{MARGINALS}.gap:cap_risk",
    "a cap's risk left out",
    f"{LOWER}::test_the_risk_covers_every_count_at_which_the_chord_fails",
)
def no_risk(cap_risk, *arguments):
    return 0.0


@wraps_calls(
    f"{MARGINALS}.lower_laws:_exposure",
    "a cap's risk computed, but never charged",
    f"{LOWER}::test_the_risk_is_charged_in_every_generation",
)
def risk_not_charged(exposure, hazard, risk):
    return exposure(hazard, 0.0)
