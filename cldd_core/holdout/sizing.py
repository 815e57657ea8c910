"""How many loans a risk limit takes to show, and how many declines it takes to settle the swap-ins."""

from bisect import bisect_left

from scipy.special import betaincc

from cldd_core.specs.evaluation_detail import Risk, Settlement
from cldd_core.specs.threshold import Sizing, SizingRequest
from cldd_core.stats.bounds import upper_bound

MOST_DEFAULTS = 10**7
MOST_LOANS = 10**12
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
    limit, alpha, loans = request.max_risk, request.alpha / request.looks, request.loans
    rate = limit / 2 if request.true_rate is None else request.true_rate
    swap_in_rate = min(1, 2 * rate) if request.swap_in_rate is None else request.swap_in_rate
    needed, passing, declines = loans_needed(limit, alpha, rate, request.power), None, None
    undefined = {} if needed else {"loans_needed": _TOO_RISKY}
    if loans:
        failing = bisect_left(range(loans + 1), True, key=lambda bad: upper_bound(bad, loans, alpha) > limit)
        passing = _at_most(failing - 1, loans, rate) if failing else 0.0
    else:
        undefined |= dict.fromkeys(("chance_of_no_defaults", "chance_of_passing"), "`loans` was not given.")
    if loans and request.swap_in_share:
        labelled = upper_bound(round(rate * loans), loans, alpha / 2)
        room = _room(limit, labelled, request.swap_in_share)
        declines = loans_needed(room, alpha / 2, swap_in_rate, request.power)
    if declines is None:
        why = _TOO_RISKY if loans and request.swap_in_share else "They need `loans` and `swap_in_share`."
        undefined |= dict.fromkeys(("declines_to_fund", "expected_loss"), why)
    return Sizing(
        request=request.model_copy(update={"true_rate": rate, "swap_in_rate": swap_in_rate}),
        loans_if_none_default=loans_needed(limit, alpha, 0, request.power) or MOST_LOANS,
        loans_needed=needed,
        chance_of_no_defaults=(1 - rate) ** loans if loans else None,
        chance_of_passing=passing,
        declines_to_fund=declines,
        expected_loss=declines and declines * swap_in_rate * request.amount * request.loss_given_default,
        undefined=undefined,
    )


def settle(risk: Risk, halved_upper: float | None, alpha: float, multiple: float, loss: float) -> Settlement:
    """`halved_upper` is the labelled bound at half of alpha, and `loss` is what one default costs."""
    labelled, share = risk.labelled, risk.swap_in_share
    break_even = rate = declines = None
    undefined = labelled.undefined
    if labelled.upper and halved_upper and labelled.rate is not None:
        break_even = max(0.0, _room(risk.max_risk, labelled.upper, share) / labelled.upper)
        seen = risk.explored and risk.explored.rate
        rate = min(1, seen or multiple * labelled.rate)
        declines = loans_needed(_room(risk.max_risk, halved_upper, share), alpha / 2, rate, POWER)
        undefined = None if declines else _TOO_RISKY
    return Settlement(
        break_even_multiple=break_even,
        assumed_rate=rate,
        declines_to_fund=declines,
        expected_loss=declines and declines * (rate or 0) * loss,
        undefined=undefined,
    )


def _room(limit: float, labelled_upper: float, swap_in_share: float) -> float:
    """The highest rate among swap-ins at which all the accepted still meet the limit."""
    return (limit - (1 - swap_in_share) * labelled_upper) / swap_in_share


def _at_most(defaults: int, loans: int, rate: float) -> float:
    return float(betaincc(defaults + 1, loans - defaults, rate))
