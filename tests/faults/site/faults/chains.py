from dataclasses import replace

import numpy as np

from faults.planting import wraps_calls

CHAINS = "theory.runtime.chains"


@wraps_calls(f"{CHAINS}.front:Tails", "a chain that rounds counts up", "runtime.chains_above_exact")
def counts_up(tails, lam, odds, counts):
    return tails(lam, odds, np.r_[0, counts[:-1]] + 1)


@wraps_calls(
    f"{CHAINS}.binomial:_tails", "a chain that rounds odds up", "runtime.chain_counts_round_down"
)
def odds_up(tails, lam, odds, counts):
    next_step = np.ldexp(2.0**-10, np.frexp(odds)[1]) * (odds > 0)
    return tails(lam, odds + next_step, counts)


@wraps_calls(
    f"{CHAINS}.solver:_onward", "a restart that costs nothing", "runtime.chains_above_exact"
)
def free_restart(onward, step, outlooks, cost):
    outlook = onward(step, outlooks, cost)
    is_start = cost == 0
    return replace(outlook, chance=np.ones(1), scale=0) if is_start else outlook


@wraps_calls(
    f"{CHAINS}.excursions:collapse_risk",
    "a base that never collapses",
    "runtime.chains_follow_their_proof",
)
def no_collapse(risk, tails):
    return 0 * risk(tails)


@wraps_calls(
    f"{CHAINS}.excursions:collapse_risk",
    "the excursions' collapse risk halved",
    "runtime.chains_follow_their_proof",
)
def half_the_collapse(risk, tails):
    return risk(tails) / 2


@wraps_calls(
    f"{CHAINS}.front:free_rider_generations",
    "free riders counted twice",
    "runtime.chains_follow_their_proof",
)
def halved_twice(generations, *arguments):
    return generations(*arguments) / 2


@wraps_calls(
    f"{CHAINS}.front:front_generations",
    "the free riders' halving without a lone record",
    "runtime.chains_follow_their_proof",
)
def never_lone(generations, ea, ladder, uniform, points, lone=False):
    return generations(ea, ladder, uniform, points, lone=False)
