"""The lemmas of Dang et al. 2022, as sympy formulas."""

from typing import Any

import sympy

from theory.support.arguments import rational
from theory.support.conditions import at_least, exceeds
from theory.support.numeric import Real, evaluate
from theory.symbols import c, chi, delta, n, p0

a, b, x = sympy.symbols("a b x", positive=True)

#: Lemma 2: φ is at least this, less o(1), for 0 < a < 1 and 1 < b ≤ (γ0λ)^(1−c), as γ0λ → ∞.
LIMITING_DRIFT = sympy.log(1 + a * b * delta / (1 + b))
_DRIFT_SYMBOLS = delta, a, b

#: Lemma 13: for 0 < δ < 1, the first implies the second.
LONG_ENOUGH = at_least(n, (chi + delta) * chi / delta)
NO_FLIP = at_least(p0, (1 - delta) * sympy.exp(-chi))

#: Lemma 14, for 0 ≤ x ≤ 1.
AT_LEAST_ONCE = (
    at_least(1 - (1 - x) ** n, 1 - sympy.exp(-x * n)),
    at_least(1 - sympy.exp(-x * n), x * n / (1 + x * n)),
)

#: The mean slope of γ^c from a to a + b. Lemmas 15 to 17 hold for 0 < c < 1.
CHORD = ((a + b) ** c - a**c) / b
#: Lemma 15.
CHORD_BETWEEN_SLOPES = (exceeds(c / a ** (1 - c), CHORD), exceeds(CHORD, c / (a + b) ** (1 - c)))
#: Lemma 16.
CHORD_FALLS = tuple(exceeds(0, sympy.Derivative(CHORD, y)) for y in (a, b))
#: Lemma 17.
SUBADDITIVE = at_least(a**c + b**c, (a + b) ** c)


def limiting_drift(delta: Any, a: Any = 0.75, b: Any = 2) -> Real:
    """Lemma 2's value for φ. It is a limit: at a finite λ the true φ can be lower, or negative.

    Parameters
    ----------
    delta, a, b
        The lemma's constants, with δ > 0, 0 < a < 1 and b > 1.

    Examples
    --------
    >>> limiting_drift(delta=0.1)
    0.04879...
    """
    delta = rational("delta", delta, above=0)
    a, b = rational("a", a, above=0, below=1), rational("b", b, above=1)
    return evaluate(LIMITING_DRIFT, dict(zip(_DRIFT_SYMBOLS, (delta, a, b), strict=True)))
