"""How many loans a risk limit takes to show, and how many declines it takes to settle the swap-ins."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincc, betaincinv

from cldd_core.evaluations.detail import Risk, Settlement
from cldd_core.evaluations.spec import Sizing, SizingRequest
from cldd_core.records.economics import Economics
from cldd_core.stats.bounds import upper_bound

MOST_DEFAULTS = 10**7
MOST_LOANS = 10**12
MOST_PLANNED = 10**8
POWER = 0.8
_TOO_RISKY = "At the expected rate, no practical number of loans would meet the limit."


def loans_needed(limit: float, alpha: float, rate: float, power: float) -> int | None:
    """The fewest loans whose exact bound meets `limit` with chance `power`, if the true rate is `rate`."""

    def loans_allowing(defaults: int) -> int:
        sizes = range(defaults + 1, MOST_LOANS)
        return sizes.start + bisect_left(sizes, True, key=lambda n: upper_bound(defaults, n, alpha) <= limit)

    def is_enough(defaults: int) -> bool:
        return _at_most(defaults, loans_allowing(defaults), rate) >= power

    if not rate < limit or not is_enough(MOST_DEFAULTS):
        return None
    # Power peaks at each size that first allows one more default, and those peaks rise.
    return loans_allowing(bisect_left(range(MOST_DEFAULTS), True, key=is_enough))


def size(request: SizingRequest) -> Sizing:
    """One plan: every figure is for the same bound, which has two parts where there are swap-ins."""
    limit, alpha, share = request.max_risk, request.alpha / request.looks, request.swap_in_share
    rate = limit / 2 if request.true_rate is None else request.true_rate
    swap_in_rate = min(1, 2 * rate) if request.swap_in_rate is None else request.swap_in_rate
    plan = _Plan(limit, alpha, rate, share, swap_in_rate)
    needed, loans = plan.loans_needed(request.power), request.loans
    undefined = {} if needed else {"loans_needed": _TOO_RISKY}
    declines = passing = None
    if share and (planned := loans or needed):
        declines = plan.declines_needed(planned, request.power)
    if loans:
        passing = plan.chance_of_passing(loans, declines or plan.swap_ins(loans))
    else:
        undefined |= dict.fromkeys(("chance_of_no_defaults", "chance_of_passing"), "`loans` was not given.")
    if declines is None:
        why = _TOO_RISKY if share else "There are no swap-ins: `swap_in_share` is 0."
        if share and loans and needed:
            why = (
                f"Even funding all {plan.swap_ins(loans):,} swap-ins is not enough. "
                f"It takes {needed:,} loans."
            )
        undefined |= dict.fromkeys(("declines_to_fund", "expected_loss", "net_cost"), why)
    economics = Economics(margin=request.margin, loss_given_default=request.loss_given_default)
    loss, net_cost = _costs(declines, swap_in_rate, request.amount, economics)
    return Sizing(
        request=request.model_copy(update={"true_rate": rate, "swap_in_rate": swap_in_rate}),
        overall_rate=plan.overall_rate,
        loans_if_none_default=_Plan(limit, alpha, 0, share, 0).loans_needed(request.power) or MOST_LOANS,
        loans_needed=needed,
        chance_of_no_defaults=(1 - rate) ** loans if loans else None,
        chance_of_passing=passing,
        declines_to_fund=declines,
        expected_loss=loss,
        net_cost=net_cost,
        undefined=undefined,
    )


@dataclass(frozen=True)
class _Plan:
    """`share` of the accepted are swap-ins, and `rate` is the default rate of the others."""

    limit: float
    alpha: float
    rate: float
    share: float
    swap_in_rate: float

    @property
    def overall_rate(self) -> float:
        return (1 - self.share) * self.rate + self.share * self.swap_in_rate

    def swap_ins(self, loans: int) -> int:
        return min(MOST_LOANS, math.ceil(loans * self.share / (1 - self.share)))

    def chance_of_passing(self, loans: int, declines: int) -> float:
        if not self.share:
            failing = bisect_left(
                range(loans + 1), True, key=lambda n: upper_bound(n, loans, self.alpha) > self.limit
            )
            return _at_most(failing - 1, loans, self.rate) if failing else 0.0
        from scipy.stats import binom  # slow to import

        # The loans' defaults in up to 400 steps, each at its worst count, and the most that swap-ins may add.
        fewest, most = binom.ppf([1e-7, 1 - 1e-7], loans, self.rate)
        bad = np.unique(np.linspace(fewest, most, 400).round())
        chance = np.diff(binom.cdf(bad, loans, self.rate), prepend=0)
        upper = np.where(bad < loans, betaincinv(bad + 1, np.maximum(loans - bad, 1), 1 - self.alpha / 2), 1)
        room = np.clip((self.limit - (1 - self.share) * upper) / self.share, 0, 1)
        allowed = np.where(room < 1, binom.ppf(self.alpha / 2, declines, room) - 1, declines)
        return float(min(1, chance @ binom.cdf(allowed, declines, self.swap_in_rate)))

    def loans_needed(self, power: float) -> int | None:
        if not self.share:
            return loans_needed(self.limit, self.alpha, self.rate, power)
        if not self.overall_rate < self.limit:
            return None
        return _fewest(
            lambda loans: self.chance_of_passing(loans, self.swap_ins(loans)) >= power, MOST_PLANNED
        )

    def declines_needed(self, loans: int, power: float) -> int | None:
        return _fewest(
            lambda declines: self.chance_of_passing(loans, declines) >= power, self.swap_ins(loans)
        )


def _fewest(is_enough: Callable[[int], bool], most: int) -> int | None:
    """A number that is enough while one fewer is not. Power is a sawtooth, so a smaller one may be too."""
    high = 1
    while not is_enough(high):
        if high >= most:
            return None
        high = min(2 * high, most)
    return bisect_left(range(high), True, lo=high // 2 + 1, key=is_enough)


def _costs(
    declines: int | None, rate: float, amount: float, economics: Economics
) -> tuple[float | None, float | None]:
    """The expected loss on funded declines, and that loss less what the rest of them earn."""
    if declines is None:
        return None, None
    loss = declines * rate * amount * economics.loss_given_default
    return loss, loss - declines * (1 - rate) * amount * economics.margin


def settle(
    risk: Risk, halved_upper: float | None, alpha: float, multiple: float, amount: float, economics: Economics
) -> Settlement:
    """`halved_upper` is the labelled bound at half of alpha, and `amount` is the mean loan to a swap-in."""
    labelled, share = risk.labelled, risk.swap_in_share
    break_even = rate = declines = None
    undefined = labelled.undefined
    if labelled.upper and halved_upper and labelled.rate is not None:
        break_even = max(0.0, _room(risk.max_risk, labelled.upper, share) / labelled.upper)
        seen = risk.explored and risk.explored.rate
        rate = min(1, seen or multiple * labelled.rate)
        declines = loans_needed(_room(risk.max_risk, halved_upper, share), alpha / 2, rate, POWER)
        undefined = None if declines else _TOO_RISKY
    loss, net_cost = _costs(declines, rate or 0, amount, economics)
    return Settlement(
        break_even_multiple=break_even,
        assumed_rate=rate,
        declines_to_fund=declines,
        expected_loss=loss,
        net_cost=net_cost,
        undefined=undefined,
    )


def _room(limit: float, labelled_upper: float, swap_in_share: float) -> float:
    """The highest rate among swap-ins at which all the accepted still meet the limit."""
    return (limit - (1 - swap_in_share) * labelled_upper) / swap_in_share


def _at_most(defaults: int, loans: int, rate: float) -> float:
    return float(betaincc(defaults + 1, loans - defaults, rate))
