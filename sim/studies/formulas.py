"""Formulas that users type, such as ``1e4*ln(n)``: a small closed grammar, never run as code.

sum     = product {("+" | "-") product}
product = signed {("*" | "/") signed | power}
signed  = ["+" | "-"] power
power   = atom ["^" signed]
atom    = number | name | function "(" sum {"," sum} ")" | function atom | "(" sum ")"
"""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import mpmath
import sympy

from theory.model.spec import SYNONYMS
from theory.support.arguments import exact, plain, set_fields

MAX_LENGTH = 200
MAX_DEPTH = 20
MAX_DECADES = 4000  # no part of a formula may exceed 10 to this power, or its inverse

_WORKING = mpmath.MPContext()
_WORKING.dps = 80
#: A value that agrees so closely with a simple fraction is that fraction: sqrt(100) is 10.
_CLOSE = _WORKING.mpf(10) ** -65
_SIMPLE = 10**25  # the largest denominator of a simple fraction

Values: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Formula:
    """Arithmetic on numbers and names.

    It has ``+ - * / ^``, the constants ``e`` and ``pi``, and the functions ``ln``, ``log2``,
    ``log10``, ``exp``, ``sqrt``, ``floor``, ``ceil``, ``min`` and ``max``.

    >>> Formula("n^2 ln n").at({"n": 10}).round(2), Formula("log2(n)/9").at({"n": 8})
    (230.26, 1/3)
    """

    text: str = field(compare=False)
    #: The inside of a math environment. Two spellings of one formula share it, and are equal.
    latex: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise ValueError(f'a formula must be text, such as "n^2", not {self.text!r:.60}')
        set_fields(self, latex=_parsed(self.text).latex)

    def __str__(self) -> str:
        return self.text

    @property
    def names(self) -> frozenset[str]:
        """The names that need a value."""
        return _parsed(self.text).names

    @property
    def is_one_factor(self) -> bool:
        """Whether it needs no brackets after a division sign."""
        return bool(re.fullmatch(rf"({_SINGLE})(\^\{{[^{{}}]*\}})?", self.latex))

    def at(self, values: Values) -> sympy.Rational:
        """The value: exact if it is a simple fraction, and otherwise to 17 digits."""
        if missing := sorted(self.names - values.keys()):
            raise ValueError(f"{self.text!r} uses {missing[0]}, but only {', '.join(values)} exist")
        return _value(self.text, tuple((name, values[name]) for name in sorted(self.names)))


@lru_cache(maxsize=1024)
def _value(text: str, values: tuple[tuple[str, Any], ...]) -> sympy.Rational:
    numbers = {name: _working(exact(value)) for name, value in values}
    try:
        return _rational(_parsed(text).value(numbers))
    except ArithmeticError as error:
        is_large = isinstance(error, OverflowError)
        fault = f"leaves the range 10^±{MAX_DECADES}" if is_large else "has no real value"
        place = ", ".join(f"{name}={plain(value)}" for name, value in values)
        raise ValueError(f"{text!r} {fault}" + (f" at {place}" if place else "")) from None


def _working(number: sympy.Rational) -> Any:
    return _WORKING.mpf(number.p) / number.q


def _rational(number: Any) -> sympy.Rational:
    fraction = Fraction(*mpmath.libmp.to_rational(number._mpf_))
    simple = exact(fraction.limit_denominator(_SIMPLE))
    if abs(number - _working(simple)) <= _CLOSE * abs(number):
        return simple
    return exact(_WORKING.nstr(number, 17))


def _floor(number: Any) -> Any:
    return _WORKING.floor(number + _CLOSE * min(max(1, abs(number)), _SIMPLE))


def _exp(exponent: Any) -> Any:
    if abs(exponent) > MAX_DECADES * _WORKING.ln10:
        raise OverflowError
    return _WORKING.exp(exponent)


def _power(base: Any, exponent: Any) -> Any:
    if base:
        _exp(exponent * _WORKING.ln(abs(base)))  # refuses a tower before it is worked out
    return base**exponent


_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_CONSTANTS = {"e": (+_WORKING.e, "e"), "pi": (+_WORKING.pi, r"\pi")}
#: Each with the LaTeX before and after its argument; None where brackets may be left out.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], str, str | None]] = {
    "ln": (_WORKING.ln, r"\ln", None),
    "log2": (lambda x: _WORKING.log(x, 2), r"\log_2", None),
    "log10": (_WORKING.log10, r"\log_{10}", None),
    "exp": (_exp, r"\exp(", ")"),
    "sqrt": (_WORKING.sqrt, r"\sqrt{", "}"),
    "floor": (_floor, r"\lfloor ", r"\rfloor "),
    "ceil": (lambda x: -_floor(-x), r"\lceil ", r"\rceil "),
    "min": (min, r"\min(", ")"),
    "max": (max, r"\max(", ")"),
}
_GREEK = {"lam": r"\lambda", "chi": r"\chi", "mu": r"\mu", "eta": r"\eta", "sigma": r"\sigma"}
_SPELLINGS = SYNONYMS | {"**": "^", "·": "*", "×": "*", "−": "-", "√": "sqrt", "π": "pi"}
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?"
_NAME = r"[a-z][a-z0-9_]*"
_SINGLE = r"[\d.]+|\\?[a-z]+"  # the LaTeX of one number or one name


@dataclass(frozen=True)
class _Term:
    """A part of a formula. ``inside`` is its LaTeX without the brackets that enclose it."""

    value: Callable[[Values], Any]
    latex: str
    names: frozenset[str] = frozenset()
    inside: str | None = None


