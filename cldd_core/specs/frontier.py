"""What a standard asks of a recipe in the worlds. The defaults are the built-in standard's."""

import math
from typing import Self

from pydantic import Field, model_validator

from cldd_core.specs.base import Id, Share
from cldd_core.specs.trial import Replicates, Severity, Trial, Worlds
from cldd_core.specs.world import FlatWorld, NonlinearWorld, ScmWorld


class FrontierRequirement(Trial):
    worlds: Worlds = Field(default_factory=lambda: (FlatWorld(), ScmWorld(), NonlinearWorld()))
    required_severity: Severity = 0.2
    """The certified decision frontier must reach this in every world."""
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
