"""What evidence a release needs, written by a validator before any result."""

from typing import Self

from pydantic import model_validator

from cldd_core.frontier.spec import FrontierRequirement
from cldd_core.spec import Id, Name, Spec, omitted_at


class HoldoutRequirement(Spec):
    series: Name
    """The checkpoint must pass on the frame of this series that counts."""
    allow_funded_only: bool = False
    """Accept a frame of booked loans, which hides every swap-in."""
    require_paired: bool = False
    """Hold a challenger that was not compared with the live policy on the same rows."""
    calibration_tolerance: float | None = omitted_at(None, ge=1, le=1e6)
    """How many times too low or too high the PDs may be shown to be. By default 1.5."""
    min_auc: float | None = omitted_at(None, ge=0, lt=1)
    """Hold a model whose AUC is shown to be under this. By default 0.6, or 0.55 if it beats chance."""

    @property
    def sets_limits(self) -> bool:
        return (self.calibration_tolerance, self.min_auc) != (None, None)


class Standard(Spec):
    name: Name
    frontier: FrontierRequirement | None = None
    holdout: HoldoutRequirement | None = None
    allow_recipe_only: bool = False
    """Let a policy with a checkpoint pass on its recipe, with no evidence about the trained model."""
    sign_offs: int = omitted_at(0, ge=0, le=20)
    """How many validators must approve."""
    min_impact_ratio: float | None = omitted_at(None, gt=0, le=1)
    """The least that a protected group's approval rate may be, over the highest group's."""

    @property
    def slot(self) -> str:
        """What a promotion fills. Standards on one series replace each other's policies."""
        # Marked, so that a standard named like a series cannot replace a tested checkpoint untested.
        return self.holdout.series if self.holdout else f"{self.name} (recipe only)"

    @model_validator(mode="after")
    def _asks_for_evidence(self) -> Self:
        if self.frontier is None and self.holdout is None:
            raise ValueError("A standard needs frontier, holdout or both")
        if self.min_impact_ratio and not (self.frontier and self.frontier.realistic_selection):
            raise ValueError("min_impact_ratio needs a frontier with realistic_selection")
        if self.allow_recipe_only and self.holdout is not None:
            raise ValueError("allow_recipe_only is for a standard with no holdout")
        return self


class StoredStandard(Standard):
    id: Id
    hold_rate_needed: float | None
    """The true share of draws on which a recipe must hold in order to pass nine times in ten."""


BUILT_IN = Standard(name="frontier", frontier=FrontierRequirement())
