"""All that a lever may know: applicants, decisions, funded outcomes and the labels it pays for."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cldd_core.learners.design import Design, Rows
from cldd_core.learners.fitting import fit_model
from cldd_core.learners.incumbent import Incumbent
from cldd_core.learners.spec import Calibration, LearnerSpec
from cldd_core.learners.training import Model, Training
from cldd_core.levers.propensity import cross_fitted_propensity
from cldd_core.stats.arrays import Flags, Floats, Index
from cldd_core.stats.streams import Streams

Scorer = Callable[[Rows, Incumbent], Floats]
"""Gives each row's probability of default, and may use what the incumbent makes of that row."""


@dataclass(frozen=True)
class Lender:
    """One round as its lender sees it. The levers of a round share it, and so share its fits."""

    applicants: Design
    incumbent: Incumbent
    loans: Training
    """The funded rows and their outcomes."""
    other_loans: Callable[[], Training]
    """The same for a disjoint cohort, selected by the same incumbent."""
    learner: LearnerSpec
    calibration: Calibration
    streams: Streams
    amount: Floats | None = None
    """What each applicant asks to borrow."""
    weight: Floats | None = None
    """Each applicant's sampling weight, as `loans` have it."""
    borrower: Index | None = None

    @property
    def funded(self) -> Flags:
        return self.incumbent.funded

    def fit(self, training: Training) -> Model:
        return fit_model(self.learner, self.calibration, training, self.streams)

    @cached_property
    def naive_model(self) -> Model:
        return self.fit(self.loans)

    @cached_property
    def naive_pd(self) -> Floats:
        return self.naive_model(self.applicants.rows())

    def sample_of_declines(self, count: int, appeal: Floats | float = 1.0) -> Index:
        """Declines drawn with chances in proportion to their appeal.

        Each applicant keeps one ticket, so other levers, rates and severities draw much the same rows.
        """
        declined = np.flatnonzero(~self.funded)
        ticket = self.streams.rng("purchases").random(len(self.funded))[declined]
        return declined[np.argsort(ticket / appeal)[:count]]

    def loans_and(self, rows: Index, bad: Flags, weight: Floats | None = None) -> Training:
        """The funded rows, and then these. `weight` multiplies their sampling weights."""
        funded = np.flatnonzero(self.funded)
        every = np.concatenate([funded, rows])
        both = Training(
            self.applicants.rows(every),
            np.concatenate([self.loans.bad, bad]),
            None if self.weight is None else self.weight[every],
        )
        return both if weight is None else both.reweighted(np.concatenate([np.ones(len(funded)), weight]))

    @cached_property
    def propensity(self) -> Floats:
        return cross_fitted_propensity(self.applicants, self.funded, self.streams, self.weight)


@dataclass
class Declines:
    """One lever's account of the declines that it uses. The loop grades it on the others."""

    reveal: Callable[[Index], Flags]
    allowance: int
    """How many labels the lever may buy."""
    bought: set[int] = field(default_factory=set)
    used: set[int] = field(default_factory=set)

    @classmethod
    def for_sale(cls, bad: Flags, rate: float, funded: Flags) -> Declines:
        """The outcomes of this share of the declines may be bought."""
        return cls(lambda rows: bad[rows], math.ceil(round(rate * np.count_nonzero(~funded), 6)))

    def buy(self, rows: Index) -> Flags:
        """Fund these declines to learn their outcomes."""
        wanted = self.bought | set(rows.tolist())
        if len(wanted) > self.allowance:
            raise ValueError(f"The lever asked for {len(wanted)} labels, and may buy {self.allowance}.")
        self.bought = wanted
        self.use(rows)
        return self.reveal(rows)

    def use(self, rows: Index) -> None:
        """Declare declines that the lever trains on under labels of its own making."""
        self.used |= set(rows.tolist())

    def bought_among(self, applicants: int) -> Flags:
        return np.isin(np.arange(applicants), list(self.bought))

    def unused(self, funded: Flags) -> Flags:
        unused = ~funded
        unused[np.fromiter(self.used, dtype=np.intp)] = False
        return unused


def ignoring_decision(model: Model) -> Scorer:
    return lambda rows, incumbent: model(rows)
