"""The tests on outcomes: more defaults than the PDs implied by now, or lost ranking.

An open loan adds only the defaults due by its age to what is expected. Nothing assumes that it will repay.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from cldd_core.monitors.excess import BEYOND_LIMIT, Excess
from cldd_core.monitors.portfolio import Portfolio, Totals, Vintage
from cldd_core.monitors.report import Gini, RankingTest, RiskTest
from cldd_core.monitors.spec import Watch
from cldd_core.monitors.tallies import horizon
from cldd_core.monitors.timing import MONTH, Development
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.validation import Z_95

FALSE_RED, UPDATES = 0.05, 36
"""A sound model turns red at most this often in so many updates, each of which gets an equal share."""
FOR_RISK, FOR_SWAP_INS, FOR_RANKING = 0.8, 0.1, 0.1
RECENT_VINTAGES = (3, 6, 12, 24, 48, 96)
RECENT_MONTHS = 6
TIMING_SLACK = 0.03
"""Months differ in length, so this share of a vintage's defaults may fall on either side of an update."""
FEWEST_TO_RANK = 10


class Outcomes:
    """Arrays have an entry for each vintage of the portfolio."""

    def __init__(self, watch: Watch, portfolio: Portfolio) -> None:
        assert portfolio.as_of
        spec, self.watch, self.vintages = watch.spec, watch, portfolio.vintages
        self.development = Development(
            self.vintages, horizon(spec, portfolio.as_of), spec.outcome_window_days
        )
        self.live: Flags = np.array([v.month >= (spec.live_from or v.month) for v in self.vintages], bool)
        self.risk, self.swap_ins = (
            sums([v.risk for v in self.vintages]),
            sums([v.swap_ins for v in self.vintages]),
        )
        self._now = self.development.now
        self.due: Floats = self.development.curve.due[self._now]

    def so_far(self, name: str, totals: Floats, among: Flags) -> Excess:
        """`totals` holds loans, sums of PDs and defaults, as `sums` gives them."""
        loans, pd, bad = totals * among
        variance = self.development.curve.variance(self._now, pd)
        return self._excess(name, loans.sum(), bad.sum(), pd * self.due, pd, variance)

    def lately(self, months: int, pd: Floats) -> Excess:
        """The defaults of the last few months, whatever their vintage."""
        development, curve = self.development, self.development.curve
        earlier = development.ages - MONTH * months
        among = self.live & development.dated & (earlier < development.oldest)
        pd, then = pd * among, development.on_curve(earlier)
        begun = pd * (earlier >= 0)
        expected = pd * self.due - begun * curve.due[then]
        variance = curve.variance(np.concatenate([self._now, then]), np.concatenate([pd, -begun]))
        bad = development.defaults_after(earlier) @ among
        return self._excess(f"the last {months} months", self.risk[0] @ among, bad, expected, pd, variance)

    @cached_property
    def windows(self) -> dict[str, Flags]:
        """All the vintages, and the latest few, so that good years cannot hide a turn for the worse."""
        months = (self.development.ages - self.development.ages[-1]) // MONTH
        found, last = {}, 0
        for count in RECENT_VINTAGES:
            if last < (among := self.live & (months < count)).sum() < self.live.sum():
                found[f"the vintages since {self.vintages[int(among.argmax())].month:%Y-%m}"] = among
                last = int(among.sum())
        return {"all vintages": self.live, **found}

    def alpha(self, share: float) -> float:
        """The level of each test of a kind: one for each window, and one for the last months."""
        return share * FALSE_RED / UPDATES / (len(self.windows) + 1)

    def risk_tests(self) -> list[RiskTest]:
        # Swap-ins that a forecast covers answer to it, and not to their PDs.
        totals = self.risk - self.swap_ins if self.watch.promise else self.risk
        found = [self.so_far(name, totals, among) for name, among in self.windows.items()]
        if self.development.curve.learned:
            found.append(self.lately(RECENT_MONTHS, totals[1] + self._promised[1]))
        return [each.test(self.watch.spec.limits.tolerance, self.alpha(FOR_RISK)) for each in found]

    def swap_in_tests(self) -> list[RiskTest]:
        promised = self.watch.promise is not None
        totals, limit = (self._promised, 1) if promised else (self.swap_ins, self.watch.spec.limits.tolerance)
        return [
            self.so_far(f"swap-ins of {name}", totals, among).test(limit, self.alpha(FOR_SWAP_INS))
            for name, among in self.windows.items()
            if totals[0] @ among
        ]

    def ranking_tests(self) -> Iterator[RankingTest]:
        for name, among in self.windows.items():
            found = pooled_gini(
                name, [each for each, inside in zip(self.vintages, among, strict=True) if inside]
            )
            if found and found.defaults >= FEWEST_TO_RANK:
                limit = self.watch.spec.limits.gini_kept * found.implied
                # The error of a model with no ranking, which is as a rule the largest.
                error = max(1 / math.sqrt(3 * found.defaults), (found.high - found.low) / (2 * Z_95))
                below, beyond = ndtr((found.gini - np.array([found.implied, limit])) / error)
                failed = below < self.alpha(FOR_RANKING) and beyond < BEYOND_LIMIT
                yield RankingTest(**dict(found), limit=limit, failed=failed)

    @cached_property
    def _promised(self) -> Floats:
        """The swap-ins' totals, with the top of the forecast's range in place of their PDs."""
        loans, _, bad = self.swap_ins
        return np.array([loans, loans * (self.watch.promise.high if self.watch.promise else 0), bad])

    def _excess(
        self, name: str, loans: float, bad: float, expected: Floats, pd: Floats, variance: float
    ) -> Excess:
        slack = TIMING_SLACK * pd[~self.development.mature].max(initial=0)
        spread = self.watch.spec.limits.vintage_spread**2 * float(expected @ expected)
        return Excess(name, round(loans), round(bad), max(expected.sum(), 0), variance, spread + slack**2)


def sums(totals: Sequence[Totals]) -> Floats:
    return np.array([(each.loans, each.pd, each.bad) for each in totals], float).T


def pooled_gini(name: str, vintages: Sequence[Vintage]) -> Gini | None:
    """Loans are compared only within their vintage, since older ones have had longer to default."""
    rows = [
        (
            v.risk.bad * (1 - v.risk.bad / v.risk.loans),
            v.ranks.gini,
            v.ranks.implied,
            v.ranks.variance,
            v.risk.bad,
        )
        for v in vintages
        if v.ranks
    ]
    if not rows:
        return None
    pairs, ginis, implied, variances, defaults = np.array(rows).T
    weight = pairs / pairs.sum()
    gini, half = weight @ ginis, Z_95 * math.sqrt(weight**2 @ variances)
    limits = {"low": max(gini - half, -1), "high": min(gini + half, 1)}
    return Gini(name=name, defaults=defaults.sum(), gini=gini, implied=weight @ implied, **limits)


def scaled(excess: Excess, multiple: float) -> Excess:
    return replace(
        excess,
        expected=excess.expected * multiple,
        expected_variance=excess.expected_variance * multiple**2,
        vintage_variance=excess.vintage_variance * multiple**2,
    )
