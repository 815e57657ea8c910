"""The service's own model of every applicant's risk, declines included.

It is independent of any challenger.
"""

import math
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import expit

from cldd_core.forecasts.applicants import Applicants
from cldd_core.forecasts.decisions import Cutoff, fit_cutoff, knocked_out
from cldd_core.forecasts.estimate import Estimate, Z, corrected, mixed
from cldd_core.forecasts.unlogged import WITHOUT_A_SCORE, Unlogged, weigh
from cldd_core.learners.calibration import log_odds
from cldd_core.levers.propensity import cross_fitted_propensity
from cldd_core.policies.recipe import Recipe
from cldd_core.stats.arrays import Flags, Floats, Index
from cldd_core.stats.logistic import Fit, fit_logistic
from cldd_core.stats.metrics import auc
from cldd_core.stats.streams import Streams

STREAMS = Streams(0, ("forecast",))
_PLAIN = {"calibration": "none", "lever": {"kind": "naive"}}
_SIZES = {
    "n_estimators": 40,
    "learning_rate": 0.12,
    "num_leaves": 8,
    "max_depth": -1,
    "min_child_samples": 30,
}
TREES = Recipe.parse({"learner": {"kind": "lightgbm", "params": {**_SIZES, "reg_lambda": 10}}, **_PLAIN})
LINEAR = Recipe.parse({"learner": {"kind": "logistic", "params": {"C": 0.05}}, **_PLAIN})

KNOCK_OUT = 0.45
"""The log odds added for an applicant who failed a knock-out rule. No loan shows what that is worth."""
BEND = {False: 0.15, True: 0.7}
"""The same for each unit of score past the last loans, where real risk bends upwards.

Bands hide more of that.
"""
MISS_BELOW, MISS_ABOVE = 0.36, 0.5
"""How far, in logarithms, the truth lay from the forecast for reasons that no book shows."""
MOST_BANDS = 25
FEWEST_DECISIONS = 20


@dataclass(frozen=True)
class Scenario:
    fit: Fit
    pd: Floats


