import math
from dataclasses import replace

import numpy as np

from faults.planting import replaces, wraps_calls


@replaces(
    "sim.engines.ranking:select",
    "ties broken once a generation",
    "runtime.ties_break_at_every_draw",
)
def lasting_ties(select, module):
    from sim.engines.compiling import inner
    from sim.engines.draws import step

    @inner
    def select_by_rank(rng, beta, ranks, groups, keep, chosen):
        state, word = step((rng[0], rng[1], rng[2], rng[3]))
        turn = int(word / 2.0**40)
        for child in range(len(chosen)):
            state, word = step(state)
            rank = group = 0
            while beta[rank + 1] < word / 2.0**64:
                rank += 1
            while ranks.starts[group + 1] <= rank:
                group += 1
            tied = ranks.order[ranks.starts[group] : ranks.starts[group + 1]]
            chosen[child] = tied[(rank + turn) % len(tied)]
        rng[0], rng[1], rng[2], rng[3] = state

    return select_by_rank


@wraps_calls(
    "sim.engines.ranking:beta_table",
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
