"""Formulas are written as papers print them; this rewrites the parts that would cancel."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import sympy
from sympy.codegen.cfunctions import expm1, log1p


class AtLeastOnce(sympy.Function):
    """1 − (1 − p)^k: the chance of a success in k trials."""


def stable(formula: sympy.Expr) -> sympy.Expr:
    """The same formula, with 1 − (1 − p)^k, 1 − e^x and ln(1 + x) as single operations."""
    return sympy.bottom_up(formula, _fuse)


def _fuse(node: sympy.Basic) -> sympy.Basic:
    if isinstance(node, sympy.log) and _starts_with_one(node.args[0]):
        return log1p(node.args[0] - 1, evaluate=False)
    if _starts_with_one(node):
        rest = 1 - node
        if isinstance(rest, sympy.exp):
            return -expm1(rest.args[0], evaluate=False)
        if rest.is_Pow and _starts_with_one(rest.base) and rest.exp.is_positive:
            return AtLeastOnce(1 - rest.base, rest.exp)
    return node


def _starts_with_one(node: sympy.Basic) -> bool:
    return node.is_Add and sympy.S.One in node.args


def _at_least_once(p: Any, k: Any) -> Any:
    with np.errstate(all="ignore"):
        return np.where(p < 0.5, -np.expm1(k * np.log1p(-p)), 1 - (1 - p) ** k)[()]


@lru_cache(maxsize=1024)
def fast(formula: sympy.Expr, *symbols: sympy.Symbol) -> Callable[..., Any]:
    """The formula as a numpy function of ``symbols``, for searches and drawings. Not certified."""
    return sympy.lambdify(symbols, stable(formula), [{"AtLeastOnce": _at_least_once}, "numpy"])