class RiskModel:
    """A logistic model of loans on the lender's score and two cross-fitted models, with a shift for
    selection.
    """

    def __init__(self, applicants: Applicants) -> None:
        self.applicants, book = applicants, applicants.book
        self.weight = book.weights / book.weights.mean()
        references = book.shared(
            "references", lambda: np.array(applicants.cross_fit([TREES, LINEAR], STREAMS, in_time=False))
        )
        self.references = np.clip(log_odds(references.T), -8, 4)
        score = (
            book.shared("propensity", self._stand_in)
            if book.incumbent_score is None
            else book.incumbent_score
        )
        self.scored, self.score = ~np.isnan(score), np.nan_to_num(score)
        self.knocked_out = knocked_out(applicants.design, self.score, book.funded, self.weight) & ~book.funded
        later = np.zeros(len(book)) if applicants.later is None else applicants.later
        self.columns = np.column_stack([self.score, self.references, ~self.scored, later])
        self.priors = [(0.0, 3.0), (0.3, 0.7), (0.3, 0.7), (0.0, 0.5), (0.0, 2.0)]

    @cached_property
    def banded(self) -> bool:
        return len(np.unique(self.score)) <= MOST_BANDS

    @cached_property
    def unseen(self) -> Floats:
        """The log odds that are added where no loan gives evidence."""
        book = self.applicants.book
        past = np.clip(self.score - np.quantile(self.score[book.funded], 0.98), 0, 1.5) * ~book.funded
        bend = 0 if book.incumbent_score is None else BEND[self.banded]
        return np.asarray(KNOCK_OUT * self.knocked_out + bend * past)

    def _stand_in(self) -> Floats:
        """Without the lender's score, how likely the columns make a decline."""
        book = self.applicants.book
        chance = cross_fitted_propensity(self.applicants.design, book.funded, STREAMS, book.weight)
        against = -log_odds(chance, 1e-3)
        return np.asarray((against - against.mean()) / (against.std() or 1))

    @cached_property
    def cutoff(self) -> Cutoff:
        """Fitted for each period, since lenders move their cutoffs."""
        funded, graded = self.applicants.book.funded, self.applicants.graded
        residual, information, spread = np.zeros(len(funded)), np.zeros(len(funded)), 0.02
        for period in (~graded, graded):
            rows = period & self.scored & ~self.knocked_out
            if min(funded[rows].sum(), (~funded[rows]).sum()) >= FEWEST_DECISIONS:
                found = fit_cutoff(self.score[rows], funded[rows], self.weight[rows])
                residual[rows], information[rows], spread = found.residual, found.information, found.spread
        return Cutoff(spread, residual, information)

    @cached_property
    def unlogged(self) -> Unlogged:
        book = self.applicants.book
        if book.incumbent_score is None:
            # Decisions that no column predicts at all are more likely a lottery than knowledge.
            predictable = ((auc(self.score, ~book.funded) or 0.5) - 0.52) / 0.08
            return Unlogged(float(np.clip(predictable, 0.3, 1)), WITHOUT_A_SCORE.size)
        with_shift = np.column_stack([self.columns, self.cutoff.residual])
        fit = self._fit(with_shift, [*self.priors, (0.0, 5.0)], np.zeros(len(book)))
        return weigh(
            self.cutoff,
            self.score,
            self._scenario(0, 0).pd,
            self.applicants.design.scaled,
            (fit.coefficients[-1], fit.error(-1)),
            self.banded,
        )

    @cached_property
    def central(self) -> Scenario:
        return self._scenario(self.unlogged.central, self.unseen)

    @cached_property
    def likeliest(self) -> Scenario:
        return self._scenario(self.unlogged.likeliest, (self.unseen + KNOCK_OUT * self.knocked_out) / 2)

    @cached_property
    def hopeful(self) -> Scenario:
        return self._scenario(self.unlogged.low, 0)

    @cached_property
    def cautious(self) -> Scenario:
        return self._scenario(self.unlogged.high, self.unseen)

    def estimate(self, chosen: Flags) -> Estimate:
        """The bad rate of some declines.

        Where they had a chance of a test loan, those loans have their say.
        """
        book = self.applicants.book
        if book.test_outcome is None or book.explore_probability is None:
            return self._assumed(np.flatnonzero(chosen))
        covered = chosen & (book.explore_probability > 0)
        if not len(loans := np.flatnonzero(covered & ~np.isnan(book.test_outcome))):
            return self._assumed(np.flatnonzero(chosen))
        stands_for = self.weight[loans] / book.explore_probability[loans]
        found = corrected(
            self._assumed(np.flatnonzero(covered)),
            self.likeliest.pd[loans],
            book.test_outcome[loans],
            stands_for,
        )
        if not len(rest := np.flatnonzero(chosen & ~covered)):
            return found
        return mixed(found, self._assumed(rest), self.weight[covered].sum() / self.weight[chosen].sum())

    def _assumed(self, rows: Index) -> Estimate:
        share, pd = self.weight[rows] / self.weight[rows].sum(), self.central.pd[rows]
        low, rate, cautious = (float(share @ s.pd[rows]) for s in (self.hopeful, self.central, self.cautious))
        slope = share * pd * (1 - pd)
        gradient = np.r_[slope.sum(), slope @ self.columns[rows]] / rate
        error = math.sqrt(gradient @ self.central.fit.covariance @ gradient)
        # Even at their true PDs, a few applicants' bad rate would vary by chance.
        noise = Z * math.hypot(error, math.sqrt(slope @ share) / rate)
        above = max(math.log(cautious / rate), 0) + share @ self.unseen[rows]
        down = math.hypot(max(math.log(rate / low), 0), MISS_BELOW, noise)
        high = min(rate * math.exp(math.hypot(above, MISS_ABOVE, noise)), 1)
        likeliest = float(share @ self.likeliest.pd[rows])
        low = min(rate * math.exp(-down), likeliest * math.exp(-noise))
        return Estimate(likeliest, low, max(high, likeliest), max(cautious, rate), error, rate)

    def learning_from(self, challenger: Floats) -> RiskModel:
        """Use what a challenger clearly knows beyond the book's columns, since it chose its swap-ins so."""
        funded, odds = self.applicants.book.funded, log_odds(challenger, 1e-4)
        beyond = np.empty(len(odds))
        # Apart for loans and declines, so that how it prices the declines as a whole says nothing.
        for rows in (funded, ~funded):
            terms = np.column_stack([np.ones(rows.sum()), self.columns[rows]])
            beyond[rows] = odds[rows] - terms @ np.linalg.lstsq(terms.T @ terms, odds[rows] @ terms)[0]
        columns, priors = np.column_stack([self.columns, beyond]), [*self.priors, (0.0, 0.5)]
        fit = self._fit(columns, priors, np.zeros(len(odds)))
        if fit.coefficients[-1] < 4 * fit.error(-1):
            return self
        informed = copy(self)
        informed.unlogged, informed.columns, informed.priors = self.unlogged, columns, priors
        for scenario in ("central", "likeliest", "hopeful", "cautious"):
            vars(informed).pop(scenario, None)
        return informed

    def _scenario(self, shift: float, unseen: Floats | float) -> Scenario:
        offset = shift * self.cutoff.residual + unseen
        fit = self._fit(self.columns, self.priors, offset)
        return Scenario(fit, expit(fit.log_odds(self.columns) + offset))

    def _fit(self, columns: Floats, priors: list[tuple[float, float]], offset: Floats) -> Fit:
        book, borrower = self.applicants.book, self.applicants.borrower
        loans: Flags = book.known
        return fit_logistic(
            columns[loans], book.bad[loans], priors, self.weight[loans], offset[loans], borrower[loans]
        )


@lru_cache(maxsize=1)
def risk_model(applicants: Applicants) -> RiskModel:
    """The last one is kept, since a team tries one recipe after another on the same book."""
    return RiskModel(applicants)
