"""The loop: draw a cohort once, then at each severity hide the declines' outcomes, train and grade."""

from dataclasses import dataclass

from cldd_core.frontier.draw import Draw
from cldd_core.frontier.preflight import require_runnable
from cldd_core.frontier.records import Replicate, Round, Unit
from cldd_core.frontier.rules import calibration_rule
from cldd_core.frontier.spec import Trial
from cldd_core.jobs import Inputs
from cldd_core.learners.training import one_thread
from cldd_core.levers.spec import LeverSpec
from cldd_core.policies.recipe import Recipe
from cldd_core.stats.streams import Streams
from cldd_core.worlds.catalog import columns_of, open_world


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
