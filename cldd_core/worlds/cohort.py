"""A draw of applicants with the whole truth about them, and what every world offers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from cldd_core.books.book import Book
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.sampling import lowest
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

    def funded_at(self, severity: float, approval_rate: float) -> Flags:
        """Whom the incumbent funds. The noise is the same at every severity, so curves are smooth."""
        noise = self.selection_noise
        count = round(approval_rate * len(noise))
        if self.cutoff_score is None:
            score, barred = severity * self.risk_score + (1 - severity) * noise, self.excluded
        else:
            score, barred = noise, lowest(-self.cutoff_score, round(severity * (len(noise) - count)), -noise)
        if barred is None:
            return lowest(score, count, noise)
        return lowest(np.where(barred, np.inf, score), count, noise) & ~barred


class World(Protocol):
    """Opening a world and asking its sizes and notes fits nothing."""

    def sizes(self, applicants: int, cohorts: int) -> list[int]:
        """The size of each disjoint cohort. Raises `BadInput` if the world cannot supply them."""

    def notes(self, applicants: int, cohorts: int) -> list[str]:
        """What a report must say about results from this world."""

    def draw(self, applicants: int, streams: Streams, number: int = 0) -> Cohort:
        """One of a replicate's disjoint cohorts. It does not depend on which others are drawn."""
