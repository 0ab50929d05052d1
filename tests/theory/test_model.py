"""The model's seams: what a user's own problem, selection or mutation gets."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
import sympy

import theory
from theory import (
    EA,
    NK,
    UMDA,
    Bitwise,
    FlipLaw,
    Flips,
    Funnel,
    HeavyTailed,
    Jump,
    LeadingOnes,
    Levels,
    OneMax,
    OnePlusOne,
    PowerLaw,
    Problem,
    Selection,
    Tournament,
    runtime_bound,
)
from theory.model import spec
from theory.symbols import gamma

SMALL = EA(PowerLaw(0.3), 50)


class Ones(Problem):
    """OneMax(12) as a user would write it."""

    n = optimum = 12

    def fitness(self, population):
        return population.sum(axis=1)

    def levels(self, chi=1):
        return OneMax(self.n).levels(chi)


class OnesWithAllRates(Ones):
    def reach(self, mutation):
        return OneMax(self.n).reach(mutation)

    def uniform_start(self):
        return OneMax(self.n).uniform_start()


class OnesByValues(theory.FunctionOfOnes):
    n, values = 12, np.arange(13)


@pytest.mark.parametrize("mutation", [Bitwise(1), HeavyTailed(2)], ids=str)
def test_a_users_problem_that_offers_as_much_gets_the_same_bound(mutation):
    ea = EA(PowerLaw(0.3), 50, mutation=mutation)
    built_in, own, bare = (
        runtime_bound(ea, x, "chain") for x in (OneMax(12), OnesWithAllRates(), Ones())
    )
    assert built_in.value == own.value < bare.value
    assert "Assumes the given rates" in repr(own)
    assert "Assumes the given rates" not in repr(built_in)


def test_a_users_function_of_the_ones_needs_only_its_values():
    built_in, own = (runtime_bound(SMALL, x, "chain") for x in (OneMax(12), OnesByValues()))
    assert (own.value, own.assumptions) == (built_in.value, built_in.assumptions)


def test_a_subclass_with_its_own_levels_is_bounded_by_them_alone():
    coarse = Levels([1e-4, 1e-4], [1, 0.3])

    class Coarse(LeadingOnes):
        def levels(self, chi=1):
            return coarse

    bound = runtime_bound(SMALL, Coarse(6), start="any")
    assert bound.value == runtime_bound(SMALL, coarse).value
    assert "Assumes the given rates" in repr(bound)
    assert Coarse(6).rate_formulas(1) is None


@pytest.mark.parametrize("parent", [OneMax, LeadingOnes])
def test_a_subclass_with_its_own_fitness_inherits_no_bound(parent):
    class Needle(parent):
        def fitness(self, population):
            return self.n * population.all(axis=1)

    for ask in (runtime_bound, theory.level_proof):
        with pytest.raises(ValueError, match="known levels"):
            ask(SMALL, Needle(6))
    with pytest.raises(ValueError, match="leading term is known for"):
        theory.leading_term(SMALL, Needle(6))


def test_an_object_that_replaces_its_fitness_inherits_no_offer():
    class Reversed(OneMax):
        def __init__(self, n, fitness=None):
            super().__init__(n)
            if fitness:
                self.fitness = fitness

    assert Reversed(8).has_levels
    needle = Reversed(8, lambda x: 8 * x.all(axis=1))
    assert (needle.by_ones, needle.kernel, needle.optima, needle.has_levels) == (None,) * 3 + (0,)
    with pytest.raises(ValueError, match="known levels"):
        runtime_bound(EA(Tournament(4), 50), needle)
    Reversed.fitness = needle.fitness
    assert not Reversed(8).has_levels


def test_no_cache_takes_a_changed_function_for_the_earlier_one():
    def weights(k, n):
        return k and k**-beta

    def runtime(law):
        return float(theory.one_plus_one_runtime(Jump(20, 5), law))

    beta, first = 1, FlipLaw(weights)
    assert runtime(first) == pytest.approx(278_920, rel=1e-4)
    beta = 6
    assert runtime(FlipLaw(weights)) == pytest.approx(246_450_884, rel=1e-4)
    with pytest.raises(ValueError, match="make a new FlipLaw"):
        runtime(first)

    @dataclass(frozen=True)
    class Global(Selection):
        formula = property(lambda self: 1 - (1 - gamma) ** beta)

    steep = theory.sparse_constraints(Global())
    beta = 2
    assert theory.sparse_constraints(Global()) == theory.sparse_constraints(Tournament(2)) != steep


@pytest.mark.parametrize("c", ["1e-400", 1 - sympy.Rational(1, 10**400)])
def test_an_extreme_power_law_gets_its_enclosure(c):
    least, most = theory.runtime_enclosure(EA(PowerLaw(c), 20, 0.5), OneMax(4)).mean
    assert 0 < least <= most < 1e5


def test_a_subclass_of_the_power_law_with_another_beta_loses_its_theorem():
    class Weak(PowerLaw):
        formula = gamma * (2 - gamma)

    ea = EA(Weak(0.3), 10**4)
    assert "covers only power-law" in runtime_bound(ea, OneMax(6), "power-law").reason
    with pytest.raises(ValueError, match="leading term is known for"):
        theory.leading_term(ea, LeadingOnes(6))


def test_bitwise_mutation_cannot_be_given_another_law():
    with pytest.raises(TypeError, match="FlipLaw"):
        type("Other", (Bitwise,), {})


@pytest.mark.parametrize("base", [Selection, PowerLaw, theory.Proportionate])
@pytest.mark.parametrize("name", ["beta", "cumulative", "shares"])
def test_a_selection_cannot_choose_otherwise_than_the_bounds_assume(base, name):
    with pytest.raises(TypeError, match="is its formula"):
        type("Other", (base,), {name: lambda self, *given: 0.5})


@pytest.mark.parametrize("values", [np.arange(12), np.arange(14), [*range(12), np.nan]])
def test_a_users_function_of_ones_needs_a_number_for_each(values):
    problem = type("Wrong", (OnesByValues,), {"values": values})()
    with pytest.raises(ValueError, match=r"must be n \+ 1 numbers"):
        runtime_bound(EA(PowerLaw(0.3), 5000), problem, "power-law")


def test_a_users_values_beyond_a_floats_digits_keep_their_targets():
    large = type("Large", (OnesByValues,), {"values": 2**60 + np.arange(13)})()
    for ones in (0, 9):
        mine = theory.runtime_enclosure(OnePlusOne(), large, target=2**60 + ones)
        assert mine.mean == theory.runtime_enclosure(OnePlusOne(), OneMax(12), target=ones).mean


@pytest.mark.parametrize("rates", [Levels([0.1], [1]), theory.SparseLocalOpt(9, 1, 0, 3)], ids=str)
def test_noise_needs_a_fitness(rates):
    with pytest.raises(ValueError, match="must have a fitness for noise"):
        theory.Noisy(rates, theory.GaussianNoise(1))


def test_a_selection_with_two_parameters_prints_and_takes_symbols():
    @dataclass(frozen=True, repr=False)
    class Mixed(Selection):
        share: sympy.Expr
        k: int

        @property
        def formula(self):
            return self.share * gamma + (1 - self.share) * Tournament(self.k).formula

    share = sympy.Symbol("share")
    proof = theory.level_proof(EA(Mixed(share, 8), 10**5), OneMax(6), "classic")
    bound = proof.at(share=0.25)
    assert bound.applies
    assert "Mixed(share=0.25, k=8), λ=100000" in repr(bound)


@pytest.mark.parametrize("problem", [OneMax(8), LeadingOnes(8)], ids=str)
def test_an_optimum_out_of_reach_is_said(problem):
    for bound in theory.runtime_bounds(EA(PowerLaw(0.3), 50, mutation=Flips(2)), problem).members:
        assert not bound.applies
        assert "out of reach" in bound.explanation
    assert "E[T] is infinite" in runtime_bound(OnePlusOne(Flips(2)), OneMax(8)).explanation


def test_results_for_bitwise_mutation_refuse_any_other():
    ea = EA(PowerLaw(0.3), 50, mutation=HeavyTailed())
    with pytest.raises(ValueError, match="bitwise mutation"):
        theory.leading_term(ea, LeadingOnes(6))
    chi = sympy.Symbol("chi")
    assert "do not hold for heavy-tailed" in runtime_bound(ea, Levels([chi / 9], [1])).reason


@pytest.mark.parametrize(
    "thing",
    [
        EA(theory.ExponentialRanking("7/3"), 10, chi="2/3", crossover=0.5),
        EA(theory.Truncation(2.5), 10, mutation=FlipLaw({0: 1, 2: "1/3"})),
        theory.MuPlusLambda(2, 3, mutation=HeavyTailed(1.25)),
        theory.OneCommaLambda(7, mutation=Flips(3)),
        OnePlusOne(2),
        UMDA(100, mu=30),
        theory.Unitation([0.1, 3, -2]),
        Jump(9, 2),
        NK(9, 3, seed=4),
        *(kind(12) for kind in (OneMax, Funnel, theory.Cliff, theory.Trap, theory.BinVal)),
    ],
    ids=repr,
)
def test_a_spec_gives_back_an_equal_object_through_json(thing):
    what = "problem" if isinstance(thing, Problem) else "algorithm"
    assert spec.from_spec(what, json.loads(json.dumps(spec.spec_of(thing)))) == thing


def test_what_is_not_built_in_has_no_spec():
    own = Ones(), OneMax(sympy.Symbol("n")), OnePlusOne(mutation=FlipLaw(lambda k, n: k))
    for thing in own:
        with pytest.raises(ValueError, match="only what is built in"):
            spec.spec_of(thing)


def test_funnel_says_wherever_it_prints_that_it_is_a_reconstruction():
    assert "our reconstruction" in repr(runtime_bound(SMALL, Funnel(10), side="lower"))
