"""Sets near the optima that rank last, as in Jump's gap (§3, "Sets that rank last")."""

from dataclasses import replace
from typing import Any

import numpy as np
from flint import arb

from theory.checker.ceilings import Ceilings, blind_ceilings
from theory.checker.margins import MOMENT_MARGIN, ROUNDOFF, SMALLEST
from theory.checker.setting import Floats, Order, Setting, above, by_place, nearness_of
from theory.checker.witness import Witness, number, numbers

WIDEST_GAP = 300  # that may have caps
LONGEST_HORIZON = 2000


def ceilings_by_ones(setting: Setting, level: Order) -> tuple[Ceilings, int]:
    """The ceilings of a function of |x|, and how many sets before the optima rank strictly last.

    A set in which no string is fitter than any outside it gets at most its share, if all later
    sets do.
    """
    nearness = nearness_of(level)
    ceilings = blind_ceilings(setting.moves().high, nearness)
    best_inside = np.maximum.accumulate(by_place(np.maximum, level, nearness)[::-1])[::-1][1:]
    worst_outside = np.minimum.accumulate(by_place(np.minimum, level, nearness))[:-1]
    tied = int(np.cumprod((best_inside <= worst_outside)[::-1]).sum())
    ceilings.slopes[-1 - tied : -1] = 1
    return ceilings, int(np.cumprod((best_inside < worst_outside)[::-1]).sum())


def capped(setting: Setting, ceilings: Ceilings, gap: int, witness: Witness) -> Ceilings:
    """With chords up to the witness's ``caps``, and at least the risk that a count exceeds its own.

    That is Markov's inequality for e^(θ·M) − 1, at the set's one of the ``tilts``.
    """
    caps = numbers(witness, "caps", 1, setting.lam, longest=gap if gap <= WIDEST_GAP else 0)
    tilts = numbers(witness, "tilts", 1e-9, 1e3, longest=len(caps))
    ceilings = with_chords(setting, ceilings, gap, caps)
    exponents = np.eye(len(tilts), gap) * np.c_[tilts]
    horizon = number(witness, "horizon", 0, LONGEST_HORIZON)
    moments, risk = log_moments(setting.lam, ceilings, exponents, horizon).tolist(), arb(0)
    for moment, tilt, cap in zip(moments, tilts, caps, strict=True):
        if cap < setting.lam:
            risk += arb(moment).expm1() / (arb(tilt) * (cap + 1)).expm1()
    return replace(ceilings, risk=float(above([risk])[0]))


def with_chords(setting: Setting, ceilings: Ceilings, gap: int, caps: Any) -> Ceilings:
    """The last ranks' share is convex in their number, so up to a cap it lies under its chord.

    Sets after the last cap lie inside its set, and share it. The result still lacks the risk.
    """
    shares = [arb(int(cap)) / setting.lam for cap in caps]
    slopes = above((1 - setting.beta(1 - share)) / share for share in shares)
    slopes = np.maximum.accumulate(slopes[::-1])[::-1]  # so that nested sets keep nested shares
    slopes = np.pad(slopes, (0, gap - len(caps)), "edge")
    return replace(ceilings, slopes=np.r_[ceilings.slopes[: -1 - gap], slopes, np.nan])


def log_moments(lam: int, ceilings: Ceilings, exponents: Floats, horizon: int) -> Floats:
    """At least ln E e^(θ·M) in every generation, for each vector θ ≥ 0 of ``exponents``.

    Its entries are for the sets of the gap. There a child is in set a with the chance inflow[a] +
    Σ_j offspring[j, a]·M_j/λ. Going back one generation turns θ into a constant and a new θ.
    """
    sets = slice(len(ceilings.rates) - 1 - exponents.shape[-1], -1)
    inflow = np.maximum(ceilings.rates[sets.start, sets], ceilings.uniform[sets])
    offspring = ceilings.slopes[sets, None] * ceilings.weights[sets, sets]
    total = np.zeros(exponents.shape[:-1])
    for _ in range(horizon):
        factors = expm1_above(exponents)
        gains = factors.copy()
        gains[..., 1:] *= (1 + factors[..., :-1]).cumprod(axis=-1)
        total += lam * (gains @ inflow) * MOMENT_MARGIN
        exponents = gains @ offspring.T * MOMENT_MARGIN + SMALLEST
        if not (lam * exponents.sum(axis=-1) > ROUNDOFF**2 * total).any():
            break  # any horizon is sound, and a longer one would change no digit
    total += lam * exponents.sum(axis=-1)  # no count exceeds λ
    return np.nan_to_num(total * MOMENT_MARGIN + SMALLEST, nan=np.inf, posinf=np.inf)


def expm1_above(x: Floats) -> Floats:
    """At least e^x − 1, to within 2¹³ roundings: e^y − 1 ≤ y + y² up to 1, and then doubling."""
    part = x / 2**10
    value = np.where(part <= 1, part * (1 + part), np.inf)
    for _ in range(10):
        value *= 2 + value
    return value
