"""An evaluation's checks, and the figures on calibration and ranking that the gate may judge again."""

from typing import Self

from cldd_core.spec import Spec


class Check(Spec):
    """One criterion."""

    name: str
    value: float | None
    limit: float
    passed: bool
    reason: str
    """The hold that failing it gives."""

    @classmethod
    def at_most(cls, name: str, value: float | None, limit: float, reason: str) -> Self:
        passed = value is not None and value <= limit
        return cls(name=name, value=value, limit=limit, passed=passed, reason=reason)

    @classmethod
    def at_least(cls, name: str, value: float | None, limit: float, reason: str) -> Self:
        passed = value is not None and value >= limit
        return cls(name=name, value=value, limit=limit, passed=passed, reason=reason)


class PdGroup(Spec):
    """Some loans' default rate beside their mean PD."""

    name: str
    loans: int
    mean_pd: float
    rate: float
    low: float
    high: float
    """Limits on the true rate, wide enough for all the groups together."""
    error: float
    """How many times too low or too high the PD is shown to be. 1 where noise could explain the gap."""


class ModelQuality(Spec):
    """What the frame shows of the PDs themselves, whatever the cutoff."""

    groups: list[PdGroup]
    auc_low: float
    auc_high: float
    """One-sided 99% limits. They are 0 and 1 without both good and bad loans."""
