"""The studies that release 0.2.0 ran into a copy of store_1.sqlite, which gave store_2.sqlite.

Run 1 of the first new cell was then deleted, as an interruption would leave it out.
"""

import numpy as np

from sim.studies import Named
from theory import EA, FlipLaw, Objective, PowerLaw, Ranking, Sampler


def blocks(n, width, bonus=1):
    def fitness(x):
        return bonus * x.reshape(len(x), -1, width).all(axis=2).sum(axis=1)

    return Objective(n, fitness, bonus * (n // width))


def step(population, fitness, rng, state):
    state["t"] += 1
    return population[fitness.argmax()] ^ (rng.random(population.shape) < 0.2)


def gaussian(values, rng):
    return values + rng.normal(size=len(values))


def ones(x):
    return x.sum(axis=1)


def infeasible(x):
    return np.where(x.all(axis=1), 1.0, -np.inf)


CLIMBER = {"algorithm": "one-plus-one"}
COMMON = {"runs": 2, "budget": 120, "seed": 3}
STUDIES = [
    COMMON | keys
    for keys in [
        {
            "title": "Formulas, 种群 and $ signs",
            "problem": "jump",
            "n": [10, 20],
            "r": "n/10",
            "budget": "n^2",
            "curve": [
                {"label": "grows", "selection": "tournament:ln(n)", "lam": "n", "chi": "ln(3)/2"},
                {"label": "stays", "selection": "tournament:2", "lam": 10, "chi": "ln(3)/2"},
            ],
        },
        CLIMBER | {"problem": ["cliff", "plateau", "trap", "twomax", "needle"], "n": 9, "r": 3},
        CLIMBER | {"problem": "binval", "n": [60, 1100], "budget": 8},
        {
            "label": "operators",
            "problem": "leadingones",
            "n": 9,
            "algorithm": ["ea", "mu-plus-lambda", "one-comma-lambda"],
            "selection": "exponential-ranking:5",
            "mutation": ["heavy-tailed:1.5", "flips:1", "flip-law:1=0.9,3=0.1"],
            "crossover": 0.5,
            "lam": 6,
            "mu": 2,
        },
        {
            "problem": "nk",
            "n": 8,
            "k": 2,
            "instance": 70000,
            "algorithm": "umda",
            "lam": 9,
            "mu": 2,
        },
        {
            "title": "Named parts",
            "problem": Named("blocks", blocks),
            "n": 8,
            "width": 2,
            "bonus": 2.5,
            "algorithm": ["ea", Named("mine", lambda lam: Sampler(step, lam, state={"t": 0}))],
            "selection": Named("root", Ranking(lambda g: g**0.25)),
            "mutation": Named("few", FlipLaw(lambda k, n: 1 <= k <= 2)),
            "lam": "n+2",
        },
        {
            "problem": [
                Named("noisy", Objective(8, ones, 8, noise=gaussian)),
                Named("cost", Objective(8, ones, minimise=True)),
                Named("infeasible", Objective(30, infeasible)),
            ],
            "algorithm": Named("whole", EA(PowerLaw(0.5), 10)),
        },
        {
            "problem": "onemax",
            "n": 8,
            "algorithm": "mu-plus-lambda",
            "mu": 2,
            "lam": 1,
            "seed": 2**70,
        },
        # Cells of 0.1.0: under another budget, and with more runs.
        CLIMBER
        | {"problem": "jump", "n": 12, "r": 2, "chi": "2/3", "seed": 1, "runs": 3, "budget": 300},
        CLIMBER
        | {"problem": "onemax", "n": 12, "chi": "2/3", "seed": 1, "runs": 4, "budget": 4000},
        CLIMBER | {"problem": "ioh:IsingRing", "n": 8, "instance": 2},
        CLIMBER | {"problem": "ioh:ConcatenatedTrap", "n": 16, "optimum": np.inf},
    ]
]
