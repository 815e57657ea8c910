"""What sweeps and qualifications both report, from the results of all their units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from cldd_core.books.periods import periods_note
from cldd_core.frontier.certify import certify, compare, replicate_frontier
from cldd_core.frontier.curves import dial_point, difference_point, lever_point
from cldd_core.frontier.envelope import envelope_of
from cldd_core.frontier.envelope_spec import Envelope
from cldd_core.frontier.loop import Experiment
from cldd_core.frontier.records import DIALS, FIGURES, Replicate
from cldd_core.frontier.report import Comparison, Frontier, LeverResult, WorldResult
from cldd_core.frontier.rules import Rule, calibration_rule, decision_rule
from cldd_core.jobs import Cell, Inputs
from cldd_core.policies.suitability import learner_notes
from cldd_core.stats.bounds import lower_bound
from cldd_core.swap_ins.report import OWN, AtLender
from cldd_core.worlds.catalog import columns_of, open_periods
from cldd_core.worlds.spec import BookWorld

CAVEATS = (
    "These results are about a recipe, refitted in each round. They say nothing about a trained model.",
    "The calibration rule alone is not safe to rely on: a constant PD can hold it. Use the decision rule.",
    "Curves cover only the severities that every replicate ran, since the survivors would flatter them.",
    "Dials cannot see selection on risk that the features do not show.",
    "emp_world, label_cost and the swaps' profits rest on a timing of defaults that is assumed, not fitted.",
)
UNCHECKED = (
    "The lender's real selection is unchecked. Severity 0.2 is far milder than most real credit policies."
)
SIMULATED = (
    "Simulated lenders stand in for real decisions. A book with its declines shows the real selection."
)
FORECAST = (
    "The bad rate of the book's own swap-ins is a forecast. "
    "Its range is an assumption that was checked on known "
    "truth, not a confidence interval."
)
NEEDS_SCORE = (
    "The incumbent-score lever needs the incumbent's score and decision on each applicant that it scores."
)
UNEQUAL_ROWS = (
    "Levers share each draw, but each is graded on the declines it did not train on, so their counts differ."
)
NEEDS_DECISION = "The anchor lever needs the incumbent's decision on each applicant that it scores."


@dataclass(frozen=True)
class Summary:
    experiment: Experiment
    results: Sequence[Replicate]
    inputs: Inputs
    certified_envelope: bool = False
    """Keep the envelope within the certified frontier, as evidence for a gate must be."""
    curves_from: int | None = None
    """How many of each world's first replicates the curves show, if not all."""

    def __post_init__(self) -> None:
        # A replicate that was missing or counted twice would void every bound.
        expected = [(unit.world, unit.replicate, unit.lender) for unit in self.experiment.units(self.inputs)]
        if [(result.world, result.replicate, result.lender) for result in self.results] != expected:
            raise ValueError("The results are not those of the plan's units, in order.")

    @property
    def replicates(self) -> list[Replicate]:
        return sorted((each for each in self.results if not each.lender), key=lambda each: each.world)

    @property
    def at_lenders(self) -> list[AtLender]:
        return [found for result in self.results for found in result.at_lender]

    @property
    def selection_notes(self) -> list[str]:
        own = {found.lender == OWN for found in self.at_lenders}
        return [FORECAST if each else SIMULATED for each in sorted(own)] or [UNCHECKED]

    @property
    def seeds(self) -> dict[str, str]:
        return {
            "root": str(self.experiment.seed),
            "streams": "SeedSequence keyed by world, replicate and purpose",
        }

    @cached_property
    def worlds(self) -> list[WorldResult]:
        return [self._world(position) for position in range(len(self.experiment.trial.worlds))]

    @cached_property
    def envelope(self) -> Envelope:
        return self._envelope(self.replicates, [world.levers[0] for world in self.worlds])

    @property
    def notes(self) -> list[str]:
        experiment, trial = self.experiment, self.experiment.trial
        notes = list(CAVEATS)
        if any(lever.kind == "anchor" for lever in experiment.levers):
            notes.append(NEEDS_DECISION)
        if any(lever.kind == "incumbent-score" and lever.needs_score for lever in experiment.levers):
            notes.append(NEEDS_SCORE)
        for spec in trial.worlds:
            world = open_periods(spec, self.inputs.book)[0]
            notes += world.notes(experiment.applicants(spec, self.inputs), experiment.cohorts)
            notes += learner_notes(experiment.recipe, columns_of(spec, self.inputs.book))
            if isinstance(spec, BookWorld) and (dated := periods_note(self.inputs.book(spec.book_id))):
                notes.append(f"Book {spec.book_id}: {dated}")
        if len(experiment.levers) > 1:
            notes.append(UNEQUAL_ROWS)
        if lower_bound(trial.replicates, trial.replicates, experiment.alpha) < trial.min_hold_rate:
            notes.append(f"No severity can be certified with so few replicates ({trial.replicates}).")
        grades = [grade for result in self.results for played in result.rounds for grade in played.grades]
        if still := sum(grade.figures.get("swap_in_n") == 0 for grade in grades):
            notes.append(
                f"Nothing moves in {still} of {len(grades)} rows: with no swap-ins, that check holds."
            )
        if failed := sum(grade.unfitted is not None for grade in grades):
            notes.append(
                f"No model could be graded in {failed} of {len(grades)} rows. They count as failures."
            )
        return list(dict.fromkeys(notes))

    @property
    def rows(self) -> list[dict[str, Cell]]:
        trial = self.experiment.trial
        calibration, decision = calibration_rule(trial.limits), decision_rule(trial.limits)
        return [
            {
                "world": trial.worlds[result.world].kind,
                "replicate": result.replicate,
                "severity": played.severity,
                "lever": lever.lever,
                **{name: grade.figures.get(name) for name in FIGURES},
                "holds_calibration": not calibration.failures(grade),
                "holds_decision": not (failures := decision.failures(grade)),
                "failed_checks": " ".join(failure.check for failure in failures),
                "undefined": " ".join(sorted(set(grade.undefined.values()))),
                **{name: played.dials[name] for name in DIALS},
                "world_label": self.worlds[result.world].label,
                "lever_label": lever.label,
            }
            for result in self.replicates
            for played in result.rounds
            for lever, grade in zip(self.worlds[result.world].levers, played.grades, strict=True)
        ]

    def _world(self, position: int) -> WorldResult:
        experiment, trial = self.experiment, self.experiment.trial
        spec = trial.worlds[position]
        replicates = [result for result in self.replicates if result.world == position]
        # zip stops at the shortest replicate.
        common = list(zip(*(replicate.rounds for replicate in replicates[: self.curves_from]), strict=False))

        def frontier(lever: int, rule: Rule) -> Frontier:
            each = [replicate_frontier(replicate, lever, rule, trial.severities) for replicate in replicates]
            return certify(each, trial, experiment.alpha)

        kinds = [lever.kind for lever in experiment.levers]
        levers: list[LeverResult] = []
        for lever, kind in enumerate(kinds):
            calibration, decision = (
                frontier(lever, rule(trial.limits)) for rule in (calibration_rule, decision_rule)
            )
            paired = None
            if levers:
                paired = Comparison(
                    against=levers[0].label,
                    calibration=compare(calibration, levers[0].calibration),
                    decision=compare(decision, levers[0].decision),
                    differences=[difference_point(rounds, lever) for rounds in common],
                )
            levers.append(
                LeverResult(
                    lever=kind,
                    label=_label(kinds, lever),
                    calibration=calibration,
                    decision=decision,
                    curve=[lever_point(rounds, lever) for rounds in common],
                    paired=paired,
                )
            )
        drawn_from = open_periods(spec, self.inputs.book)[0]
        return WorldResult(
            world=spec.kind,
            label=_label([world.kind for world in trial.worlds], position),
            applicants=drawn_from.sizes(experiment.applicants(spec, self.inputs), experiment.cohorts)[0],
            levers=levers,
            dials=[dial_point(rounds) for rounds in common],
            envelope=self._envelope(replicates, levers[:1]),
        )

    def _envelope(self, replicates: Sequence[Replicate], own: Sequence[LeverResult]) -> Envelope:
        ceiling = min(lever.decision.certified or 0.0 for lever in own) if self.certified_envelope else 1.0
        return envelope_of(replicates, self.experiment.trial, ceiling)


def _label(kinds: Sequence[str], position: int) -> str:
    kind = kinds[position]
    return kind if kinds.count(kind) == 1 else f"{kind}-{kinds[: position + 1].count(kind)}"
