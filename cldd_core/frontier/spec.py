"""What sweeps and qualifications are asked to run: worlds, severities, rules and limits on size."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Self

from pydantic import AfterValidator, Field, PlainSerializer, field_validator, model_validator

from cldd_core.levers.spec import LeverSpec
from cldd_core.policies.recipe import Recipe
from cldd_core.spec import Id, Name, Share, Spec, omitted_at
from cldd_core.worlds.spec import (
    MIN_APPLICANTS,
    Blend,
    BookWorld,
    FlatWorld,
    NonlinearWorld,
    ScmWorld,
    WorldSpec,
    book_ids_of,
)

APPLICANTS = 4000
DEFAULT_SEED = 42
MILD_SEVERITY = 0.2
MAX_WORK = 200_000_000
"""The most that worlds x replicates x severities x levers x applicants may come to."""


# Rounded, so that 0.1 + 0.2 from a script is the grid point 0.3.
Severity = Annotated[Share, AfterValidator(lambda severity: abs(round(severity, 6)))]
Replicates = Annotated[int, Field(ge=1, le=1000)]
Seed = Annotated[int, Field(ge=0, lt=2**53)]


def distinct[Item](items: Sequence[Item]) -> Sequence[Item]:
    for position, item in enumerate(items):
        if item in items[:position]:
            raise ValueError(f"Entries {items.index(item) + 1} and {position + 1} are the same")
    return items


Worlds = Annotated[tuple[WorldSpec, ...], Field(min_length=1, max_length=8), AfterValidator(distinct)]


class RuleLimits(Spec):
    """The calibration rule checks `max_ece`. The decision rule checks them all."""

    max_ece: float = Field(0.10, gt=0, le=1)
    """Expected calibration error on declines, in ten bins of equal width."""
    min_observed_ratio: float = Field(2 / 3, ge=0, le=1)
    """Observed over predicted defaults among declines."""
    max_observed_ratio: float = Field(1.5, ge=1, le=100)
    min_auc: Share = 0.55
    """AUC on declines."""
    max_swap_in_ratio: float = Field(2.0, gt=0, le=100)
    """The swap-ins' true risk over their mean PD."""


class Trial(Spec):
    worlds: Worlds = Field(default_factory=lambda: (FlatWorld(), ScmWorld()))
    severities: tuple[Severity, ...] = Field((0.0, 0.2, 0.4, 0.6, 0.8, 1.0), min_length=1, max_length=21)
    """How closely the incumbent's decisions follow true risk: 0 is a coin flip and 1 is perfect."""
    replicates: Replicates = 25
    applicants: int = Field(APPLICANTS, ge=MIN_APPLICANTS, le=1_000_000)
    """The size of each replicate's cohort. At its default, a book with few defaults gets larger ones."""
    limits: RuleLimits = Field(default_factory=RuleLimits)
    min_hold_rate: float = Field(0.8, ge=0.5, lt=1)
    """A severity is certified when the lower bound on the share of replicates that held reaches this."""
    alpha: float = Field(0.05, ge=1e-6, le=0.2)
    """The chance of certifying a severity that does not deserve it."""
    realistic_selection: bool = omitted_at(False)
    """Also judge the swap-ins' prices at the book's own selection, or at simulated lenders'."""
    approval_rate: float | None = omitted_at(None, ge=0.05, le=1)
    """What the challenger will approve there. By default ten points more than the lender."""

    @property
    def book_ids(self) -> tuple[str, ...]:
        return book_ids_of(self.worlds)

    @property
    def lever_count(self) -> int:
        return 1

    @field_validator("severities")
    @classmethod
    def _in_order(cls, severities: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(set(severities)))

    @model_validator(mode="after")
    def _within_work_limit(self) -> Self:
        work = len(self.worlds) * self.replicates * len(self.severities) * self.lever_count * self.applicants
        if work > MAX_WORK:
            raise ValueError(
                f"worlds x replicates x severities x levers x applicants is {work:,}, "
                f"and the limit is {MAX_WORK:,}"
            )
        return self


