"""The loop: draw a cohort once, then at each severity hide the declines' outcomes, train and grade."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cldd_core.frontier.dials import DECLINED, FUNDED, batch_dials, read_dials
from cldd_core.frontier.grading import grade, unfitted
from cldd_core.frontier.preflight import require_runnable
from cldd_core.frontier.records import Grade, Replicate, Round, Unit
from cldd_core.frontier.rules import calibration_rule
from cldd_core.jobs import Inputs
from cldd_core.learners.base import Training, Unfittable, one_thread
from cldd_core.learners.design import Design
from cldd_core.levers import LEVERS
from cldd_core.levers.lender import Declines, Lender
from cldd_core.specs.recipe import LeverSpec, Recipe
from cldd_core.specs.trial import Trial
from cldd_core.stats.arrays import Flags
from cldd_core.stats.streams import Streams
from cldd_core.worlds import columns_of, open_world
from cldd_core.worlds.cohort import Cohort, World


@dataclass(frozen=True)
class Experiment:
    """What the loop runs, whether a sweep or a qualification asked for it."""

    trial: Trial
    recipe: Recipe
    levers: tuple[LeverSpec, ...]
    seed: int
    alpha: float
    stop_at_failure: bool = True

    @property
    def cohorts(self) -> int:
        return max(lever.cohorts for lever in self.levers)

    @property
    def units(self) -> list[Unit]:
        worlds, replicates = range(len(self.trial.worlds)), range(self.trial.replicates)
        return [Unit(world=world, replicate=replicate) for world in worlds for replicate in replicates]

    def split(self, inputs: Inputs) -> list[Unit]:
        for spec in self.trial.worlds:
            size = open_world(spec, inputs.book).sizes(self.trial.applicants, self.cohorts)[0]
            require_runnable(
                self.recipe, columns_of(spec, inputs.book), size, len(self.trial.severities), len(self.levers)
            )
        return self.units

    def run(self, unit: Unit, inputs: Inputs) -> Replicate:
        spec = self.trial.worlds[unit.world]
        # Keyed by kind, so that two settings of one world are compared on the same draws.
        streams = Streams(self.seed, (spec.kind, unit.replicate))
        draw = Draw(open_world(spec, inputs.book), self.trial.applicants, spec.approval_rate, streams)
        rule = calibration_rule(self.trial.limits)
        holding = set(range(len(self.levers)))
        rounds = []
        with one_thread():
            for severity in self.trial.severities:
                lender = draw.lender(severity, self.recipe)
                grades = [draw.try_lever(lever, lender) for lever in self.levers]
                rounds.append(Round(severity=severity, dials=draw.dials(lender), grades=grades))
                # The decision rule includes this one, so by now both frontiers are known.
                holding = {lever for lever in holding if not rule.failures(grades[lever])}
                if self.stop_at_failure and not holding:
                    break
        return Replicate(world=unit.world, replicate=unit.replicate, rounds=rounds)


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

    def lender(self, severity: float, recipe: Recipe) -> Lender:
        def other_loans() -> Training:
            cohort, design = self._other
            return _loans(cohort, design, cohort.funded_at(severity, self.approval_rate))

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
