"""The checks at one lender. Each passes, fails, or finds that the data cannot decide."""

import math

import numpy as np

from cldd_core.forecasts.estimate import Estimate, Z
from cldd_core.learners.calibration import log_odds
from cldd_core.stats.arrays import Flags, Floats, Index
from cldd_core.stats.logistic import fit_logistic
from cldd_core.stats.metrics import auc
from cldd_core.swap_ins.report import Finding, Result, SwapIns

PRECISE = 0.2
"""A ratio with a smaller standard error than this fails as soon as it is past its limit."""
FORECAST_LIMIT, KNOWN_LIMIT, FUNDED_LIMIT = 1.75, 2.0, 1.5
BANDS, BAND_LIMIT, BAND_Z = 5, 2.0, 2.6
FLATTEST = 2.0
"""How many times as widely as the PDs the true log odds may spread."""
FEWEST_TO_FAIL = 30
FLOOR = 1e-9


def _beyond(times: float, limit: float, error: float, z: float = Z) -> Result:
    """For a figure that must not exceed its limit."""
    if times <= limit:
        return "pass"
    return "fail" if error <= PRECISE or times > limit * math.exp(z * error) else "undecided"


def _more(error: float, room: float) -> str:
    """`room` is the logarithm of how far inside its limit a figure is."""
    times = (error / (room / Z if room > 0 else PRECISE)) ** 2
    amount = "over 20 times" if times > 20 else f"about {math.ceil(10 * times) / 10:g} times"
    return f"That is too near the limit for so few defaults: it takes {amount} as many to decide."


def swap_in_risk(found: SwapIns, estimate: Estimate, forecast: bool) -> Finding:
    priced, error = max(found.mean_pd, FLOOR), estimate.error
    limit, under = FORECAST_LIMIT if forecast else KNOWN_LIMIT, max(estimate.cautious, FLOOR) / priced
    over = priced / max(estimate.hedged, FLOOR)
    results = {_beyond(under, limit, error), _beyond(over, KNOWN_LIMIT, error)}
    room = min(math.log(limit / under), math.inf if over <= KNOWN_LIMIT else 0)
    result: Result = "fail" if "fail" in results else "pass" if room >= Z * error else "undecided"
    span = f"{found.rate:.1%} ({found.low:.1%} to {found.high:.1%})"
    text = f"The {found.n:,} applicants you would newly approve are priced at {found.mean_pd:.1%}. " + (
        f"Expect about {span}." if forecast else f"Their bad rate is {span}."
    )
    if result == "fail" and over <= KNOWN_LIMIT and found.rate <= limit * priced:
        text += (
            f" The lender may have known more than its score shows, "
            f"so it is judged at {estimate.cautious:.1%}."
        )
    return Finding(
        check="swap-ins",
        result=result,
        text=f"{text} {_more(error, room)}" if result == "undecided" else text,
    )


def observed(bad: Floats | Flags, weight: Floats, borrower: Index) -> Estimate:
    """A rate that is known, apart from sampling.

    Half a default is added to its error, so none is never certain.
    """
    rate, unit = float(np.average(bad, weights=weight)), float(weight.mean())
    misses = np.bincount(borrower, weight * (bad - rate))
    error = math.sqrt(misses @ misses + unit**2 / 2) / (weight @ bad + unit / 2)
    padded = rate or 0.5 / len(bad)
    return Estimate(
        rate, rate / math.exp(2 * error), min(padded * math.exp(2 * error), 1), padded, error, rate
    )


def funded_level(pd: Floats, bad: Flags, weight: Floats, borrower: Index) -> Finding:
    """Without this, multiplying every PD would pass."""
    seen, priced = observed(bad, weight, borrower), float(np.average(pd, weights=weight))
    result = _beyond(_apart(seen, priced), FUNDED_LIMIT, seen.error)
    text = f"Funded loans are priced at {priced:.1%}, and their bad rate is {seen.rate:.1%}."
    return Finding(
        check="funded",
        result=result,
        text=f"{text} {_more(seen.error, 0)}" if result == "undecided" else text,
    )


def funded_bands(pd: Floats, bad: Flags, weight: Floats, borrower: Index) -> Finding:
    band = np.searchsorted(np.quantile(pd, np.arange(1, BANDS) / BANDS), pd)
    for rows in (band == number for number in np.unique(band)):
        seen = observed(bad[rows], weight[rows], borrower[rows])
        priced = float(np.average(pd[rows], weights=weight[rows]))
        if _apart(seen, priced) > BAND_LIMIT * math.exp(BAND_Z * seen.error) and (
            seen.rate or priced > seen.high
        ):
            text = f"One band of funded loans is priced at {priced:.2%}, and its bad rate is {seen.rate:.2%}."
            return Finding(check="bands", result="fail", text=text)
    return Finding(check="bands", result="pass", text="No band of funded loans is shown to be out by twice.")


def _apart(seen: Estimate, priced: float) -> float:
    return math.exp(abs(math.log(seen.cautious / max(priced, FLOOR))))


def spread(pd: Floats, bad: Flags, weight: Floats, borrower: Index) -> Finding:
    """A PD that is nearly constant can keep the order and the mean, and still price nobody."""
    odds = log_odds(pd, 1e-4)
    scale = max(float(odds.std()), FLOOR)
    fit = fit_logistic((odds - odds.mean())[:, None] / scale, bad, [(0, 3)], weight, cluster=borrower)
    if fit.coefficients[1] - BAND_Z * fit.error(1) > FLATTEST * scale:
        text = (
            f"Its PDs are too flat: risk varies {fit.coefficients[1] / scale:,.1f} times as much as they do."
        )
        return Finding(check="spread", result="fail", text=text)
    return Finding(check="spread", result="pass", text="Its PDs are not shown to be too flat.")


def ranking(pd: Floats, reference: Floats, bad: Flags, weight: Floats) -> Finding:
    gini, plain = (2 * (auc(score, bad, weight) or 0.5) - 1 for score in (pd, reference))
    error = math.sqrt(1 / (3 * max(min(int(bad.sum()), int((~bad).sum())), 1)))
    text = f"Its Gini on funded loans is {gini:z.2f}, where a plain logistic model's is {plain:z.2f}."
    if gini >= plain / 2 or (plain < 2 * error and gini > -Z * error):
        return Finding(check="ranking", result="pass", text=text)
    if gini + Z * error < plain / 2:
        return Finding(check="ranking", result="fail", text=text)
    more = _more(error, plain / 2 - gini)
    return Finding(check="ranking", result="undecided", text=f"{text} {more}")


def allowing_for(defaults: int, found: list[Finding]) -> list[Finding]:
    """Any recipe misprices when it learns from a handful of defaults, so that is no failure of its own."""
    if defaults >= FEWEST_TO_FAIL:
        return found
    why = (
        f"The funded loans hold only {defaults} defaults: "
        f"it takes about {math.ceil(FEWEST_TO_FAIL / max(defaults, 1))} times as many to decide."
    )
    return [
        Finding(check=each.check, result="undecided", text=f"{each.text} {why}")
        if each.result == "fail"
        else each
        for each in found
    ]
