"""What a user's function returns, as values that can be compared without losing a digit."""

import numbers
import sys
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
import sympy
from numpy.typing import ArrayLike, NDArray

from theory.support.arguments import exact, rational

#: Strings as the rows of a matrix of zeros and ones.
Population: TypeAlias = NDArray[np.integer[Any]]

WHOLE_IN_A_FLOAT = 2**53  # from here on, floats skip whole numbers
REAL = (numbers.Real, Decimal, sympy.Number)


def by_row(
    name: str, function: Callable[[Population], ArrayLike], strings: Population
) -> NDArray[Any]:
    """A user's function of a matrix of strings, which must give one value for each row."""
    rows, n = np.shape(strings)
    if rows == n > 1:  # on a square matrix, working along the wrong axis would go unnoticed
        return np.concatenate([by_row(name, function, part) for part in (strings[:1], strings[1:])])
    wanted = f"{name} must take a matrix with one string a row, and return one value for each row"
    try:
        # A copy in a wide signed type: the function can neither overflow on it nor change it.
        values = np.asarray(function(np.array(strings, np.int64)))
    except TypeError as error:
        raise ValueError(f"{wanted}, but on {rows} rows it raised: {error}") from error
    if values.shape != (rows,):
        raise ValueError(f"{wanted}, not an array of shape {values.shape} for {rows} rows")
    return values


def as_fitness(name: str, value: Any) -> Any:
    """A goal as a float if one prints as it, and else as an int or a Fraction. None stays."""
    if value is None:
        return None
    number = rational(name, value)
    if abs(number) >= WHOLE_IN_A_FLOAT:
        whole = int(value if isinstance(value, float) else number)
        return whole if number.q == 1 else Fraction(number.p, number.q)
    if isinstance(value, np.floating) or getattr(value, "is_Rational", None) is False:
        return float(value)
    return float(number) if exact(float(number)) == number else Fraction(number.p, number.q)


def as_floats(values: Iterable[Any]) -> NDArray[np.float64]:
    """The nearest floats, which are infinite for exact numbers beyond their range."""
    most = sys.float_info.max
    return np.array([x if abs(x) <= most else np.inf if x > 0 else -np.inf for x in values], float)


def as_array(values: Any) -> NDArray[Any]:
    """Values as an array, without the rounding of large integers that numpy applies to a list."""
    array = np.asarray(values)
    rounded = isinstance(values, list | tuple) and array.dtype.kind == "f" and array.ndim == 1
    if rounded and _is_large(array) and _holds_large_integer(values):
        return np.array(values, object)
    return array


def comparable(name: str, values: NDArray[Any], population: Population) -> NDArray[Any]:
    """A copy of the values as floats, or as Python's exact numbers if floats would round them."""
    if values.dtype.kind in "iub" or (values.dtype == object and set(map(type, values)) == {int}):
        return values.astype(object if _is_large(values) else float)
    if values.dtype.kind == "f":
        wrong = np.isnan(values)
    else:
        wrong = np.array([not isinstance(x, REAL) or x != x for x in values.tolist()])
    if wrong.any():
        value = "NaN" if values.dtype.kind == "f" else f"{values[wrong].tolist()[0]!r:.40}"
        raise ValueError(
            f"{name} must be a number, but is {value} at {string_text(population[wrong.argmax()])}"
        )
    if values.dtype == object and any(map(_is_exact, values)):
        return np.array([_fraction(x) if _is_exact(x) else float(x) for x in values], object)
    return values.astype(float)


def _is_exact(value: Any) -> bool:
    return value.is_finite() if isinstance(value, Decimal) else isinstance(value, numbers.Rational)


def _fraction(value: Any) -> Fraction:
    if isinstance(value, Decimal):
        return Fraction(value)
    return Fraction(int(value.numerator), int(value.denominator))


def _is_large(values: NDArray[Any]) -> bool:
    least, most = values.item(values.argmin()), values.item(values.argmax())  # quicker than min
    return bool(most >= WHOLE_IN_A_FLOAT or least <= -WHOLE_IN_A_FLOAT)


def _holds_large_integer(values: Iterable[Any]) -> bool:
    return any(isinstance(x, numbers.Integral) and abs(int(x)) >= WHOLE_IN_A_FLOAT for x in values)


def value_text(value: Any) -> str:
    """A value as text; Python refuses to print a very long integer."""
    if isinstance(value, int) and value.bit_length() > 200:
        return f"{Decimal(value):.17e}"
    return str(value)


def string_text(string: Population) -> str:
    bits = "".join(map(str, np.asarray(string[:200], int)))
    return bits if len(string) <= 200 else f"{bits}…"


def turned(values: Any, minimise: bool) -> Any:
    """Costs as fitness, or fitness as costs, if the problem is to be minimised."""
    return 0 - values if minimise else values  # -x would make a cost of 0.0 into −0.0
