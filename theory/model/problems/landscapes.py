"""Classic functions of |x| with a local optimum, a plateau or a misleading slope."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from theory.model.problems.unitation import FunctionOfOnes
from theory.support.arguments import integer, set_fields


@dataclass(frozen=True, init=False)
class Cliff(FunctionOfOnes):
    """|x| up to n − r ones, and |x| − r + 1/2 beyond (Paixão et al. 2017).

    By default r = ⌊n/3⌋, as in Jägersküpper and Storch 2007.

    >>> Cliff(n=6).values
    array([0. , 1. , 2. , 3. , 4. , 3.5, 4.5])
    """

    n: int
    r: int
    name = "cliff"

    def __init__(self, n: int, r: int | None = None) -> None:
        n = integer("n", n, least=1)
        set_fields(self, n=n, r=integer("r", max(1, n // 3) if r is None else r, least=1, most=n))

    @property
    def values(self) -> NDArray[Any]:
        ones = np.arange(self.n + 1)
        return np.where(ones <= self.n - self.r, ones, ones - self.r + 0.5)


@dataclass(frozen=True)
class Plateau(FunctionOfOnes):
    """OneMax, but flat from n − r ones until the optimum (Antipov and Doerr 2021).

    >>> Plateau(n=5, r=3).values
    array([0, 1, 2, 2, 2, 5])
    """

    n: int
    r: int
    name = "plateau"

    def __post_init__(self) -> None:
        set_fields(self, n=integer("n", self.n, least=1))
        set_fields(self, r=integer("r", self.r, least=1, most=self.n))

    @property
    def values(self) -> NDArray[Any]:
        ones = np.arange(self.n + 1)
        return np.where(ones < self.n, np.minimum(ones, self.n - self.r), self.n)


@dataclass(frozen=True)
class Hurdle(FunctionOfOnes):
    """−⌈z/r⌉ − (z mod r)/r for a string with z zeros: a local optimum at every r-th number of ones.

    Parameters
    ----------
    n
        The number of bits.
    r
        The distance between local optima, from 1 to n.

    Examples
    --------
    >>> Hurdle(n=4, r=2).values
    array([-2. , -2.5, -1. , -1.5,  0. ])
    """

    n: int
    r: int
    name = "hurdle"

    def __post_init__(self) -> None:
        set_fields(self, n=integer("n", self.n, least=1))
        set_fields(self, r=integer("r", self.r, least=1, most=self.n))

    @property
    def values(self) -> NDArray[Any]:
        zeros = np.arange(self.n, -1, -1)
        return -zeros // self.r - zeros % self.r / self.r


@dataclass(frozen=True)
class OffsetJump(FunctionOfOnes):
    """r + |x|, but offset + r − |x| in the gap between offset and offset + r ones.

    Parameters
    ----------
    n
        The number of bits.
    r
        The distance across the gap, from 1 to n.
    offset
        The number of ones at the local optimum, from 0 to n − r.

    Examples
    --------
    >>> OffsetJump(n=6, r=3, offset=2).values
    array([3, 4, 5, 2, 1, 8, 9])
    """

    n: int
    r: int
    offset: int
    name = "offsetjump"

    def __post_init__(self) -> None:
        set_fields(self, n=integer("n", self.n, least=1))
        set_fields(self, r=integer("r", self.r, least=1, most=self.n))
        set_fields(self, offset=integer("offset", self.offset, least=0, most=self.n - self.r))

    @property
    def values(self) -> NDArray[Any]:
        ones, far_side = np.arange(self.n + 1), self.offset + self.r
        return np.where((self.offset < ones) & (ones < far_side), far_side - ones, self.r + ones)


@dataclass(frozen=True)
class _OfLength(FunctionOfOnes):
    """Base of those with no parameter but n."""

    n: int

    def __post_init__(self) -> None:
        set_fields(self, n=integer("n", self.n, least=1))


@dataclass(frozen=True)
class Trap(_OfLength):
    """The number of ones, but n + 1 at the string of zeros (Droste, Jansen and Wegener 2002).

    >>> Trap(n=4).values
    array([5, 1, 2, 3, 4])
    """

    name = "trap"

    @property
    def values(self) -> NDArray[Any]:
        return np.r_[self.n + 1, 1 : self.n + 1]


@dataclass(frozen=True)
class TwoMax(_OfLength):
    """The greater of the numbers of ones and zeros (Friedrich et al. 2009).

    Both the string of ones and the string of zeros are optimal, and a run ends at either.

    >>> TwoMax(n=4).values
    array([4, 3, 2, 3, 4])
    """

    name = "twomax"

    @property
    def values(self) -> NDArray[Any]:
        ones = np.arange(self.n + 1)
        return np.maximum(ones, self.n - ones)


@dataclass(frozen=True)
class Needle(_OfLength):
    """1 at the string of ones, and 0 elsewhere (Garnier, Kallel and Schoenauer 1999).

    >>> Needle(n=4).values
    array([0, 0, 0, 0, 1])
    """

    name = "needle"

    @property
    def values(self) -> NDArray[Any]:
        return np.arange(self.n + 1) // self.n
