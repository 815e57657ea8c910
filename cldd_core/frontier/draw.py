"""One replicate's applicants, the lender's view of them at a severity, and a lever's grade on them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cldd_core.frontier.dials import DECLINED, FUNDED, batch_dials, read_dials
from cldd_core.frontier.grading import grade, unfitted
from cldd_core.frontier.records import Grade
from cldd_core.learners.design import Design
from cldd_core.learners.training import Training, Unfittable
from cldd_core.levers.catalog import LEVERS
from cldd_core.levers.lender import Declines, Lender
from cldd_core.levers.spec import LeverSpec
from cldd_core.policies.recipe import Recipe
from cldd_core.stats.arrays import Flags
from cldd_core.stats.streams import Streams
from cldd_core.worlds.cohort import Cohort, World


@dataclass(frozen=True)
class Draw:
    """One replicate's applicants. It holds the truth, and hands levers only a lender's view of it."""

    world: World
    applicants: int
    approval_rate: float
    streams: Streams

    @cached_property
    def cohort(self) -> Cohort:
        return self.world.draw(self.applicants, self.streams)

    @cached_property
    def design(self) -> Design:
        return Design(self.cohort.features)

    @cached_property
    def _other(self) -> tuple[Cohort, Design]:
        cohort = self.world.draw(self.applicants, self.streams, number=1)
        return cohort, Design(cohort.features, like=self.design)

    def lender(self, severity: float, recipe: Recipe, funded: Flags | None = None) -> Lender:
        """By default, the incumbent's choices at this severity were the ones funded."""

        def other_loans() -> Training:
            cohort, design = self._other
            return _loans(cohort, design, cohort.funded_at(severity, self.approval_rate))

        if funded is None:
            funded = self.cohort.funded_at(severity, self.approval_rate)
        return Lender(
            applicants=self.design,
            funded=funded,
            loans=_loans(self.cohort, self.design, funded),
            other_loans=other_loans,
            learner=recipe.learner,
            calibration=recipe.calibration,
            streams=self.streams.under("lender"),
            amount=self.cohort.amount,
        )

    def dials(self, lender: Lender) -> dict[str, float]:
        if len(lender.funded) > FUNDED + DECLINED:
            return batch_dials(self.cohort.features, lender.funded, lender.streams)
        return read_dials(lender.propensity, lender.funded)

    def declines(self, lever: LeverSpec, lender: Lender) -> Declines:
        allowance = math.ceil(round(lever.explore_rate * np.count_nonzero(~lender.funded), 6))
        return Declines(reveal=lambda rows: self.cohort.bad[rows], allowance=allowance)

    def try_lever(self, lever: LeverSpec, lender: Lender) -> Grade:
        declines = self.declines(lever, lender)
        try:
            scorer = LEVERS[lever.kind](lever, lender, declines)
        except Unfittable as error:
            return unfitted(self.cohort, lender.funded, declines, str(error))
        # Funded rows are scored too: the challenger's cutoff is its rank among all applicants.
        pd = scorer(self.design.rows(), lender.funded)
        return grade(self.cohort, lender.funded, pd, declines, self.streams.rng("ties").random(len(pd)))


def _loans(cohort: Cohort, design: Design, funded: Flags) -> Training:
    return Training(design.rows(np.flatnonzero(funded)), cohort.bad[funded])
