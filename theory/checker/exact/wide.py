"""Arrays of non-negative numbers of any magnitude, which count their own rounding errors (§1)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from theory.checker.margins import RADIUS_SLACK, ROUNDING, ZERO_EXPONENT


@dataclass
class Wide:
    """The numbers mantissa·2^exponent. Each is within a factor e^±error of what it stands for.

    Every operation keeps that inequality. There is no subtraction, so none magnifies a relative
    error, and a 0 is always exact.

    >>> tiny = Wide.of([arb(2) ** -5000, arb(0)])
    >>> (tiny * tiny + tiny * tiny).total().ball().contains(arb(2) ** -9999)
    True
    """

    mantissa: NDArray[np.float64]
    exponent: NDArray[np.int64]
    error: float = 0.0

    @staticmethod
    def of(balls: Iterable[arb]) -> "Wide":
        """From balls that are positive or exactly 0. Rounding the centre costs one rounding."""
        mantissas, exponents, widest = [], [], 0.0
        for ball in balls:
            mantissa, exponent = map(int, ball.mid().man_exp())
            mantissas.append(mantissa / 2 ** mantissa.bit_length())
            exponents.append(exponent + mantissa.bit_length())
            if ball > 0:
                widest = max(widest, float((ball.rad() / ball.lower()).upper()))
            elif not ball.is_zero():
                raise ArithmeticError(f"{ball} is neither positive nor 0; please report this")
        return normal(np.array(mantissas), np.array(exponents), RADIUS_SLACK * widest + ROUNDING)

    @staticmethod
    def zeros(*shape: int) -> "Wide":
        """An array of exact zeros, to be filled in."""
        return Wide(np.zeros(shape), np.full(shape, ZERO_EXPONENT))

    def ball(self) -> arb:
        """A ball around what a single number stands for."""
        centre = arb(float(self.mantissa)) * arb(2) ** int(self.exponent)
        return centre * arb(0, self.error).exp()

    def floats(self, exponent: Any = 0) -> NDArray[np.float64]:
        """The numbers in units of 2^``exponent``, exactly unless they underflow."""
        with np.errstate(under="ignore"):
            shift = np.maximum(self.exponent - exponent, -2000)  # any less would not fit an int
            return np.ldexp(self.mantissa, shift.astype(np.intc))

    def __getitem__(self, index: Any) -> "Wide":
        return Wide(self.mantissa[index], self.exponent[index], self.error)

    def __setitem__(self, index: Any, part: "Wide") -> None:
        self.mantissa[index], self.exponent[index] = part.mantissa, part.exponent
        self.error = max(self.error, part.error)

    def __add__(self, other: "Wide") -> "Wide":
        exponent = np.maximum(self.exponent, other.exponent)
        error = max(self.error, other.error) + ROUNDING
        return normal(self.floats(exponent) + other.floats(exponent), exponent, error)

    def __mul__(self, other: "Wide") -> "Wide":
        error = self.error + other.error + ROUNDING
        return normal(self.mantissa * other.mantissa, self.exponent + other.exponent, error)

    def __truediv__(self, other: "Wide") -> "Wide":
        error = self.error + other.error + ROUNDING
        return normal(self.mantissa / other.mantissa, self.exponent - other.exponent, error)

    def __matmul__(self, other: "Wide") -> "Wide":
        """A sum of k products passes through at most k + 1 roundings."""
        from theory.checker.exact.kernels import add_products  # loads numba

        (rows, inner), columns = self.mantissa.shape, other.mantissa.shape[1]
        sums = Wide.zeros(rows, columns)
        add_products(sums.arrays, self.arrays, other.arrays, (0, rows), (0, inner), False)
        return normal(*sums.arrays, self.error + other.error + (inner + 1) * ROUNDING)

    @property
    def arrays(self) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Mantissas and exponents as a kernel takes them; copies only if they are scattered."""
        return np.ascontiguousarray(self.mantissa), np.ascontiguousarray(self.exponent)

    def only(self, kept: Any, otherwise: float = 0) -> "Wide":
        """The same numbers, with ``otherwise`` wherever ``kept`` is false."""
        return normal(np.where(kept, self.mantissa, otherwise), self.exponent * kept, self.error)

    def total(self) -> "Wide":
        """The sums along the last axis, with one rounding each."""
        exponent = self.exponent.max(axis=-1)
        sums = np.apply_along_axis(math.fsum, -1, self.floats(exponent[..., None]))
        return normal(sums, exponent, self.error + ROUNDING)

    def running_totals(self) -> "Wide":
        """The partial sums along the last axis, by doubling, so that few roundings pile up."""
        sums, reach = normal(self.mantissa, self.exponent, self.error), 1
        while reach < self.mantissa.shape[-1]:
            sums[..., reach:] = sums[..., reach:] + sums[..., :-reach]
            reach *= 2
        return sums


def normal(mantissa: Any, exponent: Any = 0, error: float = 0.0) -> Wide:
    """A new `Wide` of the numbers mantissa·2^exponent, whose mantissas are 0 or from ½ to 1."""
    mantissa, shift = np.frexp(mantissa)
    exponent = np.add(exponent, shift, dtype=np.int64)
    return Wide(mantissa, np.where(mantissa > 0, exponent, ZERO_EXPONENT), error)


ZERO, ONE = normal(0.0), normal(1.0)
