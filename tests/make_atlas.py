"""Computes the means of tests/atlas.csv again, with numpy and scipy alone.

    python tests/make_atlas.py > means.csv

It shares no code with evobound, and only reads the settings. Other seeds give other digits, so a
row's ``z`` says by how many standard errors the new mean differs from the recorded one.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from scipy.stats import binom

BETAS = {
    "power-law": lambda share, c: share**c,
    "tournament": lambda share, k: 1 - (1 - share) ** k,
    "linear-ranking": lambda share, eta: share * (eta * (1 - share) + share),
    "truncation": lambda share, ratio: np.minimum(1, share * ratio),
}
LINES = list(csv.DictReader(Path(__file__).with_name("atlas.csv").read_text("utf-8").splitlines()))


class Model:
    """One line of the atlas. On a function of |x|, a population is its histogram."""

    def __init__(self, line):
        self.problem, self.n, self.lam = line["problem"], int(line["n"]), int(line["lam"])
        name, parameter = line["selection"].split(":")
        self.beta = lambda counts: BETAS[name](counts / self.lam, float(parameter))
        self.rate, n, r = float(line["chi"]) / self.n, self.n, int(line["r"] or 1)
        ones = np.arange(n + 1)
        values = np.select([ones <= n - r, ones < n], [r + ones, n - ones], n + r)
        self.fittest_first, self.uniform = np.argsort(-values), binom.pmf(ones, n, 0.5)
        kept = binom.pmf(ones, ones[:, None], 1 - self.rate)
        gained = binom.pmf(ones, n - ones[:, None], self.rate)
        self.moves = np.array(list(map(np.convolve, kept, gained)))[:, : n + 1]

    def child_laws(self, histograms):
        tops = self.beta(histograms[:, self.fittest_first].cumsum(axis=1))
        laws = np.diff(tops, axis=1, prepend=0) @ self.moves[self.fittest_first]
        return laws / laws.sum(axis=1, keepdims=True)

    def generations_on_leading_ones(self, rng):
        strings, t = rng.random((self.lam, self.n)) < 0.5, 0
        while (values := np.logical_and.accumulate(strings, axis=1).sum(axis=1)).max() < self.n:
            _, groups, sizes = np.unique(-values, return_inverse=True, return_counts=True)
            chances = (np.diff(self.beta(sizes.cumsum()), prepend=0) / sizes)[groups]
            parents = rng.choice(self.lam, self.lam, p=chances / chances.sum())
            strings, t = strings[parents] ^ (rng.random(strings.shape) < self.rate), t + 1
        return t


def by_runs(model, runs, rng):
    """The runtimes of independent runs."""
    if model.problem == "leadingones":
        return model.lam * np.array([model.generations_on_leading_ones(rng) for _ in range(runs)])
    histograms, going = rng.multinomial(model.lam, model.uniform, runs), np.arange(runs)
    generations = np.zeros(runs)
    while len(going := going[(unsolved := histograms[:, -1] == 0)]):
        generations[going] += 1
        histograms = rng.multinomial(model.lam, model.child_laws(histograms[unsolved]))
    return model.lam * generations


def by_splitting(model, generations, rng, copies=30):
    """One estimate of a long runtime, from weighted copies of the populations that get far.

    Each copy loses its exact chance of an optimal child. The second half's rate is taken to last.
    """
    histograms = rng.multinomial(model.lam, model.uniform, copies)
    weights, hazards = np.full(copies, 1 / copies), []
    for _ in range(generations):
        laws = model.child_laws(histograms)
        ending = -np.expm1(model.lam * np.log1p(-laws[:, -1]))
        hazards.append(weights @ ending)
        weights, laws[:, -1] = weights * (1 - ending) / (1 - hazards[-1]), 0
        histograms = rng.multinomial(model.lam, laws / laws.sum(axis=1, keepdims=True))
        most_ones = model.n - (histograms[:, ::-1] > 0).argmax(axis=1)
        bins = [np.flatnonzero(most_ones == ones) for ones in np.unique(most_ones)]
        kept = [rng.choice(x, copies, p=weights[x] / weights[x].sum()) for x in bins]
        weights = np.repeat([weights[x].sum() / copies for x in bins], copies)
        histograms = histograms[np.concatenate(kept)]
    left = np.cumprod([1, *(1 - np.array(hazards))])
    return model.lam * (left[:-1].sum() + left[-1] / np.mean(hazards[generations // 2 :]))


def measured(line, seed, effort=1.0):
    """A line's mean, its relative standard error, and how far it is from the recorded one."""
    model, rng = Model(line), np.random.default_rng(seed)
    if line["source"] == "splitting":
        values = np.array([by_splitting(model, round(4000 * effort), rng, 200) for _ in range(8)])
    else:
        runs = 200 if model.problem == "leadingones" else 2000
        values = by_runs(model, round(runs * effort), rng)
    mean, error = values.mean(), values.std(ddof=1) / values.mean() / len(values) ** 0.5
    z = (mean / float(line["mean"]) - 1) / np.hypot(error, float(line["error"]) + 0.0005)
    return {"mean": f"{mean:.4g}", "error": f"{error:.3f}", "z": round(float(z), 1)}


if __name__ == "__main__":
    writer = csv.DictWriter(sys.stdout, [*LINES[0], "z"])
    writer.writeheader()
    for seed, line in enumerate(LINES):
        writer.writerow(line | measured(line, seed))
