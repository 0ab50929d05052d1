import math
from dataclasses import replace

import numpy as np

from faults.planting import replaces, wraps_calls


@replaces(
    "sim.engines.selection:_draw",
    "ties broken once a generation",
    "runtime.ties_break_at_every_draw",
)
def lasting_ties(draw, module):
    from sim.engines.compiling import inner
    from sim.engines.draws import shuffle

    @inner
    def by_rank_alone(rng, selector, chosen):
        order, starts, _, _ = selector.ranks
        for group in range(int(order[-1] >> 32) + 1):
            tied = order[starts[group] : starts[group + 1]]
            shuffle(rng, tied, len(tied))
        for place in range(len(order)):
            order[place], starts[place] = place << 32 | order[place] & 0xFFFFFFFF, place
        starts[len(order)] = len(order)
        draw(rng, selector, chosen)

    return by_rank_alone


@wraps_calls(
    "sim.engines.selection:beta_table",
    "a tournament without replacement",
    "runtime.ties_break_at_every_draw",
)
def without_replacement(beta_table, selection, lam):
    ways = np.array([math.comb(lam - best, selection.k) for best in range(lam + 1)])
    return 1 - ways / ways[0]


@wraps_calls(
    "sim.running:run", "runtime off by a generation", "runtime.engines_match_the_exact_chain"
)
def first_population_counted(run, *arguments, **keywords):
    runs = run(*arguments, **keywords)
    return replace(runs, runtime=runs.runtime + runs.algorithm.first_cost)


@replaces(
    "sim.engines.scores:_funnel_score",
    "the simulator's Funnel has no valley",
    "funnel.truncation_and_climber_stay",
)
def no_valley(score, module):
    from sim.engines.compiling import inner

    @inner
    def raised(n, u, v, w, tally):
        in_valley = v < (tally & 0xFFFFFFFF) <= w
        return score(n, u, v, w, tally) + 2 * (v - u) * in_valley

    return raised
