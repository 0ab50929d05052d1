from dataclasses import replace

import numpy as np

from faults.planting import replaces, wraps_calls


@replaces(
    "theory.sparse.constraints:ODDS",
    "ε in place of its odds in (SM0)",
    "sparsity.infeasible_without_equation_2",
)
def no_odds(odds, module):
    return module.epsilon


@wraps_calls(
    "theory.sparse.ranges:_sparsity",
    "the odds reported as ε",
    "sparsity.solver_meets_closed_form",
)
def odds_reported(sparsity, odds):
    return odds


@replaces(
    "theory.sparse.constraints:SIDES",
    "(SM2b) with 1 + α for α",
    "sparsity.witnesses_meet_the_theorem",
)
def denser(sides, module):
    return sides | {"SM2b": sides["SM2b"].subs(module.alpha, 1 + module.alpha)}


@wraps_calls(
    "theory.sparse.constraints:no_flip",
    "e^−χ for p0 at a finite n",
    "sparsity.witnesses_meet_the_theorem",
)
def always_the_limit(no_flip, n):
    return no_flip(None)


@wraps_calls(
    "theory.model.shape:Shape.is_concave",
    "the concave shortcut, unchecked",
    "sparsity.witnesses_meet_the_theorem",
)
def always_concave(is_concave, shape):
    return True


@wraps_calls(
    "theory.sparse.frontier:Frontier._ceiling",
    "a ceiling that takes p0 at the wrong end",
    "sparsity.nothing_lies_above_the_ceiling",
)
def wrong_end(ceiling, frontier, left, right):
    right_ceiling = ceiling(frontier, left, right)
    return min(right_ceiling, (left.ratio - left.p0).upper()) if right else right_ceiling


@wraps_calls(
    "theory.sparse.power_law:witness_formulas",
    "a sufficient n that is too small",
    "sparsity.explicit_witness_holds",
)
def short_strings(witness_formulas):
    from theory.symbols import chi

    formulas = witness_formulas()
    return formulas | {"n": formulas["n"] / (2 * chi**2)}


@wraps_calls(
    "theory.sparse.definitions:deception",
    "equal fitness not counted as deceptive",
    "sparsity.definitions_by_enumeration",
)
def ties_are_harmless(deception, problem, partition):
    from theory import Objective

    def ties_go_to_the_higher_level(strings):
        return problem.fitness(strings) + 1e-6 * np.asarray(partition(strings))

    untied = deception(Objective(problem.n, ties_go_to_the_higher_level), partition)
    return replace(untied, top_is_optimal=deception(problem, partition).top_is_optimal)
