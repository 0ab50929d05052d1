"""The time that a chain of `moves` takes to an optimum: its mean (§5) and its distribution (§6)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from flint import arb
from numpy.typing import NDArray

from theory.checker.exact.wide import ONE, Wide, normal
from theory.checker.margins import POWERS_UNDERFLOW, ROUNDING, TAIL_FACTOR, powers_error

Floats = NDArray[np.float64]

PANEL = 32  # states that the later rows take in together, which changes no rounding
MAX_POWER_ENTRIES = 2**25  # in all the powers that are kept
MAX_PLACES = 225  # hexadecimal digits of a time


class Means(NamedTuple):
    """Balls around expected numbers of steps. They are infinite where a run may never get there.

    ``until[k]`` is from the start to a state numbered k or more, the optimum being the last.
    ``worst`` is at least the time to the optimum from every state.
    """

    until: list[arb]
    worst: arb


def mean_times(chain: Wide) -> Means:
    """Eliminate the states in turn (§5). The chain is used up, and may start in every state.

    By Lemma 2, an error ε in the entries of N states moves the times by a factor within e^±2Nε.
    So each step takes its rounded entries as exact, and pays that factor.
    """
    from theory.checker.exact.kernels import add_products  # loads numba

    states, arrays = len(chain.mantissa) - 1, chain.arrays
    solved, error, leavable = Wide(*arrays), (2 * states + 1) * chain.error, states
    for state in range(states):
        first = state - state % PANEL
        add_products(arrays, arrays, arrays, (state, state + 1), (first, state), True)
        row = normal(*solved[state, state + 1 :].arrays)
        leaves = row[:-1].total()
        if leaves.mantissa == 0:
            leavable = state
            add_products(arrays, arrays, arrays, (states, states + 1), (first, state), True)
            break
        solved[state, state + 1 :] = shares = row / leaves
        error += (2 * (states - state) - 1) * (shares.error + 2 * ROUNDING)
        if state + 1 in (first + PANEL, states):
            add_products(arrays, arrays, arrays, (state + 1, states + 1), (first, state + 1), True)
    spent = (normal(*solved[-1, :leavable].arrays) * solved[:leavable, -1]).running_totals()
    spent.error += error
    endless = [arb("inf")] * (states - leavable)
    until = [arb(0), *(spent[state].ball() for state in range(leavable)), *endless]
    return Means(until, endless[0] if endless else _worst_time(solved, error))


def _worst_time(solved: Wide, error: float) -> arb:
    """Substitute back: a state's time is that of its move, and then that of where it leads."""
    states = len(solved.mantissa) - 1
    times = Wide.zeros(states + 2)
    times[-1] = ONE
    for state in reversed(range(states)):
        times[state] = (solved[state, state + 1 :] * times[state + 1 :]).total()
    times.error += error
    return times[np.lexsort(times[:states].arrays)[-1]].ball()


def waits_on_leading_ones(rates: Sequence[arb], least_rate: arb) -> tuple[arb, arb]:
    """Bounds on Σ 1/s_j in §4, where s_j lies in ``rates[j]`` and is at least ``least_rate``."""
    most = sum(1 / rate.lower().max(least_rate.lower()) for rate in rates)
    return sum(1 / rate.upper() for rate in rates), most


def horizon(states: int) -> int:
    """The first time that `Powers` does not reach, on a chain of so many states."""
    return 16 ** min(MAX_PLACES, MAX_POWER_ENTRIES // (int(states) + 1) ** 2)  # numpy's would wrap


class Chances(NamedTuple):
    """Bounds on the chances to have reached a set, and not to. Each keeps its digits if tiny."""

    least_reached: Floats
    most_reached: Floats
    least_left: Floats
    most_left: Floats


class Powers:
    """A chain's law at any time, by squaring, if it ends at the states numbered ``end`` or more.

    A plain bound on the error would double with each squaring. But each square is scaled to be a
    chain again, and by Lemma 3 in §6 a chain's distribution depends little on its entries.
    """

    def __init__(self, chain: Wide, end: int) -> None:
        chances = chain[:, :-1].floats()
        merged = np.c_[chances[:, :end], chances[:, end:].sum(axis=1)]
        self.horizon, self.error = horizon(end), chain.error + len(chances) * ROUNDING
        self.start = merged[-1]
        self.powers = [_stochastic(np.vstack([merged[:end], np.arange(end + 1) == end]))]
        lowest = np.r_[np.argmax(chain.mantissa[:end] > 0, axis=1), end]
        #: Whether no move leads from the states numbered k or more to an earlier one.
        self.is_closed = np.minimum.accumulate(lowest[::-1])[::-1] >= np.arange(end + 1)

    def at(self, times: Sequence[int]) -> Chances:
        """At [t, k], the chances to have been in a state numbered k or more: (7) in §6.

        The bounds are 0 and 1 unless that set `is_closed`. The last one always is.
        """
        reached = np.array([min(int(time), self.horizon - 1) for time in times], object)
        assert min(reached) >= 0
        places = len(f"{max(reached):x}")
        laws = np.tile(self.start, (len(times), 1))
        with np.errstate(under="ignore"):
            for place in range(places):
                digits, power = (reached >> 4 * place & 15).astype(int), self._power(place)
                for count in range(digits.max()):
                    laws[digits > count] = laws[digits > count] @ power
            error = powers_error(len(self.start), places, self.error)
            lost = (reached.astype(float)[:, None] + 1) * POWERS_UNDERFLOW
            least, most = _widened(laws[:, ::-1].cumsum(axis=1)[:, ::-1], error, lost)
            earlier = np.pad(laws[:, :-1].cumsum(axis=1), [(0, 0), (1, 0)])
            least_left, most_left = _widened(earlier, TAIL_FACTOR * error, lost)
        is_known = self.is_closed & (reached == np.array(times, object))[:, None]
        most, most_left = np.where(is_known, most, 1), np.where(self.is_closed, most_left, 1)
        return Chances(least * self.is_closed, most, least_left * is_known, most_left)

    def _power(self, place: int) -> Floats:
        """The chain that takes 16^place steps at once."""
        while len(self.powers) <= place:
            power = self.powers[-1]
            for _ in range(4 if power[:, :-1].any() else 0):  # else every run has ended
                power = _stochastic(power @ power)
            self.powers.append(power)
        return self.powers[place]


@np.errstate(under="ignore")
def _stochastic(matrix: Floats) -> Floats:
    return matrix / matrix.sum(axis=1, keepdims=True)


def _widened(chances: Floats, error: float, lost: Floats) -> tuple[Floats, Floats]:
    """Bounds on chances that are within e^±error, but for ``lost``: e^−error ≥ 1 − error."""
    shrink = max(1 - error, 0)
    most = np.minimum((chances + lost) / shrink, 1) if shrink else np.ones_like(chances)
    return np.maximum(chances * shrink - lost, 0), most
