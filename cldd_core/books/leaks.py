"""Find columns that a model must not see: they give away the outcome or the decision, or name rows.

Every check is a count over sorted values. No model is fitted.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cldd_core.books.features import Feature, Values
from cldd_core.books.spelling import name_key

GIVES_DECISION_AWAY = "It gives the decision away"

_ROWS_PER_CLASS = 20_000
_MIN_CLASS = 10
_SEPARATES = 0.9
_NEARLY_ALL = 0.98
_HONEST_ODDS_RATIO = 5  # a strong warning sign at application, such as a past bankruptcy
# Running totals on a servicing tape. While many loans are open, their values alone do not show it.
_SERVICING = re.compile(
    r"totalpymnt(inv)?|totalrec(prncp|int|latefee)|outprncp(inv)?|lastpymntamnt|lastficorange.*"
    r"|lp(customer(principal)?payments|interestandfees|(service|collection)fees|(gross|net)principalloss)"
    r"|lpnonprincipalrecoverypayments|loancurrentdaysdelinquent|loanfirstdefaultedcyclenumber"
    r"|(paid|received)(total|principal|interest|latefees?)|(principal|interest|latefees?)(paid|received)(todate)?"
    r"|recoveries|collectionrecoveryfee"
)
_ID_NAME = re.compile(r"(?i:(^|[ _.-])(id|key|uuid|ref))$|[a-z]I[Dd]$")

Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]


class Classes:
    """Two groups of rows, each thinned evenly so that a check costs the same on any table."""

    def __init__(self, first: Mask, second: Mask):
        self.sizes = int(first.sum()), int(second.sum())
        self._rows = [np.flatnonzero(mask) for mask in (first, second)]
        self._rows = [rows[:: len(rows) // _ROWS_PER_CLASS + 1] for rows in self._rows]

    def split(self, values: Values) -> tuple[Floats, Floats]:
        """Each group's numbers, or category codes, with NaN for a blank."""
        if isinstance(values, pd.Categorical):
            first, second = (np.where(values.codes[r] < 0, np.nan, values.codes[r]) for r in self._rows)
            return first, second
        return values[self._rows[0]], values[self._rows[1]]

    def regions(self, values: Values) -> tuple[Floats, Floats]:
        """The share of each group in every simple region of a column."""
        first, second = self.split(values)
        if isinstance(values, pd.Categorical):
            first, second = _category_scores(first, second)
            cuts = np.unique(first)
            return 1 - _below(first, cuts), 1 - _below(second, cuts)
        pooled = np.sort(np.concatenate([first, second]))
        pooled = pooled[~np.isnan(pooled)]
        cuts = np.append(np.unique(pooled[:: len(pooled) // 1000 + 1]), np.inf)
        return _shares(first, cuts), _shares(second, cuts)

    def copies(self, values: Values) -> bool:
        """Whether the column has one value in one group and another in the other."""
        first, second = (np.unique(group) for group in self.split(values))
        both = np.unique(np.concatenate([first, second]))
        return (
            min(self.sizes) >= 2
            and sum(self.sizes) >= 12
            and len(first) == len(second) == 1
            and len(both) == 2
        )


@dataclass(frozen=True)
class Screening:
    set_aside: str | None = None
    cutoff: bool = False
    """The lender seems to decide on this column. It stays: the selection dials need to see it."""


class Screen:
    """The checks for one table's outcomes and decisions."""

    def __init__(self, funded: Mask, known: Mask, bad: Mask, amount: Floats | None = None):
        self._outcome = Classes(known & bad, known & ~bad)
        self._decision = Classes(~funded, funded)
        self._amount = None if amount is None else np.where(amount > 0, amount, np.nan)

    @classmethod
    def of_sample(cls, bad: Mask, sizes: tuple[int, int]) -> Screen:
        """For some of the loans of a table that has `sizes` bad and good ones."""
        everyone = np.ones(len(bad), bool)
        screen = cls(everyone, everyone, bad)
        screen._outcome.sizes = sizes
        return screen

    def judge(self, name: str, feature: Feature) -> Screening:
        values = feature.values
        if feature.type == "empty":
            return Screening("It has no values.")
        if values is None:
            return Screening("It is free text or an identifier: most of its values are different.")
        if feature.distinct == 1 and not feature.missing_share:
            return Screening("It has the same value on every row.")
        if isinstance(values, np.ndarray) and _numbers_rows(name, values, feature.distinct):
            return Screening("It numbers or identifies the rows.")
        if reason := self.outcome_leak(name, values):
            return Screening(f"It gives the outcome away: {reason}.")
        return self._decision_verdict(values)

    def leak(self, name: str, values: Values) -> str | None:
        """Why a column that must be used as it is cannot be: it gives the outcome or the decision away."""
        reason = self.outcome_leak(name, values)
        return f"It gives the outcome away: {reason}." if reason else self._decision_verdict(values).set_aside

    def outcome_leak(self, name: str, values: Values) -> str | None:
        if self._outcome.copies(values):
            return "it is a copy of it"
        if min(self._outcome.sizes) >= _MIN_CLASS:
            if reason := self.marks_bad_loans(values) or self._moves_only_on_default(values):
                return reason
            if self._amount is not None and isinstance(values, np.ndarray):
                bad, good = self._outcome.regions(values / self._amount)
                if (bad - good).max() >= _SEPARATES:
                    return "as a share of the amount, it tells bad loans from good almost without error"
        if _SERVICING.fullmatch(name_key(name)):
            return "its name is that of a figure recorded while a loan is repaid"
        return None

    def marks_bad_loans(self, values: Values) -> str | None:
        bad, good = self._outcome.regions(values)
        bads, goods = bad * self._outcome.sizes[0], good * self._outcome.sizes[1]
        # An honest predictor makes default likely. It does not make it certain for many of the defaults.
        certain = (bad >= 0.25) & (bads >= 20) & (bads >= _NEARLY_ALL * (bads + goods)) & (bad >= 100 * good)
        telling = certain | (bad - good >= _SEPARATES)
        if not telling.any():
            return None
        best = np.where(telling, bad - good, -1).argmax()
        return f"some of its values mark {bad[best]:.0%} of bad loans and {good[best]:.1%} of good ones"

    def _moves_only_on_default(self, values: Values) -> str | None:
        """Fees and recoveries stay at zero or blank for good loans, however few of the bad ones have any."""
        bad, good = self._outcome.split(values)
        resting, share = _commonest(good)
        if share < _NEARLY_ALL:
            return None
        bads, goods = (
            int((~np.isnan(v) if np.isnan(resting) else ~np.isnan(v) & (v != resting)).sum())
            for v in (bad, good)
        )
        all_bads, all_goods = np.multiply((bads / len(bad), goods / len(good)), self._outcome.sizes)
        if bads < _MIN_CLASS or all_bads < 0.95 * (all_bads + all_goods):
            return None
        from scipy.special import bdtrc

        honest_odds = _HONEST_ODDS_RATIO * len(bad) / len(good)
        if bdtrc(bads - 1, bads + goods, honest_odds / (1 + honest_odds)) > 1e-4:
            return None
        usual = "blank" if np.isnan(resting) else "the same"
        return (
            f"it is {usual} for {share:.1%} of good loans, "
            f"and {all_bads / (all_bads + all_goods):.0%} of the loans on which it differs are bad"
        )

    def _decision_verdict(self, values: Values) -> Screening:
        """A cutoff ranks declines and loans alike. A leak is filled in, or varies, on one side only."""
        if self._decision.copies(values):
            return Screening(f"{GIVES_DECISION_AWAY}: it is a copy of it.")
        if min(self._decision.sizes) < _MIN_CLASS:
            return Screening()
        declined, funded = self._decision.split(values)
        separation = np.subtract(*self._decision.regions(values)).max()
        separates = bool(separation >= _SEPARATES)
        usual, share = _commonest(declined)
        funded_usual, funded_share = _commonest(funded)
        funded_differ = np.mean(~np.isnan(funded) if np.isnan(usual) else funded != usual)
        varied = len(np.unique(funded)) > 10
        labelled = isinstance(values, pd.Categorical)

        reason = None
        if share >= _NEARLY_ALL and (separates or (varied and funded_differ >= 0.5)):
            reason = f"it {'is blank' if np.isnan(usual) else 'has one value'} on {share:.0%} of declines"
        elif separates and funded_share >= _NEARLY_ALL and (labelled or np.isnan(funded_usual)):
            reason = "it varies only among declines"
        elif separation >= 0.8 and not labelled and _spread(declined) < 0.02 * _spread(funded):
            reason = "it tells declines from loans, and hardly varies among declines"
        return Screening(f"{GIVES_DECISION_AWAY}: {reason}.") if reason else Screening(cutoff=separates)


def _numbers_rows(name: str, values: Floats, distinct: int) -> bool:
    rows = len(values)
    if rows < 10 or distinct < rows / 10 or (values != np.floor(values)).any():
        return False
    if distinct >= rows / 2 and _ID_NAME.search(name):
        return True
    if distinct < rows:
        # A borrower's number repeats, but fills its range and rises through the file.
        return bool(distinct > 1000 and np.ptp(values) < 1.05 * distinct and (np.diff(values) >= 0).all())
    steps = np.diff(values)
    in_order = rows >= 30 and bool((steps > 0).all() or (steps < 0).all())
    # Measurements this crowded would be expected to coincide dozens of times.
    crowded = rows >= 30 and rows**2 > 100 * _spread(values)
    return bool(in_order or crowded or np.ptp(values) == rows - 1)


def _below(values: Floats, cuts: Floats) -> Floats:
    return np.asarray(np.searchsorted(np.sort(values), cuts) / len(values))


def _shares(values: Floats, cuts: Floats) -> Floats:
    """Below or at each cut, with and without the blanks, and the complement of each."""
    ordered = np.sort(values)
    below, up_to = (np.searchsorted(ordered, cuts, side) / len(values) for side in ("left", "right"))
    regions = np.concatenate([below, up_to - below])
    regions = np.concatenate([regions, regions + np.isnan(values).mean()])
    return np.concatenate([regions, np.maximum(1 - regions, 0)])


def _category_scores(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """How much each row's category leans to the first group, judged by the other rows only.

    Counting the row itself would make any column of many small categories look like a leak.
    """
    ones, twos = (np.nan_to_num(group, nan=-1).astype(np.intp) + 1 for group in (first, second))
    size = max(ones.max(), twos.max()) + 1
    in_first, in_second = np.bincount(ones, minlength=size), np.bincount(twos, minlength=size)
    prior, others = len(ones) / (len(ones) + len(twos)), np.maximum(in_first + in_second, 1)
    return ((in_first - 1 + prior) / others)[ones], ((in_first + prior) / others)[twos]


def _commonest(values: Floats) -> tuple[float, float]:
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()]), float(counts.max() / len(values))


def _spread(values: Floats) -> float:
    filled = values[~np.isnan(values)]
    return float(np.subtract(*np.percentile(filled, [75, 25]))) if len(filled) else 0.0
