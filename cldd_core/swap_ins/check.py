"""Cross-fit a recipe at one lender's selection, approve more than the lender did, and judge the prices."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cldd_core.fairness.figures import fair_lending
from cldd_core.forecasts.applicants import Applicants, applicants_of
from cldd_core.forecasts.estimate import Estimate
from cldd_core.forecasts.risk import LINEAR, risk_model
from cldd_core.learners.training import Unfittable, one_thread
from cldd_core.levers.incumbent_score import loaded
from cldd_core.levers.spec import IncumbentScore
from cldd_core.policies.recipe import Recipe
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.sampling import lowest_share
from cldd_core.stats.streams import Streams
from cldd_core.swap_ins import findings
from cldd_core.swap_ins.report import OWN, AtLender, Finding, SwapIns
from cldd_core.swap_ins.selections import simulated, too_few_defaults
from cldd_core.worlds.cohort import BookSource
from cldd_core.worlds.spec import WorldOfBook, WorldSpec

MORE_APPROVED = 0.1
MULTIPLES = (1.0, 1.25, 1.5, 2.0, 2.5, 3.0)


@dataclass(frozen=True)
class Selection:
    """One lender's decisions in one world."""

    position: int
    world: WorldSpec
    lender: str
    planned_rate: float | None
    books: BookSource
    seed: int

    @property
    def streams(self) -> Streams:
        return Streams(self.seed, (self.world.kind, "swap-ins", self.lender))

    @cached_property
    def _drawn(self) -> tuple[Applicants, Floats | None]:
        if self.lender == OWN:
            assert isinstance(self.world, WorldOfBook)
            return applicants_of(self.books(self.world.book_id)), None
        return simulated(self.world, self.lender, self.books, self.streams)

    @property
    def applicants(self) -> Applicants:
        return self._drawn[0]

    @cached_property
    def lender_rate(self) -> float:
        book, graded = self.applicants.book, self.applicants.graded
        return float(np.average(book.funded[graded], weights=book.weights[graded]))

    @property
    def approval_rate(self) -> float:
        return self.planned_rate or min(self.lender_rate + MORE_APPROVED, 1.0)

    def judge(self, recipe: Recipe) -> AtLender:
        if shortage := too_few_defaults(self.world, self.lender, self.books):
            return self._result(recipe, [Finding(check="data", result="undecided", text=shortage)])
        try:
            found = self.judge_scores(recipe, pd := self.pd(recipe))
        except Unfittable as error:
            return self._result(recipe, [Finding(check="fit", result="undecided", text=str(error))])
        if self.applicants.book.protected is None:
            return found
        rows = np.flatnonzero(self.applicants.graded)
        figures = fair_lending(self.applicants.book.take(rows), pd[rows], self.approved(pd)[rows])
        return found.model_copy(update={"fairness": figures})

    def lever_that_holds(self, recipe: Recipe) -> IncumbentScore | None:
        """The mildest `incumbent-score` lever with which the recipe passes."""
        if self.lender != OWN or self.applicants.book.incumbent_score is None:
            return None
        try:
            pd = self.pd(recipe.model_copy(update={"lever": IncumbentScore()}))
        except Unfittable:
            return None
        for multiple in MULTIPLES:
            found = self.judge_scores(recipe, loaded(pd, self.applicants.incumbent, multiple))
            # Not the one that only just passes, which other folds could hold.
            if (
                found.result == "pass"
                and found.swap_ins
                and found.swap_ins.rate <= 1.3 * found.swap_ins.mean_pd
            ):
                return IncumbentScore(multiple=multiple)
        return None

    def pd(self, recipe: Recipe) -> Floats:
        return self.applicants.cross_fit([recipe], self.streams)[0]

    def swap_ins(self, pd: Floats) -> Flags:
        return self.approved(pd) & ~self.applicants.book.funded

    def approved(self, pd: Floats) -> Flags:
        book, graded = self.applicants.book, self.applicants.graded
        approved, ties = np.zeros(len(pd), bool), self.streams.rng("ties").random(int(graded.sum()))
        approved[graded] = lowest_share(pd[graded], self.approval_rate, ties, book.weights[graded])
        return approved

    def judge_scores(self, recipe: Recipe, pd: Floats) -> AtLender:
        book, moved = self.applicants.book, self.swap_ins(pd)
        rows = book.known & self.applicants.graded
        loans = pd[rows], book.bad[rows], book.weights[rows], self.applicants.borrower[rows]
        found = [check(*loans) for check in (findings.funded_level, findings.funded_bands, findings.spread)]
        found.append(findings.ranking(pd[rows], self._reference[rows], *loans[1:3]))
        if not moved.any():
            text = "It approves nobody whom the lender declined."
            return self._result(recipe, [Finding(check="swap-ins", result="pass", text=text), *found])
        estimate = self._estimate(moved)
        swap_ins = SwapIns(
            n=round(moved.sum() * self._rows_for_each),
            mean_pd=np.average(pd[moved], weights=book.weights[moved]),
            rate=estimate.rate,
            low=estimate.low,
            high=estimate.high,
        )
        risk = findings.swap_in_risk(swap_ins, estimate, forecast=self.lender == OWN)
        return self._result(
            recipe, findings.allowing_for(int(book.bad[book.known].sum()), [risk, *found]), swap_ins
        )

    @cached_property
    def _reference(self) -> Floats:
        return self.pd(LINEAR)

    @property
    def _rows_for_each(self) -> float:
        """Above 1 for a sample of a large book."""
        own = self.lender == OWN and isinstance(self.world, WorldOfBook) and self.books(self.world.book_id)
        return len(own) / len(self.applicants.book) if own else 1

    def _estimate(self, moved: Flags) -> Estimate:
        applicants, true_risk = self._drawn
        weight = applicants.book.weights
        if true_risk is not None:
            return findings.observed(true_risk[moved], weight[moved], applicants.borrower[moved])
        with one_thread():
            return risk_model(applicants).estimate(moved)

    def _result(self, recipe: Recipe, found: list[Finding], swap_ins: SwapIns | None = None) -> AtLender:
        return AtLender(
            world=self.position,
            lender=self.lender,
            lever=recipe.lever.kind,
            applicants=round(self.applicants.graded.sum() * self._rows_for_each),
            lender_rate=self.lender_rate,
            approval_rate=self.approval_rate,
            swap_ins=swap_ins,
            findings=found,
        )
