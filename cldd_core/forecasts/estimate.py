"""A forecast bad rate with its range, and how test loans move it."""

from dataclasses import astuple, dataclass

import numpy as np

from cldd_core.stats.arrays import Floats

Z = 1.64


@dataclass(frozen=True)
class Estimate:
    """Some applicants' bad rate."""

    rate: float
    low: float
    high: float
    cautious: float
    """The rate if the lender knew more than it seems to have."""
    error: float
    """The standard error of the rate's logarithm, from the number of loans alone."""
    hedged: float
    """The rate averaged over what the lender may have known. Verdicts rest on this and `cautious`."""


def corrected(assumed: Estimate, pd: Floats, bad: Floats, stands_for: Floats) -> Estimate:
    """Weigh the assumed range against test loans' defaults over their PDs, each counted by its chance.

    With many loans this is the prediction-powered ratio estimate. The range has heavy tails, so they can
    overrule it.
    """
    multiple = np.linspace(-4, min(4, -np.log(assumed.rate)), 4001)
    reach = np.abs(np.log(np.where(multiple < 0, assumed.low, assumed.high) / assumed.rate)) + 1e-6
    prior = -2.5 * np.log1p(
        (2.13 * multiple / reach) ** 2 / 4
    )  # Student's t on 4 degrees, 90% inside the range
    # As if they were a Poisson count with the same precision.
    likely = np.minimum(pd * (stands_for @ bad + 1) / (stands_for @ pd + 1), 0.9)
    unit = stands_for**2 @ (likely * (1 - likely.mean())) / (stands_for @ likely)
    belief = prior + (stands_for @ bad * multiple - stands_for @ pd * np.exp(multiple)) / unit
    mass = np.cumsum(np.exp(belief - belief.max()))
    low, rate, high = assumed.rate * np.exp(np.interp([0.025, 0.5, 0.975], mass / mass[-1], multiple))
    left = min(np.log(high / low) / np.log(assumed.high / assumed.low), 1) ** 2
    error = np.sqrt(left * assumed.error**2 + (1 - left) * (np.log(high / rate) / Z) ** 2)
    return Estimate(
        *map(
            float,
            (
                rate,
                low,
                high,
                rate * (assumed.cautious / assumed.rate) ** left,
                error,
                rate * (assumed.hedged / assumed.rate) ** left,
            ),
        )
    )


def mixed(first: Estimate, second: Estimate, share: float) -> Estimate:
    """Of two groups together. `share` is the first's."""
    return Estimate(
        *(float(share * a + (1 - share) * b) for a, b in zip(astuple(first), astuple(second), strict=True))
    )
