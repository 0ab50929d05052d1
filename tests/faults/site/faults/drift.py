import numpy as np

from faults.planting import wraps_calls

DRIFT = "theory.checker.drift"
TESTS = "tests/theory/marginals/test_drift.py"
POTENTIAL = f"{TESTS}::test_the_potential_rises_by_at_most_the_cost_and_the_next_excess"


@wraps_calls(
    f"{DRIFT}:Valley.fitter",
    "a tie counted as outranking a member of the valley",
    f"{TESTS}::test_a_tracked_member_has_at_most_so_many_children",
)
def ties_outrank(fitter, valley, floors, level):
    return fitter(valley, floors, level - 1)


@wraps_calls(
    f"{DRIFT}:Valley.rows_of",
    "a floor of the valley's rivals used before it holds",
    f"{TESTS}::test_rows_are_floors_on_a_childs_chances",
)
def one_more_member(rows_of, valley, floors, rates):
    return rows_of(valley, np.minimum(floors + 1, valley.lam), rates)


@wraps_calls(f"{DRIFT}:misses", "a floor's small risk left out", POTENTIAL)
def no_small_risks(misses, *arguments):
    table = misses(*arguments)
    return table * (table > 0.01)


@wraps_calls(
    f"{DRIFT}:misses",
    "a member of the valley counted among its own rivals",
    POTENTIAL,
)
def one_more_child(misses, trials, *arguments):
    return misses(trials + 1, *arguments)


@wraps_calls(f"{DRIFT}:States.ahead_of", "the arrival at a valley skipped", POTENTIAL)
def no_arrival(ahead_of, *arguments):
    return ahead_of(*arguments)[0], 0.0


@wraps_calls(
    f"{DRIFT}:States.clean_arrival",
    "no child lost to the valley on arrival",
    f"{TESTS}::test_a_clean_arrival_is_worth_at_most_its_optimal_stopping",
)
def no_leaks(clean_arrival, states, *arguments):
    states.valley.leaks *= 0
    return clean_arrival(states, *arguments)
