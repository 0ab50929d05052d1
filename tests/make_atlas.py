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


def by_splitting(model, generations, rng, copies=40):
    """One estimate of a long runtime, from weighted populations with each best number of ones.

    The chance of each best is exact, so that even the rarest has its ``copies``. The second half's
    rate of optima is taken to last.
    """
    lam, laws, weights, hazards = model.lam, model.uniform[None], np.ones(1), []
    for _ in range(generations):
        up_to = laws.cumsum(axis=1)
        at_best = np.divide(laws, up_to, out=np.zeros_like(laws), where=up_to > 0).clip(
            max=1 - 1e-16
        )
        some = -np.expm1(lam * np.log1p(-at_best))
        flows = weights[:, None] * np.minimum(up_to, 1) ** lam * some
        totals = flows.sum(axis=0)
        hazards.append(totals[-1] / totals.sum())
        bests = np.flatnonzero((totals.cumsum() > 1e-9)[:-1] & (totals[:-1] > 1e-60))
        parents = [rng.choice(len(laws), copies, p=flows[:, x] / totals[x]) for x in bests]
        parents, best = np.concatenate(parents), np.repeat(bests, copies)
        chance = at_best[parents, best]
        first = np.ceil(np.log1p(-rng.random(len(best)) * some[parents, best]) / np.log1p(-chance))
        count = 1 + rng.binomial(lam - first.clip(1, lam).astype(int), chance)
        rest = (laws[parents] + 1e-300) * (np.arange(model.n + 1) < best[:, None])
        histograms = rng.multinomial(lam - count, rest[:, ::-1] / rest.sum(axis=1)[:, None])[
            :, ::-1
        ]
        histograms[np.arange(len(best)), best] = count
        laws, weights = model.child_laws(histograms), totals[best] / totals[best].sum()
    left = np.cumprod(1 - np.array(hazards))
    return lam * (left.sum() + left[-1] / np.mean(hazards[generations // 2 :]))


def measured(line, seed, effort=1.0):
    """A line's mean, its relative standard error, and how far it is from the recorded one."""
    model, rng = Model(line), np.random.default_rng(seed)
    if line["source"] == "splitting":
        values = np.array([by_splitting(model, round(2000 * effort), rng) for _ in range(8)])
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
