"""The objects of docs/marginals-proof.md, written out with no grids and no care for speed."""

from itertools import combinations_with_replacement

import numpy as np
from scipy.stats import multinomial

from sim.mutation import transitions
from theory.checker import marginals
from theory.checker.floors import floors_of
from theory.checker.strata import Strata
from theory.checker.upper_laws import Recursion
from theory.runtime.marginals import lower, setting_of
from theory.runtime.marginals.caps import view_by_ones
from theory.runtime.marginals.tuning import TODAY
from theory.runtime.marginals.upper import UpperSearch
from theory.runtime.method import Question
from verify.claims.runtime.exact import tiny_case


def concave_case(rng, by_ones=False):
    """A tiny question that the method covers, and that is not solved at once."""
    while True:
        question = Question(*tiny_case(rng))
        level = question.level_by_ones
        is_concave = question.ea.selection.cumulative(0.5) >= 0.5
        if is_concave and (level.any() if level is not None else not by_ones):
            return question


def setting(ea, problem):
    return setting_of(Question(ea, problem))


def ceilings_by_ones(setting):
    """The ceilings that the search chooses for a function of |x|."""
    with np.errstate(all="ignore"):
        return marginals.ceilings_of(setting, view_by_ones(setting, TODAY, hazard=1)[0])[0]


def lower_curve(setting, ceilings, work=1e8, **choices):
    tuning = TODAY._replace(work=work, lower_work_per_set=0, hazards=TODAY.hazards | choices)
    return lower.follow(setting, ceilings, tuning).survival()


def apart(setting, ceilings, steps, **choices):
    """The strata's bound on the generations."""
    strata = Strata(setting, ceilings, TODAY.strata | choices | {"steps": steps})
    strata.drain()
    return strata.generations


def upper_recursion(question, stride, thinning=TODAY.thinning, /, **choices):
    search = UpperSearch(question.ea, setting_of(question), TODAY._replace(stride=stride))
    floors = floors_of(search.setting, thinning)
    return Recursion(search.setting, floors, search.grid("fine"), TODAY.run | choices)


def selected(question, members):
    """Each member's chance to be selected, given the population's numbers of ones."""
    level, lam = question.level_by_ones[members], len(members)
    better, at_least = ((compare(level, level[:, None])).sum(axis=1) for compare in _ORDER)
    beta = question.ea.selection.cumulative
    return (beta(at_least / lam) - beta(better / lam)) / (at_least - better)


def child_law(question, members):
    """The law of a child's number of ones."""
    return selected(question, members) @ transitions(question.ea.mutation, question.n)[members]


_ORDER = np.greater, np.greater_equal


def some_population(rng, question):
    """Numbers of ones without an optimum, often bunched on a few values."""
    level = question.level_by_ones
    allowed = np.flatnonzero(level < level.max())
    return rng.choice(allowed, question.ea.lam, p=rng.dirichlet(np.full(len(allowed), 0.3)))


def capped_means(values, masses, caps):
    """E min(X, a) for each cap a. One law is under another if all of these are."""
    return np.minimum(np.asarray(values), np.asarray(caps)[:, None]) @ masses


def dominating_generations(ea, ceilings):
    """The exact time of the process that meets the ceilings with equality, from a uniform start."""
    sets, lam = len(ceilings.rates), ea.lam
    members = np.array(list(combinations_with_replacement(range(sets), lam)))
    histograms = (members[:, :, None] == np.arange(sets + 1)).sum(axis=1)

    def step(chances):
        law = -np.diff(np.r_[1, np.minimum(chances, 1), 0])
        return multinomial.pmf(histograms, lam, law.clip(0) / law.clip(0).sum())

    shares = (members[:, :, None] > np.arange(sets)).mean(axis=1)
    linear = ~np.isnan(ceilings.slopes)
    selected = np.where(linear, ceilings.slopes * shares, ea.selection.cumulative(shares))
    moves = np.array([step(ceilings.rates[0] + x @ ceilings.weights) for x in selected])
    safe = 1 - ceilings.risk
    times = np.linalg.solve(np.eye(len(moves)) - safe * moves, np.ones(len(moves)))
    return safe * step(ceilings.uniform) @ times
