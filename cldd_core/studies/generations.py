"""One replicate of the feedback study: every arm lends to the same applicants, a generation at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from cldd_core.frontier.dials import batch_dials
from cldd_core.frontier.draw import Draw
from cldd_core.frontier.envelope import alarms
from cldd_core.learners.design import Design
from cldd_core.learners.incumbent import Incumbent
from cldd_core.learners.training import Unfittable
from cldd_core.levers.lender import Scorer
from cldd_core.levers.propensity import FOLDS
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.metrics import reliability
from cldd_core.stats.sampling import lowest
from cldd_core.studies.replicated import Run, train
from cldd_core.studies.spec import Arm, Feedback
from cldd_core.studies.table import Row
from cldd_core.worlds.cohort import Cohort

FIGURES = (
    "book_profit",
    "declined_ece",
    "policy_profit",
    "explored_profit",
    "bought_profit",
    "explored_n",
    "funded_default_rate",
)


@dataclass(frozen=True)
class LaterDraw(Draw):
    """A later cohort of the replicate, encoded like the first so that any generation's model applies."""

    first: Draw
    number: int

    @cached_property
    def cohort(self) -> Cohort:
        return self.world.draw(self.applicants, self.first.streams, self.number)

    @cached_property
    def design(self) -> Design:
        return Design(self.cohort.features, like=self.first.design)


@dataclass(frozen=True)
class Fit:
    scorer: Scorer
    bought: Flags
    unused: Flags
    """The declines that the lever did not train on."""


@dataclass(frozen=True)
class Generation:
    study: Feedback
    severity: float
    draw: Draw

    @cached_property
    def decisions(self) -> Incumbent:
        return self.draw.cohort.incumbent_at(self.severity, self.draw.approval_rate)

    @property
    def incumbent(self) -> Flags:
        return self.decisions.funded

    def score(self, scorer: Scorer) -> Floats:
        return scorer(self.draw.design.rows(), self.decisions)

    def approved_by(self, pd: Floats) -> Flags:
        return lowest(pd, int(self.incumbent.sum()), self.draw.streams.rng("ties").random(len(pd)))

    def explored(self, approved: Flags, rate: float) -> Flags:
        return ~approved & (self.draw.streams.rng("exploration").random(len(approved)) < rate)

    def fit(self, funded: Flags) -> Fit:
        """Train the recipe on these loans. Raises `Unfittable`."""
        draw, recipe = self.draw, self.study.recipe
        scorer, declines = train(draw, recipe.lever, draw.lender(self.severity, recipe, funded))
        return Fit(scorer, declines.bought_among(len(funded)), declines.unused(funded))

    def ece(self, scorer: Scorer, declines: Flags) -> float | None:
        if not declines.any():
            return None
        pd = scorer(self.draw.design.rows(np.flatnonzero(declines)), self.decisions.take(declines))
        return reliability(pd, self.draw.cohort.bad[declines]).ece

    def dial_alarm(self, funded: Flags) -> bool | None:
        if self.study.envelope is None:
            return None
        if min(funded.sum(), (~funded).sum()) < 2 * FOLDS:
            return True  # too few rows to read the dials, so raise the alarm
        return bool(
            alarms(self.study.envelope, batch_dials(self.draw.cohort.features, funded, self.draw.streams))
        )

    def book(self, approved: Flags, explored: Flags, ece: float | None, bought: Flags | None = None) -> Row:
        """Tally a generation's loans. Profits share one denominator in all arms, so the parts add up."""
        cohort = self.draw.cohort
        policy, from_explored, from_bought = (
            0.0 if loans is None else float(cohort.profit[loans].sum() / cohort.amount.sum())
            for loans in (approved, explored, bought)
        )
        return {
            "book_profit": policy + from_explored + from_bought,
            "declined_ece": ece,
            "policy_profit": policy,
            "explored_profit": from_explored,
            "bought_profit": from_bought,
            "explored_n": int(explored.sum()),
            "funded_default_rate": float(cohort.bad[approved | explored].mean()),
            "alarm": ece is None or ece > self.study.max_ece,
            "dial_alarm": self.dial_alarm(approved | explored),
            "undefined": "No decline is left to grade." if ece is None else "",
        }


def lend(study: Feedback, run: Run, first: Draw) -> list[Row]:
    books = _books(study, run.severity, first)
    return [
        {**dict(run), "arm": arm, "exploration_rate": rate, "generation": generation, **book}
        for arm, rate, generation, book in books
    ]


def _books(study: Feedback, severity: float, first: Draw) -> Iterator[tuple[Arm, float, int, Row]]:
    arms = [(arm, rate) for arm in study.arms for rate in study.exploration_rates]
    now = Generation(study, severity, first)
    try:
        frozen = now.fit(now.incumbent)
    except Unfittable as error:
        nothing: Row = {
            **dict.fromkeys(FIGURES),
            "alarm": True,
            "dial_alarm": True if study.envelope else None,
            "undefined": str(error),
            "refitted": False,
        }
        yield from ((arm, rate, number, nothing) for number in range(study.generations) for arm, rate in arms)
        return
    # Nobody explores in generation 0, so the frozen model is the same at every rate.
    nobody, ece = now.explored(now.incumbent, 0), now.ece(frozen.scorer, frozen.unused)
    for arm, rate in arms:
        book = now.book(now.incumbent, nobody, ece, None if arm == "incumbent" else frozen.bought)
        yield arm, rate, 0, book | {"refitted": True}

    latest = dict.fromkeys(study.exploration_rates, frozen.scorer)
    for number in range(1, study.generations):
        streams = first.streams.under("generation", number)
        draw = LaterDraw(first.world, first.applicants, first.approval_rate, streams, first, number)
        now = Generation(study, severity, draw)
        frozen_pd = cache(partial(now.score, frozen.scorer))  # scored once, and only if an arm asks
        for arm, rate in arms:
            if arm == "retrained":
                latest[rate], book = _retrain(now, latest[rate], rate)
            else:
                approved = now.approved_by(frozen_pd()) if arm == "frozen" else now.incumbent
                book = _keep(now, frozen_pd(), approved, rate)
            yield arm, rate, number, book


def _keep(now: Generation, pd: Floats, approved: Flags, rate: float) -> Row:
    explored = now.explored(approved, rate)
    declines = ~(approved | explored)
    ece = reliability(pd[declines], now.draw.cohort.bad[declines]).ece
    return now.book(approved, explored, ece) | {"refitted": False}


def _retrain(now: Generation, scorer: Scorer, rate: float) -> tuple[Scorer, Row]:
    pd = now.score(scorer)
    approved = now.approved_by(pd)
    explored = now.explored(approved, rate)
    try:
        fit = now.fit(approved | explored)
    except Unfittable:
        return scorer, _keep(now, pd, approved, rate)  # keep the last model
    ece = now.ece(fit.scorer, fit.unused)
    return fit.scorer, now.book(approved, explored, ece, fit.bought) | {"refitted": True}
