"""What is needed to check a bound again, as JSON data."""

import re
from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import replace
from decimal import Decimal
from typing import Any

from flint import arb

from theory.model import Algorithm, Problem
from theory.model.spec import choose, from_spec, has_spec, parameters, problem_named, spec_of
from theory.runtime.bound import Bound, Bounds, Side
from theory.runtime.enclosure import Enclosure
from theory.runtime.methods import method_named, recheck
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, precision, real

FORMAT = 2
FORMATS = ("1", "2")  # that open; the first has no witnesses
CLAIM_KEYS = ("side", "method", "parameters", "bound", "witness")
WORDS = ("chain", "start")  # the parameters that are no numbers
_NUMBER = re.compile(r"[+-]?(\d{1,400}\.?\d{0,400}|\.\d{1,400})(e[+-]?\d{1,17})?|inf")


class Check(Result):
    """A certificate's claim, beside the bound that its parameters prove.

    For both sides, these are the upper's, ``lower`` is the other's check, and ``valid`` needs both.
    """

    valid: bool
    claimed: Real
    proved: Bound
    lower: "Check | None" = None

    def __bool__(self) -> bool:
        return self.valid

    def table(self) -> Table:
        rows = [("certificate", "valid" if self.valid else "rejected")]
        notes: list[str] = []
        for check in [self] if self.lower is None else [self, self.lower]:
            proved, sign = check.proved, check.proved.side.sign
            rows += [
                (f"claims E[T] {sign}", digits(check.claimed, 10)),
                (f"proves E[T] {sign}", digits(proved.value, 10) if proved.applies else "nothing"),
                ("method", proved.method),
            ]
            notes += proved.assumptions if proved.applies else [proved.reason]
        title = f"{self.proved.ea} on {self.proved.problem}"
        return Table(title, rows, notes=list(dict.fromkeys(notes)))


def certificate(bound: Bound | Bounds | Enclosure) -> dict[str, Any]:
    """A bound on a built-in algorithm and problem, as data for ``json.dump``.

    Parameters
    ----------
    bound
        Of several bounds it takes the best, and of an enclosure each side that is proved.

    Examples
    --------
    >>> from theory import EA, OneMax, PowerLaw, runtime_bound
    >>> saved = certificate(runtime_bound(EA(PowerLaw(c=0.5), lam=50), OneMax(n=10)))
    >>> check_certificate(saved).valid, check_certificate(saved | {"bound": 100}).valid
    (True, False)
    """
    if isinstance(bound, Bounds):
        return certificate(bound.best)
    if isinstance(bound, Enclosure):
        if bound.lower.reason:
            return certificate(bound.upper)
        if not bound.upper.applies:
            return certificate(bound.lower)
        return certificate(bound.upper) | {"lower": _claim(bound.lower)}
    if not isinstance(bound, Bound):
        raise ValueError(f"bound must be a Bound, Bounds or an Enclosure, not {bound!r:.60}")
    if not (has_spec(bound.ea) and isinstance(bound.problem, Problem) and has_spec(bound.problem)):
        raise ValueError(
            "a certificate needs a built-in selection and problem, and a mutation that is not a "
            f"function, not {bound.ea} on {bound.problem}"
        )
    problem = spec_of(bound.problem)
    setting = spec_of(bound.ea) | {"problem": {"name": problem.pop("problem")} | problem}
    return {"evobound_certificate": FORMAT} | setting | _claim(bound)


def _claim(bound: Bound) -> dict[str, Any]:
    if bound.reason:
        raise ValueError(f"there is no bound to certify: {bound.explanation}")
    saved = method_named(bound.method, bound.side).saved
    chosen = {name: _data(x) for name, x in bound.parameters.items() if name in saved}
    claim = {"side": bound.side.value, "method": bound.method, "parameters": chosen}
    witness = {"witness": deepcopy(bound.witness)} if bound.witness else {}
    return claim | {"bound": _data(bound.value)} | witness


def check_certificate(saved: Mapping[str, Any]) -> Check:
    """Prove a certificate's bounds again from what it holds.

    Parameters
    ----------
    saved
        What `certificate` gave, in this release or an earlier one.

    Raises
    ------
    ValueError
        If it is malformed, or has an entry that its bound would not speak of.
    """
    if not isinstance(saved, Mapping) or "evobound_certificate" not in saved:
        raise ValueError("this is not an evobound certificate")
    if (version := str(saved["evobound_certificate"])) not in FORMATS:
        raise ValueError(
            f"the certificate's format must be {' or '.join(FORMATS)}, not {version:.40}; "
            "a newer evobound may read it"
        )
    ea = from_spec("algorithm", {"algorithm": "ea", **saved})
    kind: type = type(ea)
    known = "evobound_certificate", "algorithm", *parameters(kind), "problem", "lower"
    _refuse_others(saved, (*known, *CLAIM_KEYS))
    problem = problem_named(**{"name": "", **_table(saved, "problem")})
    if "lower" not in saved:
        return _check(ea, problem, saved, saved.get("side", Side.UPPER), version)
    claims = {Side.UPPER: saved, Side.LOWER: _table(saved, "lower")}
    _refuse_others(claims[Side.LOWER], CLAIM_KEYS)
    if any(choose("side", claim.get("side", x), Side) != x for x, claim in claims.items()):
        raise ValueError('a certificate of both sides must have the upper one, and then "lower"')
    upper, lower = (_check(ea, problem, claim, side, version) for side, claim in claims.items())
    return replace(upper, valid=upper.valid and lower.valid, lower=lower)


def _check(
    ea: Algorithm, problem: Problem, claim: Mapping[str, Any], side: str, version: str
) -> Check:
    try:
        method, claimed = method_named(claim["method"], side), _number("bound", claim["bound"])
        _refuse_others(_table(claim, "parameters"), method.saved)
        chosen = {
            name: value if name in WORDS or type(value) is int else _number(name, value)
            for name, value in claim["parameters"].items()
        }
        if version != "1" or "witness" in claim:
            chosen["witness"] = claim.get("witness")
        proved = recheck(ea, problem, method.name, chosen | {"bound": claimed}, method.side)
    except KeyError as error:
        raise ValueError(f"the certificate must have an entry {error}") from None
    if not proved.applies:
        return Check(False, claimed, proved)
    # A bound is a short decimal, and the claim counts with all its digits.
    decimals = (Decimal(str(number)) for number in (proved.value, claim["bound"]))
    return Check(method.side.implies(*decimals), claimed, proved)


def _refuse_others(table: Mapping[str, Any], known: Collection[str]) -> None:
    """An entry that is passed over would seem to be certified."""
    if others := [key for key in table if key not in known]:
        raise ValueError(
            f"the certificate's keys here must be among {', '.join(known)}, not {others[0]!r:.40}"
        )


def _table(saved: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    if not isinstance(saved.get(key), Mapping):
        raise ValueError(f"the certificate must have a table {key!r}")
    return saved[key]


def _data(value: Any) -> Any:
    """What JSON can hold as it is, and other numbers as text."""
    is_plain = isinstance(value, str | int) or (isinstance(value, float) and abs(value) < 1e308)
    return value if is_plain else digits(value, 15)


def _number(name: str, value: Any) -> Real:
    text = str(value).strip().lower()
    if not _NUMBER.fullmatch(text):
        raise ValueError(f"{name} must be a decimal number, not {value!r:.60}")
    with precision():
        return real(arb(text))
