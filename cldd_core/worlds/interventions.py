"""Exact interventions in `scm`: set a column, and replay each applicant's draw with the same noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr, ndtri

from cldd_core.stats.arrays import Floats, Index
from cldd_core.worlds.marginals import GRID, Marginal
from cldd_core.worlds.planted import Applicants, risk_model
from cldd_core.worlds.scm import GRAPH, SCM, Node, latents, realise
from cldd_core.worlds.spec import ScmWorld

ARROWS = {name: tuple(node.parents) for name, node in GRAPH.items()}
"""The graph's shape: all that an estimator may know of it."""

# A ratio follows from its parts, and a feed changes what is seen rather than what is so.
SETTABLE = {name: node for name, node in GRAPH.items() if isinstance(node, Node) and name != "has_feed"}


def descendants(name: str) -> set[str]:
    found: set[str] = set()
    for child, parents in ARROWS.items():
        if name in parents or found.intersection(parents):
            found.add(child)
    return found


def intervene(noise: dict[str, Floats], column: Sequence[str], value: Floats) -> Applicants:
    """Each applicant after one column is set. Moving that column's own noise leaves its ancestors alone."""
    latent, moved, target = latents(noise), dict(noise), np.asarray(column)
    for name in dict.fromkeys(column):
        node, rows = SETTABLE[name], np.flatnonzero(target == name)
        # Many latents give one level. An applicant already at the level keeps theirs.
        rows = rows[node.marginal(latent[name][rows]) != value[rows]]
        moved[name] = noise[name].copy()
        moved[name][rows] += (_latent_of(node.marginal, value[rows]) - latent[name][rows]) / node.own_share
    return realise(moved)


@dataclass(frozen=True)
class Subjects:
    """Applicants whose noise is kept, so that any of them can be replayed."""

    world: ScmWorld
    noise: dict[str, Floats]
    unobserved: Floats

    def take(self, rows: Index) -> Subjects:
        noise = {name: column[rows] for name, column in self.noise.items()}
        return Subjects(self.world, noise, self.unobserved[rows])

    def logit(self, applicants: Applicants) -> Floats:
        return risk_model(SCM, self.world.strength, self.world.default_rate).logit(
            applicants, self.unobserved
        )

    def effect(self, column: Sequence[str], value: Floats) -> Floats:
        """The true change in each applicant's probability of default."""
        before, after = realise(self.noise), intervene(self.noise, column, value)
        return np.asarray(expit(self.logit(after)) - expit(self.logit(before)))


def _latent_of(marginal: Marginal, value: Floats) -> Floats:
    """The latent that gives a value. A level maps to the median of the latents that give it."""
    table = marginal(GRID)
    first, last = np.searchsorted(table, value, "left"), np.searchsorted(table, value, "right") - 1
    latent = np.interp(value, table, GRID)
    latent += latent - np.interp(marginal(latent), table, GRID)  # takes out the interpolation's own error
    level = last > first
    latent[level] = ndtri((ndtr(GRID[first[level]]) + ndtr(GRID[last[level]])) / 2)
    return np.asarray(latent)
