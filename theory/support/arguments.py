"""Arguments on entry: exact, in range, or a ValueError that says what is allowed."""

import copy
import numbers
from collections.abc import Iterable, Mapping, Set
from dataclasses import fields, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any, ClassVar, Self

import sympy

MAX_N = 10**6
MAX_LAM = 10**9
MAX_EXPONENT = 10**5  # of a decimal that becomes an exact rational


def exact(value: Any) -> sympy.Rational:
    """The rational that a person means by a number or its text.

    >>> exact(0.29), exact("1e3"), exact("1/3")
    (29/100, 1000, 1/3)
    """
    if _is_rational(value):
        return sympy.Rational(int(value.numerator), int(value.denominator))
    if getattr(value, "free_symbols", None) == set():  # a sympy constant, such as ln 2
        value = value if value.is_Float else value.evalf(17)
    top, slash, bottom = str(value).partition("/")
    try:
        return sympy.Rational(_fraction(top) / (_fraction(bottom) if slash else 1))
    except (ArithmeticError, ValueError):
        raise ValueError(f"{value!r} is not a finite number") from None


def _is_rational(value: Any) -> bool:
    return isinstance(value, numbers.Rational) and not isinstance(value, bool)


def _fraction(text: str) -> Fraction:
    decimal = Decimal(text)
    if abs(decimal.adjusted()) > MAX_EXPONENT:
        raise OverflowError
    return Fraction(decimal)


def rational(
    name: str,
    value: Any,
    *,
    above: Any = None,
    least: Any = None,
    below: Any = None,
    most: Any = None,
    whole: bool = False,
    symbolic: bool = False,
) -> sympy.Rational:
    """``value`` as an exact rational. ``above`` and ``below`` are open ends of its range.

    With ``symbolic``, a sympy expression that holds symbols passes as it is.
    """
    if symbolic and isinstance(value, sympy.Expr) and is_symbolic(value):
        return value
    try:
        number = exact(value)
    except ValueError:
        number = None
    if (
        number is not None
        and (number.is_Integer or not whole)
        and (above is None or number > exact(above))
        and (least is None or number >= exact(least))
        and (below is None or number < exact(below))
        and (most is None or number <= exact(most))
    ):
        return number
    lower = [f"{plain(x)} {sign} " for x, sign in ((above, "<"), (least, "≤")) if x is not None]
    upper = [f" {sign} {plain(x)}" for x, sign in ((below, "<"), (most, "≤")) if x is not None]
    allowed = f" with {''.join([*lower, name, *upper])}" if lower or upper else ""
    given = plain(value) if _is_rational(value) else str(value)
    hint = " (write numbers without commas: 0.5, 10000)" if "," in given else ""
    if is_symbolic(value):
        hint = " (a symbol will not do here)"
    kind = "a whole number" if whole else "a number"
    raise ValueError(f"{name} must be {kind}{allowed}, not {given:.60}{hint}")


def integer(
    name: str, value: Any, *, least: Any = None, most: Any = None, symbolic: bool = False
) -> int:
    """`rational` for a whole number, as an int; ``1e6`` is a whole number and ``2.5`` is not."""
    if type(value) is int and (least is None or least <= value) and (most is None or value <= most):
        return value  # spares short runs the exact arithmetic
    number = rational(name, value, least=least, most=most, whole=True, symbolic=symbolic)
    return int(number) if number.is_Integer else number


def is_symbolic(*values: Any) -> bool:
    """Whether any of the values holds a symbol."""
    return any(getattr(value, "free_symbols", None) for value in values)


def listed(name: str, values: Any, meaning: str) -> list[Any]:
    """``values`` as a list. A dict or a set is refused, since its order is not what is meant."""
    if not isinstance(values, Iterable) or isinstance(values, str | Mapping | Set):
        raise ValueError(f"{name} must be a list of {meaning}, not {values!r:.60}")
    return list(values)


def plain(value: Any) -> str:
    """The shortest text that `exact` reads back as the same number; a formula as it prints.

    >>> plain(0.29), plain("1/3"), plain(1e3)
    ('0.29', '1/3', '1000')
    """
    if is_symbolic(value):
        return str(value)
    number = exact(value)
    is_short = number.is_Integer and abs(number) < 10**16
    if not is_short and abs(number) <= 1e308 and exact(float(number)) == number:
        return repr(float(number))
    top, bottom = _whole_text(number.p), _whole_text(number.q)
    return top if number.q == 1 else f"{top}/{bottom}"


def _whole_text(number: int) -> str:
    """An integer of any length: Python's own ``str`` refuses more than 4300 digits."""
    text = str(Decimal(number))
    leading = text.rstrip("0")
    return f"{leading}e{len(text) - len(leading)}" if len(text) > 4000 else text


def set_fields(frozen: object, **values: Any) -> None:
    """Store checked values in a frozen dataclass, from its ``__post_init__``."""
    for name, value in values.items():
        object.__setattr__(frozen, name, value)


def with_fields(frozen: Any, **values: Any) -> Any:
    """A copy of a frozen dataclass with other values, which are not checked."""
    set_fields(other := copy.copy(frozen), **values)
    return other


class Parameterised:
    """Base of the frozen dataclasses whose fields may hold sympy symbols."""

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        """The symbols among the parameters."""
        return {x for value in vars(self).values() for x in getattr(value, "free_symbols", ())}

    def at(self, values: Mapping[sympy.Symbol, Any]) -> Self:
        """The same, with values in place of its symbols."""
        given = {x: rational(str(x), value, symbolic=True) for x, value in values.items()}
        changed = {
            x.name: value.xreplace(given) if isinstance(value, sympy.Expr) else value.at(given)
            for x in (fields(self) if self.free_symbols else ())  # type: ignore[arg-type]
            if is_symbolic(value := getattr(self, x.name))
        }
        return replace(self, **changed) if changed else self  # type: ignore[type-var]

    def require_numbers(self) -> None:
        """Raise a ValueError if a parameter is a symbol."""
        if self.free_symbols:
            names = ", ".join(sorted(map(str, self.free_symbols)))
            raise ValueError(
                f"{names} must be a number here, not a symbol as in {self!r}; only the methods "
                "power-law and classic of runtime_bound take symbols"
            )


class Named(Parameterised):
    """Base of the dataclasses that show themselves by their parameters, with each number exact."""

    name: ClassVar[str]

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments that make it, by name."""
        return {x.name: getattr(self, x.name) for x in fields(self)}  # type: ignore[arg-type]

    def __repr__(self) -> str:
        arguments = (f"{name}={_text(value)}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({', '.join(arguments)})"

    def __str__(self) -> str:
        """As the command and study files write it, such as ``power-law:0.5``."""
        if not (hasattr(self, "name") and self.parameters):
            return repr(self)
        return f"{self.name}:{','.join(map(_text, self.parameters.values()))}"


def _text(parameter: Any) -> str:
    return plain(parameter) if isinstance(parameter, sympy.Rational) else str(parameter)
