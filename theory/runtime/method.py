"""What every method of bounding the runtime is asked, and what it must provide."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from theory.model import EA, Algorithm, Levels, NoLevels, Problem
from theory.model.levels import CHI_NAMES, SparseLevels
from theory.runtime.bound import Bound, Side
from theory.support.arguments import MAX_N
from theory.support.numeric import precision

Parameters: TypeAlias = Mapping[str, Any]

OWN_PROOF = "Rests on evobound's own proof, which is not peer-reviewed."
#: Libraries differ in their last bits between machines. A computed bound is loosened by this share,
#: so that a certificate made on one still checks on another.
PORTABILITY = 1e-4


@dataclass(frozen=True)
class Question:
    """How long ``ea`` takes on ``problem``: from uniform strings, or else from any start."""

    ea: Any  # an `Algorithm`, which each method's obstacle narrows
    problem: Problem | Levels
    uniform: bool = True

    @property
    def n(self) -> int:
        """What the limits count: bits, or the levels that are given."""
        return len(self.problem) if isinstance(self.problem, Levels) else self.problem.n

    @cached_property
    def free_symbols(self) -> set[Any]:
        """The symbols among the parameters. A χ in given levels is the algorithm's."""
        in_problem = self.problem.free_symbols
        if isinstance(self.problem, Levels):
            in_problem = {x for x in in_problem if x.name not in CHI_NAMES}
        return self.ea.free_symbols | in_problem

    @cached_property
    def levels(self) -> Levels:
        """The problem's levels under the algorithm's mutation."""
        return self.problem.levels_under(self.ea.mutation)

    @cached_property
    def sparse_levels(self) -> SparseLevels | None:
        """The problem's levels, if a sparse set outranks some of them."""
        with precision():
            return self.problem.sparse_levels(self.ea.mutation)

    @property
    def level_by_ones(self) -> Any:
        """The level of each number of ones, or None unless fitness depends on nothing else."""
        return self.problem.level_by_ones

    @property
    def start(self) -> str:
        """The start as a user names it."""
        return "uniform" if self.uniform else "any"


@dataclass(frozen=True)
class Method:
    """One way to bound one side of the runtime.

    ``obstacle`` says at once why the method does not cover a question, or gives "". Otherwise, up
    to n = ``most_n`` and inside `precision`:

    - ``search(question)`` finds parameters and proves a bound. A user may fix those in ``free``,
      which come as keywords.
    - ``certify(question, parameters)`` proves a bound from those named in ``saved``. A certificate
      adds its claimed ``bound`` and, from format 2 on, its ``witness``.
    - ``challenge(question, rival)``, if there is one, takes the place of ``search`` where only the
      best bound is wanted, and may spare the work that cannot beat the bound ``rival``.

    `runtime_bounds` lists the method if it ``is_for`` the algorithm.
    """

    name: str
    side: Side
    obstacle: Callable[[Question], str]
    search: Callable[..., Bound]
    certify: Callable[[Question, Parameters], Bound]
    saved: tuple[str, ...] = ()
    free: tuple[str, ...] = ()
    most_n: int = MAX_N
    is_for: Callable[[Algorithm], bool] = lambda algorithm: isinstance(algorithm, EA)
    challenge: Callable[..., Bound] | None = None
    takes_symbols: bool = False

    def refusal(self, question: Question) -> str:
        """Why the method has no answer to a question, or "" if it may have one."""
        if question.free_symbols and not self.takes_symbols:
            return f"The method {self.name} needs numbers; the two theorems take symbols."
        if not question.free_symbols and question.n > self.most_n:
            return f"The method {self.name} is limited to n ≤ {self.most_n}."
        if self.side is Side.LOWER and not question.uniform:
            return "If the start may be any, it may hold an optimum."
        return self.obstacle(question)


def own_proof_holds(is_uniform: bool) -> str:
    """What a computed bound says of its start and its proof."""
    start = "for a uniform first population" if is_uniform else "from any start"
    return f"Holds {start}. {OWN_PROOF}"


def needs_plain_ea(question: Question) -> str:
    """The obstacle of every method that is proved for selection and mutation alone."""
    ea = question.ea
    if not isinstance(ea, EA):
        return (
            f"No bound covers {ea!r}. They are proved for the EA with a ranking selection, and "
            "for the (μ+λ) and (μ,λ) EAs with a few parents."
        )
    if not ea.selection.has_beta:
        return f"This bound needs a ranking selection with a β, and {ea.selection} has none."
    if ea.crossover:
        return "No bound covers crossover. They are proved for selection and mutation alone."
    if question.problem.noise is not None:
        return "This bound does not cover noise. It is proved for selection by the true fitness."
    return ""


def needs_levels(question: Question) -> str:
    """The obstacle of every method that works from `Question.levels`."""
    if not question.problem.has_levels:
        return (
            "An upper bound needs a problem with known levels (such as OneMax, LeadingOnes, Jump, "
            f"Unitation, or your own Levels), not {question.problem}."
        )
    try:
        _ = question.levels
    except NoLevels as error:
        return str(error)
    return ""