class Sweep(Trial):
    recipe: Recipe = Field(default_factory=Recipe)
    compare: Annotated[tuple[LeverSpec, ...], Field(max_length=12), AfterValidator(distinct)] = ()
    """More levers, graded beside the recipe's own on the same draws."""
    stop_at_failure: bool = True
    """End a replicate at the first severity by which every lever has failed the calibration rule."""
    seed: Seed = DEFAULT_SEED

    @property
    def levers(self) -> tuple[LeverSpec, ...]:
        """The recipe's lever, then the others."""
        return (self.recipe.lever, *(lever for lever in self.compare if lever != self.recipe.lever))

    @property
    def lever_count(self) -> int:
        return len(self.levers)


class FrontierRequirement(Trial):
    worlds: Worlds = Field(default_factory=lambda: (FlatWorld(), ScmWorld(), NonlinearWorld()))
    required_severity: Severity = MILD_SEVERITY
    """The certified decision frontier must reach this in every world."""
    realistic_selection: bool = omitted_at(True)
    """The recipe must price its swap-ins at a selection like a lender's.

    If false, only the frontier counts.
    """
    replicates: Replicates = 50
    max_explore_rate: Share = 0.0
    """The largest share of declines whose labels a recipe may buy."""
    attempts: int = Field(5, ge=1, le=100)
    """How many recipes a team may try in any window. They share `alpha` equally."""
    attempt_window_days: int = Field(30, ge=1, le=3660)
    applicants_book: Id | None = None
    """Real applicants and decisions, whose selection must lie inside the recipe's envelope."""

    @property
    def book_ids(self) -> tuple[str, ...]:
        named = [self.applicants_book] if self.applicants_book else []
        return tuple(dict.fromkeys([*super().book_ids, *named]))

    @property
    def attempt_alpha(self) -> float:
        return self.alpha / self.attempts

    def frontier_decides(self, world: WorldSpec) -> bool:
        """On a book, the realistic check is harsher than the default frontier and uses all the loans.

        It then stands in for that frontier, which would hold a recipe for rightly pricing declines higher.
        """
        mild = (
            self.required_severity <= MILD_SEVERITY
            and self.limits == RuleLimits()
            and self.min_hold_rate <= 0.8
        )
        plain_book = isinstance(world, BookWorld) and isinstance(world.incumbent, Blend)
        return not (self.realistic_selection and mild and plain_book)

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.required_severity not in self.severities:
            grid = ", ".join(f"{severity:g}" for severity in self.severities)
            raise ValueError(f"required_severity {self.required_severity:g} is not among severities ({grid})")
        # When all n replicates hold, the exact lower bound is alpha ** (1 / n).
        fewest = math.ceil(math.log(self.attempt_alpha) / math.log(self.min_hold_rate))
        if self.replicates < fewest:
            raise ValueError(
                f"No recipe could pass with {self.replicates} replicates: showing a hold rate of "
                f"{self.min_hold_rate:g} at alpha {self.attempt_alpha:g} an attempt takes at least {fewest}"
            )
        return self


class Attempt(Spec):
    report_id: Id
    submitted_at: datetime


class QualificationRequest(Spec):
    policy_id: Id
    standard: Name
    recipe: Recipe
    requirement: FrontierRequirement


class QualificationPlan(QualificationRequest):
    seed: Annotated[int, Field(ge=0, lt=2**128), PlainSerializer(str, when_used="json")]
    """Drawn by the service. It is a decimal string in JSON, whose readers would round so long a number."""
    earlier_attempts: list[Attempt] = Field(default_factory=list)
    realistic: bool = False
    """As the standard says. A job that was queued before standards could ask for it finishes without."""


class QualifyRequest(Spec):
    policy_id: Id
    standard: Name
