import itertools
import math

import numpy as np
import pytest
from scipy import stats

from theory import NK, BinVal, Cliff, Funnel, Hurdle, Needle, OffsetJump, Plateau, Trap, TwoMax
from theory.model.spec import problem_named


def all_strings(n):
    return np.array(list(itertools.product([0, 1], repeat=n)))


@pytest.mark.parametrize("shape", [(10, 5, 6, 7), (10, 2, 5, 8), (4, 1, 2, 3)])
def test_funnel_is_its_definition(shape):
    n, u, v, w = shape

    def funnel(string):
        leading = len(string) - len(string.lstrip("1"))
        if leading > w:
            return n + leading + (v - u)
        if leading > v:
            return n + leading - (v - u)
        if leading > u and "1" not in string[leading:]:
            return n + leading + (w - v)
        return n - string[:u].count("0") - string[u:].count("1")

    values = [funnel("".join(map(str, string))) for string in all_strings(n)]
    assert list(Funnel(*shape).fitness(all_strings(n))) == values
    assert Funnel(*shape).optimum == values[-1] > max(values[:-1])


@pytest.mark.parametrize(("n", "k"), [(1, 1), (7, 1), (7, 3), (7, 7)])
def test_nk_is_a_sum_over_cyclic_windows_of_its_tables(n, k):
    problem = NK(n, k, seed=4)
    tables = (problem.entries(np.arange(2**k)[:, None]).T + 0.5) / 2**27
    values = [
        sum(tables[i, sum(x[(i + j) % n] << j for j in range(k))] for i in range(n))
        for x in all_strings(n)
    ]
    assert list(problem.fitness(all_strings(n))) == values


@pytest.mark.parametrize("k", [10, 25, 32])
def test_nk_entries_are_uniform_and_unrelated_to_their_neighbours(k):
    problem = NK(100, k)
    patterns = np.random.default_rng(0).choice(2**k, 1000, replace=False)[:, None]
    entries = problem.entries(patterns) / 2**27
    assert stats.kstest(entries.ravel(), "uniform").pvalue > 1e-6
    others = [problem.entries(patterns ^ (1 << bit)) for bit in range(k)]
    others += [np.roll(entries, 1, axis=1), NK(100, k, seed=2).entries(patterns)]
    for other in others:  # a pair may occur in both orders, which doubles the variance
        assert (
            abs(np.corrcoef(entries.ravel(), other.ravel())[0, 1]) < 5 * (2 / entries.size) ** 0.5
        )


def test_nk_by_name():
    assert problem_named("NK", n="1e2", k=25, instance=3) == NK(100, 25, 3)
    with pytest.raises(ValueError, match="1 ≤ k ≤ 5, not 6"):
        NK(5, 6)


@pytest.mark.parametrize(
    ("problem", "definition"),
    [
        (Cliff(7, 3), lambda x: sum(x) if sum(x) <= 4 else sum(x) - 2.5),
        (Plateau(7, 3), lambda x: 4 if 4 < sum(x) < 7 else sum(x)),
        (Hurdle(7, 3), lambda x: (-3 * math.ceil(x.count(0) / 3) - x.count(0) % 3) / 3),
        (OffsetJump(7, 3, 2), lambda x: 5 - sum(x) if 2 < sum(x) < 5 else 3 + sum(x)),
        (Trap(7), lambda x: sum(x) + 8 * (not any(x))),
        (TwoMax(7), lambda x: max(x.count(0), x.count(1))),
        (Needle(7), lambda x: int(all(x))),
        (BinVal(7), lambda x: int("".join(map(str, x)), 2)),
    ],
    ids=lambda x: getattr(x, "name", ""),
)
def test_the_classic_problems_are_their_definitions(problem, definition):
    values = [definition(x) for x in all_strings(7).tolist()]
    assert problem.fitness(all_strings(7)).tolist() == values
    assert (problem.optimum, problem.optima) == (max(values), values.count(max(values)))
