"""One replicate of the counterfactual study: the true effect of each query, and two estimates of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cldd_core.frontier.draw import Draw
from cldd_core.learners.design import Design
from cldd_core.policies.recipe import Recipe
from cldd_core.stats.arrays import Floats
from cldd_core.studies.g_computation import LearnedGraph
from cldd_core.studies.queries import Queries
from cldd_core.studies.replicated import train
from cldd_core.worlds.cohort import Cohort
from cldd_core.worlds.interventions import ARROWS, Subjects
from cldd_core.worlds.scm import draw_noise
from cldd_core.worlds.spec import ScmWorld

QUERIED_COHORT = 2
"""No lever trains on it: 0 is the lender's cohort, and 1 is `retrain`'s."""


@dataclass(frozen=True)
class WhatIf:
    world: ScmWorld
    draw: Draw
    applicants: int
    """How many fresh applicants the queries are about."""

    @cached_property
    def cohort(self) -> Cohort:
        return self.draw.world.draw(self.applicants, self.draw.streams, QUERIED_COHORT)

    @cached_property
    def subjects(self) -> Subjects:
        """The same applicants as `cohort`, from the same streams."""
        streams = self.draw.streams.under("cohort", QUERIED_COHORT)
        noise = draw_noise(self.applicants, streams.rng("applicants"))
        return Subjects(self.world, noise, streams.rng("unobserved").standard_normal(self.applicants))

    def truth(self, queries: Queries) -> Floats:
        return self.subjects.take(queries.applicant).effect(queries.column, queries.value)

    def estimates(self, queries: Queries, severity: float, recipe: Recipe) -> dict[str, Floats]:
        """Both estimators use one model, so their gap is what propagation adds. Raises `Unfittable`."""
        draw = self.draw
        lender = draw.lender(severity, recipe)
        scorer, _ = train(draw, recipe.lever, lender)
        graph = LearnedGraph(draw.cohort.features[lender.funded], ARROWS)

        asked = self.cohort.features.iloc[queries.applicant]
        moved = graph.propagate(asked, queries.column, queries.value, draw.streams.rng("imputation"))
        frames = [asked, _overwritten(asked, queries.column, queries.value), moved.before, moved.after]
        # A lever that scores with the incumbent's decision gets the one that was really made.
        decision = self.cohort.incumbent_at(severity, draw.approval_rate).take(queries.applicant)
        each = np.arange(len(asked))
        decisions = decision.take(np.concatenate([each, each, moved.query, moved.query]))
        scores = scorer(Design(pd.concat(frames), like=draw.design).rows(), decisions)
        plain, overwritten, before, after = np.split(scores, np.cumsum([len(rows) for rows in frames[:-1]]))
        return {
            "naive": overwritten - plain,
            "g-computation": np.bincount(moved.query, after - before) / np.bincount(moved.query),
        }


def _overwritten(rows: pd.DataFrame, column: Sequence[str], value: Floats) -> pd.DataFrame:
    """Naive conditioning: change the one cell, and leave the rest of the row as it is."""
    cells = rows.to_numpy(copy=True)
    cells[np.arange(len(rows)), rows.columns.get_indexer(pd.Index(column))] = value
    return pd.DataFrame(cells, columns=rows.columns)