def _applied(function: Callable[..., Any], parts: list[_Term], latex: str) -> _Term:
    def value(values: Values) -> Any:
        result = function(*(part.value(values) for part in parts))
        if not (isinstance(result, _WORKING.mpf) and _WORKING.isfinite(result)):
            raise ArithmeticError
        if result and abs(_WORKING.mag(result)) > MAX_DECADES * _WORKING.ln10 / _WORKING.ln2:
            raise OverflowError
        return result

    return _Term(value, latex, frozenset().union(*(part.names for part in parts)))


@lru_cache(maxsize=1024)
def _parsed(text: str) -> _Term:
    try:
        if len(text) > MAX_LENGTH:
            raise ValueError(f"it has more than {MAX_LENGTH} characters")
        return _Parser(text).whole()
    except ValueError as error:
        raise ValueError(f"{text!r:.80} is not a formula: {error}") from None


class _Parser:
    """One method for each rule of the grammar."""

    def __init__(self, text: str) -> None:
        lowered = str.maketrans(_SUPERSCRIPTS, "0123456789")
        text = re.sub(f"[{_SUPERSCRIPTS}]+", lambda x: f"^{x[0].translate(lowered)} ", text)
        found = re.findall(rf"{_NUMBER}|{_NAME}|\*\*|\S", text.casefold())
        self.tokens = [_SPELLINGS.get(token, token) for token in reversed(found)]
        self.depth = 0

    @property
    def next(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def take(self, *wanted: str) -> str:
        return self.tokens.pop() if self.next in wanted else ""

    def unexpected(self) -> ValueError:
        if self.next == ",":
            return ValueError("write numbers without commas: 0.5, 10000")
        return ValueError(f"{self.next!r} is out of place" if self.next else "it ends too soon")

    def whole(self) -> _Term:
        term = self.sum()
        if self.tokens:
            raise self.unexpected()
        return term

    def sum(self) -> _Term:
        left = self.product()
        while sign := self.take("+", "-"):
            right = self.product()
            left = _applied(_OPERATORS[sign], [left, right], f"{left.latex}{sign}{right.latex}")
        return left

    def product(self) -> _Term:
        left, sign = self.signed(), ""
        while True:
            if self.next == "(" or re.fullmatch(_NAME, self.next):
                if sign == "/":
                    raise ValueError("a/b c can be read in two ways: write a/(b*c) or a/b*c")
                sign = "*"
            elif not (sign := self.take("*", "/")):
                return left
            right = self.signed()
            joint = "/" if sign == "/" else _times(left.latex, right.latex)
            left = _applied(_OPERATORS[sign], [left, right], f"{left.latex}{joint}{right.latex}")

    def signed(self) -> _Term:
        if self.take("+", "-") != "-":
            return self.power()
        term = self.power()
        return _applied(operator.neg, [term], f"-{term.latex}")

    def power(self) -> _Term:
        base = self.atom()
        if not self.take("^"):
            return base
        exponent = self.nested(self.signed)
        is_single = base.inside or re.fullmatch(_SINGLE, base.latex)
        below = base.latex if is_single else f"({base.latex})"
        latex = f"{below}^{{{exponent.inside or exponent.latex}}}"
        return _applied(_power, [base, exponent], latex)

    def atom(self) -> _Term:
        if self.take("("):
            term = self.nested(self.sum)
            self.close()
            return _Term(term.value, f"({term.latex})", term.names, term.latex)
        if re.fullmatch(_NUMBER, self.next):
            return _number(self.tokens.pop())
        if not re.fullmatch(_NAME, self.next):
            raise self.unexpected()
        name = self.tokens.pop()
        if name in _FUNCTIONS:
            return self.nested(lambda: self.call(name))
        if name in ("log", "lg"):
            raise ValueError(f"the base of {name} is unclear: write ln, log2 or log10")
        if name in _CONSTANTS:
            number, latex = _CONSTANTS[name]
            return _Term(lambda _: number, latex)
        return _Term(lambda values: values[name], latex_name(name), frozenset([name]))

    def call(self, name: str) -> _Term:
        function, before, after = _FUNCTIONS[name]
        if self.take("("):
            parts = [self.sum()]
            while name in ("min", "max") and self.take(","):
                parts.append(self.sum())
            self.close()
        else:
            parts = [self.atom()]
            if self.next in ("^", "(") or re.fullmatch(_NAME, self.next):
                raise ValueError(f"put the argument of {name} in brackets")
        if name in ("min", "max") and len(parts) < 2:
            raise ValueError(f"{name} needs at least two values")
        inside = ", ".join(part.latex for part in parts)
        if after is not None:
            return _applied(function, parts, f"{before}{inside}{after}")
        is_single = re.fullmatch(_SINGLE, inside)
        return _applied(function, parts, before + (f" {inside}" if is_single else f"({inside})"))

    def close(self) -> None:
        if not self.take(")"):
            raise self.unexpected()

    def nested(self, rule: Callable[[], _Term]) -> _Term:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
        term = rule()
        self.depth -= 1
        return term


def _number(token: str) -> _Term:
    number = _working(exact(token))
    digits, _, power = token.partition("e")
    latex = digits
    if power:
        latex = f"10^{{{int(power)}}}" if digits == "1" else rf"{digits}\cdot 10^{{{int(power)}}}"
    return _applied(lambda: number, [], latex)


def _times(left: str, right: str) -> str:
    """A dot, where a space could be misread: 2·3, ln n·n, 1/2·n."""
    is_open = re.search(r"(/|\\(ln|log_2|log_\{10\}) )[^()+-]*$", left)
    return r"\cdot " if is_open or re.match(r"[\d.-]", right) else r"\,"


def latex_name(name: str) -> str:
    """A setting's name in mathematics."""
    if name in _GREEK or len(name) == 1:
        return _GREEK.get(name, name)
    return r"\mathrm{" + name.replace("_", r"\_") + "}"
