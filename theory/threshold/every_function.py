"""Theorem 12 of Dang et al. 2022 with a number: a lower bound that knows no fitness."""

from dataclasses import dataclass
from typing import Any

from theory.model.algorithms import EA
from theory.model.problems import Problem
from theory.runtime import Bound, runtime_bound
from theory.support.arguments import MAX_N, integer


@dataclass(frozen=True, repr=False)
class AnyFunction(Problem):
    """A function on n bits of which only the number of optima is known."""

    n: int
    count: int

    @property
    def optimum(self) -> None:
        return None

    @property
    def optima(self) -> int:
        return self.count

    def __repr__(self) -> str:
        optima = "one optimum" if self.count == 1 else f"{self.count} optima"
        return f"every function of {self.n} bits with {optima}"


def lower_bound_for_every_function(ea: EA, n: Any, optima: Any = 1) -> Bound:
    """A certified lower bound on E[T] for every function of n bits with that many optima.

    Above the error threshold it grows exponentially in n. It holds for every mutation, from a
    uniform start. Where nothing is proved, its value is 0 and its ``reason`` says why.

    Parameters
    ----------
    ea
        An `EA` without crossover, whose ranking has a concave β.
    n, optima
        The number of bits, and the number of optimal strings.

    References
    ----------
    Dang, Eremeev, Lehre and Qin, GECCO 2022, Theorem 12, says so for large n. The number rests on
    evobound's own proof.
    """
    n = integer("n", n, least=1, most=MAX_N)
    count = integer("optima", optima, least=1, most=2**n if n < 64 else None)
    return runtime_bound(ea, AnyFunction(n, count), side="lower")
