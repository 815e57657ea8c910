"""A draw of applicants with the whole truth about them, and what every world offers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from cldd_core.books.book import Book
from cldd_core.learners.incumbent import Incumbent
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.sampling import lowest_share
from cldd_core.stats.streams import Streams

BookSource = Callable[[str], Book]


@dataclass(frozen=True)
class Cohort:
    """Only `features` may reach a model."""

    features: pd.DataFrame
    bad: Flags
    true_risk: Floats
    """The planted probability of default. On a book, the outcome itself."""
    risk_score: Floats
    """The standardised risk logit, its unobserved part included."""
    selection_noise: Floats
    amount: Floats
    profit: Floats
    """What each loan would earn or lose if it were funded, in the units of `amount`."""
    cutoff_score: Floats | None = None
    """The observed score, if the incumbent has a cutoff on one."""
    excluded: Flags | None = None
    """The segment, if the incumbent declines one outright."""
    weight: Floats | None = None
    unobserved: Floats | float = 0.0
    """The part of `risk_score` that no column shows."""

    def funded_at(self, severity: float, approval_rate: float) -> Flags:
        return self.incumbent_at(severity, approval_rate).funded

    def incumbent_at(self, severity: float, approval_rate: float) -> Incumbent:
        """The noise is the same at every severity, so curves are smooth."""
        noise = self.selection_noise
        if self.cutoff_score is None:
            score, barred = severity * self.risk_score + (1 - severity) * noise, self.excluded
            logged = score / np.hypot(severity, 1 - severity)
        else:
            declined = len(noise) - round(approval_rate * len(noise))
            share = round(severity * declined) / len(noise)
            score, barred = noise, lowest_share(-self.cutoff_score, share, -noise, self.weight)
            logged = self.cutoff_score / (self.cutoff_score.std() or 1)
        if barred is None:
            return Incumbent(lowest_share(score, approval_rate, noise, self.weight), logged)
        allowed = np.where(barred, np.inf, score)
        return Incumbent(lowest_share(allowed, approval_rate, noise, self.weight) & ~barred, logged)


class World(Protocol):
    """Opening a world and asking its sizes and notes fits nothing."""

    def sizes(self, applicants: int, cohorts: int) -> list[int]:
        """The size of each disjoint cohort. Raises `BadInput` if the world cannot supply them."""

    def notes(self, applicants: int, cohorts: int) -> list[str]:
        """What a report must say about results from this world."""

    def draw(self, applicants: int, streams: Streams, number: int = 0) -> Cohort:
        """One of a replicate's disjoint cohorts. It does not depend on which others are drawn."""
