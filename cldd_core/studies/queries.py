"""The what-if questions that a counterfactual study asks."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from cldd_core.stats.arrays import Flags, Floats, Index
from cldd_core.studies.spec import QueryDesign
from cldd_core.worlds.interventions import SETTABLE, descendants
from cldd_core.worlds.planted import Applicants

# The ranges of closed-loop-default-detection 0.3.0. Its values lie from 20% to 85% of the way along them.
PUBLISHED_RANGES = {
    "annual_revenue": (156_537, 43_500_000),
    "feed_revenue": (14_996, 2_080_000),
    "payroll_regularity": (0, 1),
}
STRONG = [name for name in SETTABLE if len(descendants(name)) >= 2]

DOSES = {"utilisation": +1, "payroll_regularity": -1}
"""The columns of the dose-response check, and the way that risk goes as each rises."""
PERCENTILES = (10, 30, 50, 70, 90)
CHECKED = 30
"""How many applicants each check asks about."""


@dataclass(frozen=True)
class Queries:
    """What would this applicant's PD be if this column had this value?"""

    applicant: Index
    column: list[str]
    value: Floats

    def __len__(self) -> int:
        return len(self.column)

    def __add__(self, other: Queries) -> Queries:
        applicant, value = np.r_[self.applicant, other.applicant], np.r_[self.value, other.value]
        return Queries(applicant, self.column + other.column, value)

    @property
    def strong(self) -> Flags:
        return np.isin(self.column, STRONG)


def graded_queries(design: QueryDesign, count: int, rng: np.random.Generator) -> Queries:
    """One for each of `count` applicants, with the design's columns in turn."""
    names = list(PUBLISHED_RANGES if design == "published" else SETTABLE)
    value = np.empty(count)
    for position, name in enumerate(names):
        rows = value[position :: len(names)]
        if design == "published":
            low, high = PUBLISHED_RANGES[name]
            rows[:] = low + rng.uniform(0.2, 0.85, len(rows)) * (high - low)
        else:
            rows[:] = SETTABLE[name].marginal(ndtri(rng.uniform(0.05, 0.95, len(rows))))
    return Queries(np.arange(count), [names[row % len(names)] for row in range(count)], value)


def no_op_queries(applicants: Applicants) -> Queries:
    """Set a column that the lender sees to the value that it already has."""
    names = list(SETTABLE)
    asked = [(row, names[row % len(names)]) for row in range(CHECKED)]
    seen = [(row, name) for row, name in asked if not np.isnan(applicants.columns[name][row])]
    values = [applicants.columns[name][row] for row, name in seen]
    return Queries(np.array([row for row, _ in seen]), [name for _, name in seen], np.array(values))


def doses() -> list[tuple[str, int, float]]:
    return [
        (name, percentile, float(SETTABLE[name].marginal(ndtri(np.array([percentile / 100])))[0]))
        for name in DOSES
        for percentile in PERCENTILES
    ]


def dose_queries() -> Queries:
    """Each of `doses` for the same applicants."""
    names, _, values = zip(*doses(), strict=True)
    column = [name for name in names for _ in range(CHECKED)]
    return Queries(np.tile(np.arange(CHECKED), len(names)), column, np.repeat(values, CHECKED))
