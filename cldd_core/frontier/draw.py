"""One replicate's applicants, the lender's view of them at a severity, and a lever's grade on them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cldd_core.frontier.dials import DECLINED, FUNDED, batch_dials, read_dials
from cldd_core.frontier.grading import grade, purchases, unfitted
from cldd_core.frontier.records import Grade
from cldd_core.learners.design import Design
from cldd_core.learners.training import Training, Unfittable
from cldd_core.levers.catalog import LEVERS
from cldd_core.levers.lender import Declines, Lender
from cldd_core.levers.propensity import FOLDS
from cldd_core.levers.spec import LeverSpec
from cldd_core.policies.recipe import Recipe
from cldd_core.stats.arrays import Flags
from cldd_core.stats.sampling import in_proportion
from cldd_core.stats.streams import Streams
from cldd_core.worlds.cohort import Cohort, World


@dataclass(frozen=True)
class Draw:
    """One replicate's applicants. It holds the truth, and hands levers only a lender's view of it."""

    world: World
    applicants: int
    approval_rate: float
    streams: Streams
    later_world: World | None = field(default=None, kw_only=True)
    """Where to grade, for a dated book."""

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

    @cached_property
    def _later(self) -> tuple[Cohort, Design]:
        assert self.later_world
        cohort = self.later_world.draw(self.applicants, self.streams.under("later"))
        return cohort, Design(cohort.features, like=self.design)

    def lender(self, severity: float, recipe: Recipe, funded: Flags | None = None) -> Lender:
        """By default, the incumbent's choices at this severity were the ones funded."""

        def other_loans() -> Training:
            cohort, design = self._other
            return _loans(cohort, design, cohort.funded_at(severity, self.approval_rate))

        incumbent = self.cohort.incumbent_at(severity, self.approval_rate)
        return Lender(
            applicants=self.design,
            incumbent=incumbent if funded is None else replace(incumbent, funded=funded),
            loans=_loans(self.cohort, self.design, incumbent.funded if funded is None else funded),
            other_loans=other_loans,
            learner=recipe.learner,
            calibration=recipe.calibration,
            streams=self.streams.under("lender"),
            amount=self.cohort.amount,
            weight=self.cohort.weight,
        )

    def dials(self, lender: Lender) -> dict[str, float]:
        features, funded = self.cohort.features, lender.funded
        if lender.weight is not None:
            rows = in_proportion(lender.weight, lender.streams.rng("unweighted"))
            if min(funded[rows].sum(), (~funded[rows]).sum()) >= 2 * FOLDS:
                return batch_dials(features.iloc[rows], funded[rows], lender.streams)
        if len(funded) > FUNDED + DECLINED:
            return batch_dials(features, funded, lender.streams)
        return read_dials(lender.propensity, funded)

    def declines(self, lever: LeverSpec, lender: Lender) -> Declines:
        return Declines.for_sale(self.cohort.bad, lever.explore_rate, lender.funded)

    def try_lever(self, lever: LeverSpec, lender: Lender, severity: float) -> Grade:
        cohort, design, incumbent = self.cohort, self.design, lender.incumbent
        declines = ungraded = self.declines(lever, lender)
        try:
            scorer = LEVERS[lever.kind](lever, lender, declines)
        except Unfittable as error:
            return unfitted(cohort, lender.funded, declines, str(error))
        if self.later_world:
            cohort, design = self._later
            incumbent, ungraded = (
                cohort.incumbent_at(severity, self.approval_rate),
                Declines(declines.reveal, 0),
            )
        # Funded rows are scored too: the challenger's cutoff is its rank among all applicants.
        pd = scorer(design.rows(), incumbent)
        graded = grade(cohort, incumbent.funded, pd, ungraded, self.streams.rng("ties").random(len(pd)))
        return graded.model_copy(update={"figures": graded.figures | purchases(self.cohort, declines)})


def _loans(cohort: Cohort, design: Design, funded: Flags) -> Training:
    return Training(design.rows(), cohort.bad, cohort.weight).take(np.flatnonzero(funded))
