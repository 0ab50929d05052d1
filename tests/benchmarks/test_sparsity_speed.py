"""A certified point of Figure 1, beside an uncertified search for the same number."""

import math
import statistics
import time

import pytest
from scipy import optimize

import theory
from theory import PowerLaw, Tournament

ALPHAS = [i / 20 for i in range(1, 21)]


def uncertified(selection, alpha):
    """Global search over χ and ln ψ0, with (SM2b) as a penalty."""

    def loss(point):
        chi, psi = point[0], math.exp(point[1])
        low, high = selection.cumulative([psi, psi * (1 + 1e-7)])
        shortfall = 1 - (high - low) / (psi * 1e-7) * math.exp(-chi) * (1 + alpha * chi)
        return math.exp(-chi) - psi / low + max(0, shortfall)

    most = min(theory.error_threshold(selection), 50)
    return optimize.differential_evolution(loss, [(0, most), (-75, -0.1)], rng=1, tol=1e-6)


def milliseconds(solve, selection, alphas):
    times = []
    for alpha in alphas:
        start = time.process_time()
        solve(selection, alpha)
        times.append(1000 * (time.process_time() - start))
    return times


@pytest.mark.parametrize(
    "selection", [*map(PowerLaw, (0.3, 0.5, 0.9)), *map(Tournament, (2, 4))], ids=str
)
def test_a_certified_point_costs_less_than_an_uncertified_search(selection):
    first, *times = milliseconds(theory.max_sparsity, selection, [0.33, *ALPHAS])
    typical = statistics.median(times)
    baseline = statistics.median(milliseconds(uncertified, selection, ALPHAS[1::4]))
    print(
        f"\n{selection}: median {typical:.1f} ms, most {max(times):.1f} ms (target 30), first "
        f"call {first:.1f} ms; differential evolution {baseline:.0f} ms, {baseline / typical:.1f}×"
    )
    assert typical < baseline
