"""Whether a count of defaults is more than was due."""

import math
from dataclasses import dataclass

from scipy.special import betainc, gammainc, gammaincinv

from cldd_core.monitors.report import Calibration, RiskTest

BEYOND_LIMIT = 0.025
"""The level at which a figure must be past its limit, once the sequential test shows that it is no noise."""


@dataclass(frozen=True)
class Excess:
    name: str
    loans: int
    defaults: int
    expected: float
    expected_variance: float = 0
    """From estimating when defaults come."""
    vintage_variance: float = 0
    """From the differences between a sound model's vintages."""

    def chance_of_at_least(self, count: int, multiple: float = 1) -> float:
        """If the risk were `multiple` times that expected. Negative binomial, to carry both variances."""
        mean, extra = multiple * self.expected, multiple**2 * (self.expected_variance + self.vintage_variance)
        if count <= 0 or mean <= 0:
            return float(count <= 0)
        if extra < 1e-9 * mean:
            return float(gammainc(count, mean))
        return float(betainc(count, mean**2 / extra, extra / (mean + extra)))

    def calibration(self) -> Calibration:
        ratio = low = high = None
        if self.expected > 1e-9:
            count, error = self.defaults, 1.96 * math.sqrt(self.expected_variance) / self.expected
            ratio, low, high = count / self.expected, 0.0, gammaincinv(count + 1, 0.975) / self.expected
            if count:
                # Poisson's exact limits, each widened on the log scale.
                below = math.log(count / gammaincinv(count, 0.025))
                low = ratio * math.exp(-math.hypot(below, error))
                high = ratio * math.exp(min(math.hypot(math.log(high / ratio), error), 10))
        counts = {"loans": self.loans, "defaults": self.defaults, "expected": self.expected}
        return Calibration(name=self.name, **counts, ratio=ratio, low=low, high=high)

    def test(self, limit: float, alpha: float) -> RiskTest:
        """It fails if it is above what was expected at level `alpha`, and above the limit too."""
        above, beyond = (self.chance_of_at_least(self.defaults, multiple) for multiple in (1, limit))
        return RiskTest(
            **dict(self.calibration()),
            limit=limit,
            p_above_expected=above,
            p_above_limit=beyond,
            failed=above < alpha and beyond < BEYOND_LIMIT,
        )
