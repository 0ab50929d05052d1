import math
from dataclasses import replace
from itertools import accumulate

import mpmath

from faults.planting import replaces, wraps_calls


@replaces(
    "theory.takeover.formulas:EXACT",
    "the long-time share in place of the exact one",
    "takeover.recursion_solved",
)
def long_time_share(regime, module):
    grown = module.P0 * module.r**module.t
    return replace(regime, share=grown / (1 + grown))


@replaces(
    "theory.takeover.formulas:INVERSE_STEP",
    "Eq. 2 without its constant's 1/r",
    "takeover.recursion_solved",
)
def constant_dropped(step, module):
    return step + 1 / module.r


@wraps_calls(
    "theory.takeover.formulas:share_from_series",
    "Eq. 4 of Noever and Baskaran as printed, with t + 1 terms",
    "takeover.doubling_sums",
)
def one_term_more(share, ratio, start, t, series):
    return share(ratio, start, t, series + ratio**-t)


@wraps_calls(
    "theory.takeover.doubling:_double",
    "the wrong sign in the doubling step",
    "takeover.doubling_sums",
)
def wrong_sign(double, ratio, t):
    half = (1 - ratio ** -(t // 2)) * double(ratio, t // 2)
    return 1 + half / ratio if t % 2 else half


@wraps_calls(
    "theory.takeover.doubling:_in_kind",
    "doubling without guard digits",
    "takeover.extremes_keep_their_digits",
)
def no_guard_digits(in_kind, function, t, ratio, *shares):
    if isinstance(ratio, mpmath.mpf):
        return function(ratio, *(mpmath.mpf(share.p) / share.q for share in shares))
    return in_kind(function, t, ratio, *shares)


@replaces(
    "theory.takeover.formulas:DECAY",
    "the decay time with the growth time's factor",
    "takeover.long_time_forms",
)
def wrong_factor(regime, module):
    return replace(regime, time=regime.time.xreplace({1 - module.P0: 1 - module.Pf}))


@wraps_calls(
    "theory.takeover.laws:TakeoverTime.of",
    "a takeover generation rounded down",
    "takeover.times_match_iteration",
)
def rounded_down(of, *arguments):
    time = of(*arguments)
    return replace(time, generation=math.floor(time.value)) if time.generation else time


@wraps_calls(
    "theory.takeover.schedule:cut",
    "an injection that does not change the size",
    "takeover.schedules_match_iteration",
)
def size_kept(cut, law, size, events):
    pieces = cut(law, size, events)
    gains = accumulate(piece.gain for piece in pieces)
    return tuple(replace(x, size=x.size - gain) for x, gain in zip(pieces, gains, strict=True))


@wraps_calls(
    "theory.takeover.schedule:_index",
    "an event that takes effect a generation late",
    "takeover.schedules_match_iteration",
)
def late_event(index, pieces, t):
    return max(index(pieces, t - 1), 0)


@wraps_calls(
    "theory.takeover.schedule:Schedule.injection_needed",
    "an injection one string too large",
    "takeover.injections_are_least",
)
def one_string_more(needed, schedule, at, by):
    injection = needed(schedule, at, by)
    return replace(injection, value=injection.value + 1) if injection.value else injection


@wraps_calls(
    "theory.takeover.regimes:allele_proportions",
    "tied alleles each given their group's share",
    "takeover.many_alleles_match_iteration",
)
def group_share_each(proportions, fitness, start, t, selection=None):
    shares = proportions(fitness, start, t, selection=selection)
    if selection is None:
        return shares
    alleles = list(zip(fitness, shares, strict=True))
    return [sum(share for other, share in alleles if other == value) for value in fitness]


@wraps_calls(
    "theory.takeover.laws:scale_of",
    "a tournament with one member too few",
    "takeover.ranking_laws_match_iteration",
)
def smaller_tournament(scale_of, selection):
    scale = scale_of(selection)
    return replace(scale, factor=scale.factor - 1) if hasattr(selection, "k") else scale


@wraps_calls(
    "sim.wright_fisher:_advance",
    "a Wright–Fisher time off by a generation",
    "takeover.simulator_matches_chain",
)
def generation_early(breed, rng, piece, counts, since, generations, *rest):
    return breed(rng, piece, counts, since, [t - 1 for t in generations], *rest)


@wraps_calls(
    "sim.wright_fisher:milestones",
    "takeover counted only at the last string",
    "takeover.chain_matches_strings",
)
def takeover_is_fixation(milestones, piece, counts):
    return milestones(piece, counts)[[1, 1, 2]]


@wraps_calls(
    "sim.wright_fisher:chance_of_allele",
    "a simulated fitness ratio 1% too high",
    "takeover.error_falls_with_size",
)
def fitter_allele(chance_of_allele, piece, counts):
    chance = chance_of_allele(piece, counts)
    return chance if piece.law.selection else 1.01 * chance / (1 + 0.01 * chance)
