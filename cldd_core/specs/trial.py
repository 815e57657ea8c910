"""What sweeps and standards share: the worlds, the grid, the two rules and the limits on size."""

from collections.abc import Sequence
from typing import Annotated, Self, TypeVar

from pydantic import AfterValidator, Field, field_validator, model_validator

from cldd_core.specs.base import Share, Spec
from cldd_core.specs.world import FlatWorld, ScmWorld, WorldSpec, book_ids_of

MIN_APPLICANTS = 200
MAX_WORK = 200_000_000
"""The most that worlds x replicates x severities x levers x applicants may come to."""

Item = TypeVar("Item")

# Rounded, so that 0.1 + 0.2 from a script is the grid point 0.3.
Severity = Annotated[Share, AfterValidator(lambda severity: abs(round(severity, 6)))]
Replicates = Annotated[int, Field(ge=1, le=1000)]
Seed = Annotated[int, Field(ge=0, lt=2**53)]


def distinct(items: Sequence[Item]) -> Sequence[Item]:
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
    applicants: int = Field(4000, ge=MIN_APPLICANTS, le=1_000_000)
    """The size of each replicate's cohort."""
    limits: RuleLimits = Field(default_factory=RuleLimits)
    min_hold_rate: float = Field(0.8, ge=0.5, lt=1)
    """A severity is certified when the lower bound on the share of replicates that held reaches this."""
    alpha: float = Field(0.05, ge=1e-6, le=0.2)
    """The chance of certifying a severity that does not deserve it."""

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
