"""All claims, by topic."""

import pkgutil
from collections import Counter
from collections.abc import Iterable
from importlib import import_module

from theory.model.spec import choose
from verify.claims import Claim
from verify.verdicts import Lab, Verdict

#: Each is a module of `verify.claims`.
TOPICS = (
    "runtime",
    "comparison",
    "sparsity",
    "threshold",
    "rare",
    "lemmas",
    "takeover",
    "funnel",
    "nk",
    "errata",
)


def topics_named(names: Iterable[str] = ()) -> list[str]:
    """The topics that ``names`` mean, in the suite's order; no name means all."""
    chosen = {choose("topic", name, TOPICS) for name in names}
    return [topic for topic in TOPICS if topic in chosen or not chosen]


def claims(topic: str) -> dict[str, Claim]:
    """A topic's claims in the order of their files, by names such as ``runtime.levels_rise``."""
    modules = [home := import_module(f"verify.claims.{topic}")]
    for part in pkgutil.iter_modules(getattr(home, "__path__", ()), f"{home.__name__}."):
        modules.append(import_module(part.name))
    members = (member for module in modules for member in vars(module).items())
    return {f"{topic}.{name}": x for name, x in members if isinstance(x, Claim)}


def check(*topics: str, lab: Lab | None = None) -> dict[str, Verdict]:
    """The verdict on every claim of the topics, by the claim's name; no topic means all."""
    lab = lab or Lab()
    chosen = {name: x for topic in topics_named(topics) for name, x in claims(topic).items()}
    verdicts: dict[str, Verdict] = {}
    for name, claim in chosen.items():
        lab.progress("claims", len(verdicts), len(chosen))
        verdicts[name] = claim(lab)
    lab.progress("claims", len(verdicts), len(chosen))
    return verdicts


def tally(verdicts: Iterable[Verdict]) -> str:
    """How many verdicts have each status."""
    counts = Counter(verdict.status for verdict in verdicts).most_common()
    return ", ".join(f"{count} {status}" for status, count in counts) or "none"
