"""Approvals and prices by protected group. Intervals are two-sided, at 95%."""

from cldd_core.spec import Spec


class Interval(Spec):
    value: float
    low: float
    high: float


class Approvals(Spec):
    rate: Interval
    impact_ratio: Interval | None
    """The rate over that of the group with the highest. Null for a group that is too small."""


class Group(Spec):
    name: str
    applicants: int
    champion: Approvals
    challenger: Approvals
    swapped_in: float
    swapped_out: float
    """As shares of the group's applicants."""
    mean_pd: float | None
    bad_rate: Interval | None
    """Both of its loans with a known outcome."""


class Proxy(Spec):
    column: str
    strength: float
    """Cramér's V with the attribute, less what chance would give."""


class Attribute(Spec):
    name: str
    groups: list[Group]
    proxies: list[Proxy]
