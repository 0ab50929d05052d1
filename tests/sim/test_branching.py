"""The events of `sim.rare.branching`, against a list of all generations."""

import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.stats import chisquare

from sim.engines.draws import stream
from sim.rare.branching import ALIKE, EVENTS, LEADER, RANKED, Brood, breed, foresee, mutate
from verify.statistics import ALPHA

LAM, RANKS = 4, np.array([1, 1, 2, 3])
#: Two parents' children, in four classes and then the optima.
MUTATION = np.array([[0.1, 0.4, 0.2, 0.2, 0.1], [0.1, 0.1, 0.1, 0.7, 0]])
SHARES = np.array([0.3, 0.7])


def brood_of(mutation, logs, has_alike):
    ways = np.log([math.comb(LAM, rank) for rank in RANKS])
    brood = Brood(LAM, has_alike, RANKS, ways, *np.zeros((4, 1, 5)))
    mutate(
        brood, np.array([[0, 1]]), SHARES[None].copy(), mutation, logs.T.copy(), np.ones(5, bool)
    )
    flows = np.empty((EVENTS, 4, 1))
    foresee(brood, np.zeros(1, int), np.ones((1, EVENTS, 4), int), np.zeros(1), flows)
    return brood, flows[..., 0]


def shows(children, event, c, has_alike):
    if event == LEADER:
        return min(children) == c and not (has_alike and max(children) == c)
    if event == ALIKE:
        return set(children) == {c}
    return c in children and (event != RANKED or sum(x < c for x in children) == RANKS[c])


@pytest.mark.parametrize("has_alike", [False, True])
def test_each_event_has_its_chance_and_its_generations(has_alike):
    (brood, flows), law = brood_of(MUTATION, 0 * MUTATION, has_alike), SHARES @ MUTATION
    for event, c in product([x for x in range(EVENTS) if has_alike or x != ALIKE], range(4)):
        chances = Counter()
        for children in product(range(4), repeat=LAM):
            if shows(children, event, c, has_alike):
                chances[tuple(sorted(children))] += law[list(children)].prod()
        assert math.exp(flows[event, c]) == pytest.approx(chances.total(), rel=1e-12, abs=0)
        if len(chances) > 1:
            draws, bred = np.tile([0, event, c], (3000, 1)), np.zeros((3000, 2, 4), int)
            breed(stream(event, c), brood, draws, bred, np.zeros(4, int))
            seen = Counter(tuple(np.repeat(*child)) for child in bred)
            expected = np.array([*chances.values()]) * len(bred) / chances.total()
            assert chisquare([seen[x] for x in chances], expected).pvalue > ALPHA


def test_a_chance_below_every_float_keeps_its_size():
    mutation = np.array([[0, 0.5, 0.25, 0.25, 0]] * 2)
    _, flows = brood_of(mutation, np.array([[-2000.0] * 5, [-2001.0] * 5]), has_alike=True)
    one = -2000 + math.log(SHARES @ [1, 1 / math.e])
    assert flows[[LEADER, ALIKE], 0] == pytest.approx([math.log(LAM) + one, LAM * one], rel=1e-12)
