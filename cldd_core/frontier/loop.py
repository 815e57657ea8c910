"""The loop: draw a cohort once, then at each severity hide the declines' outcomes, train and grade."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from cldd_core.frontier.draw import Draw
from cldd_core.frontier.preflight import require_runnable
from cldd_core.frontier.records import Replicate, Round, Unit
from cldd_core.frontier.rules import calibration_rule
from cldd_core.frontier.spec import APPLICANTS, DEFAULT_SEED, Trial
from cldd_core.jobs import Inputs
from cldd_core.learners.training import one_thread
from cldd_core.levers.spec import LeverSpec
from cldd_core.policies.recipe import Recipe
from cldd_core.stats.streams import Streams
from cldd_core.swap_ins.check import Selection
from cldd_core.swap_ins.selections import lenders_of, rows_needed
from cldd_core.worlds.catalog import applicants_for, columns_of, open_periods
from cldd_core.worlds.spec import BookWorld, WorldSpec

DEFAULTS_WANTED = 680
"""As many as a planted world's default cohort has."""
LARGEST_COHORT = 40_000


@dataclass(frozen=True)
class Experiment:
    """What the loop runs, whether a sweep or a qualification asked for it."""

    trial: Trial
    recipe: Recipe
    levers: tuple[LeverSpec, ...]
    seed: int
    alpha: float
    stop_at_failure: bool = True
    realistic: bool = False
    only_reported: Collection[WorldSpec] = ()
    """Worlds whose frontier decides nothing, and so is not worth larger cohorts."""

    @property
    def cohorts(self) -> int:
        return max(lever.cohorts for lever in self.levers)

    def applicants(self, spec: WorldSpec, inputs: Inputs) -> int:
        """Noise in a cohort comes from its count of defaults, so that sizes it."""
        asked = self.trial.applicants
        if asked != APPLICANTS or not isinstance(spec, BookWorld) or spec in self.only_reported:
            return asked
        available = open_periods(spec, inputs.book)[0].sizes(2 * LARGEST_COHORT, 1)[0] // self.cohorts
        return max(asked, min(applicants_for(DEFAULTS_WANTED, spec, inputs.book), available, LARGEST_COHORT))

    def units(self, inputs: Inputs) -> list[Unit]:
        """The checks at lenders come first, since they take longest. Then each replicate, in every world."""
        worlds, replicates = list(enumerate(self.trial.worlds)), range(self.trial.replicates)
        at_lenders = [
            Unit(world=position, replicate=0, lender=lender)
            for position, spec in worlds
            for lender in (lenders_of(spec, self.levers, inputs.book) if self.realistic else [])
        ]
        return [
            *at_lenders,
            *(Unit(world=place, replicate=each) for each in replicates for place, _ in worlds),
        ]

    def split(self, inputs: Inputs) -> list[Unit]:
        for spec in self.trial.worlds:
            columns, (world, later) = columns_of(spec, inputs.book), open_periods(spec, inputs.book)
            size = world.sizes(self.applicants(spec, inputs), self.cohorts)[0]
            if later:
                later.sizes(size, 1)
            require_runnable(self.recipe, columns, size, len(self.trial.severities), self.levers)
            if self.realistic:
                rows = rows_needed(spec, lenders_of(spec, self.levers, inputs.book)[0], inputs.book)
                require_runnable(self.recipe, columns, rows, 2, self.levers)
        return self.units(inputs)

    def run(self, unit: Unit, inputs: Inputs) -> Replicate:
        with one_thread():
            return (
                self._at_lender(unit, unit.lender, inputs) if unit.lender else self._replicate(unit, inputs)
            )

    def _replicate(self, unit: Unit, inputs: Inputs) -> Replicate:
        spec = self.trial.worlds[unit.world]
        # Keyed by kind, so that two settings of one world are compared on the same draws.
        streams = Streams(self.seed, (spec.kind, unit.replicate))
        world, later = open_periods(spec, inputs.book)
        draw = Draw(world, self.applicants(spec, inputs), spec.approval_rate, streams, later_world=later)
        rule = calibration_rule(self.trial.limits)
        holding = set(range(len(self.levers)))
        rounds = []
        for severity in self.trial.severities:
            lender = draw.lender(severity, self.recipe)
            grades = [draw.try_lever(lever, lender, severity) for lever in self.levers]
            rounds.append(Round(severity=severity, dials=draw.dials(lender), grades=grades))
            # The decision rule includes this one, so by now both frontiers are known.
            holding = {lever for lever in holding if not rule.failures(grades[lever])}
            if self.stop_at_failure and not holding:
                break
        return Replicate(world=unit.world, replicate=unit.replicate, rounds=rounds)

    def _at_lender(self, unit: Unit, lender: str, inputs: Inputs) -> Replicate:
        spec = self.trial.worlds[unit.world]
        selection = Selection(unit.world, spec, lender, self.trial.approval_rate, inputs.book, self.seed)
        found = [selection.judge(self.recipe.model_copy(update={"lever": lever})) for lever in self.levers]
        if found[0].result != "pass" and found[0].swap_ins:
            # On a sweep's seed, so that it tells nothing about the draws of a later attempt.
            lever = replace(selection, seed=DEFAULT_SEED).lever_that_holds(self.recipe)
            found[0] = found[0].model_copy(
                update={"would_hold": None if lever == self.recipe.lever else lever}
            )
        return Replicate(**dict(unit), rounds=[], at_lender=found)
