"""The two rules that a round is held to. A figure that is undefined fails its check."""

import math
from dataclasses import dataclass

from cldd_core.frontier.records import Grade
from cldd_core.frontier.report import Check, Failure
from cldd_core.frontier.spec import RuleLimits


@dataclass(frozen=True)
class Criterion:
    check: Check
    figure: str
    wording: str
    low: float = -math.inf
    high: float = math.inf
    waived_without: str | None = None
    """A count. When it is 0 there is nothing to check."""

    def failure(self, grade: Grade) -> Failure | None:
        if self.waived_without and grade.figures.get(self.waived_without) == 0:
            return None
        value = grade.figures.get(self.figure)
        if value is None:
            reason = f"{self.wording} is undefined. {grade.undefined.get(self.figure, '')}".rstrip()
        elif self.low <= value <= self.high:
            return None
        else:
            side = f"below {self.low:.3g}" if value < self.low else f"above {self.high:.3g}"
            reason = f"{self.wording} is {value:.4g}, {side}."
        return Failure(check=self.check, reason=reason)

    def share_of_step(self, held: Grade, failed: Grade) -> float | None:
        """How far from one round to the next a straight line meets the limit."""
        before, after = held.figures.get(self.figure), failed.figures.get(self.figure)
        if before is None or after is None:
            return None
        return ((self.low if after < self.low else self.high) - before) / (after - before)


@dataclass(frozen=True)
class Rule:
    criteria: tuple[Criterion, ...]

    def failures(self, grade: Grade) -> list[Failure]:
        if grade.unfitted:
            return [Failure(check="fit", reason=grade.unfitted)]
        return [failure for criterion in self.criteria if (failure := criterion.failure(grade))]

    def share_of_step(self, held: Grade, failed: Grade) -> float | None:
        """Where the earliest of the failing checks crosses. None if any of them cannot be placed."""
        shares = [check.share_of_step(held, failed) for check in self.criteria if check.failure(failed)]
        placed = [share for share in shares if share is not None]
        return min(placed) if placed and len(placed) == len(shares) else None


def calibration_rule(limits: RuleLimits) -> Rule:
    return Rule((Criterion("ece", "declined_ece", "ECE on declines", high=limits.max_ece),))


def decision_rule(limits: RuleLimits) -> Rule:
    observed = Criterion(
        "observed-ratio",
        "observed_ratio",
        "Observed over predicted defaults among declines",
        low=limits.min_observed_ratio,
        high=limits.max_observed_ratio,
    )
    ranking = Criterion("auc", "declined_auc", "AUC on declines", low=limits.min_auc)
    swap_ins = Criterion(
        "swap-in-risk",
        "swap_in_ratio",
        "The swap-ins' true risk over their mean PD",
        high=limits.max_swap_in_ratio,
        waived_without="swap_in_n",
    )
    return Rule((*calibration_rule(limits).criteria, observed, ranking, swap_ins))
