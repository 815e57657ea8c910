"""When a qualification has run enough replicates. It looks only after set numbers of them, in their order."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import bdtr, bdtrc

FIRST_SET = 8
"""Every qualification runs these, so curves that are drawn from them are not biased by where it stopped."""


@dataclass(frozen=True)
class Stopping:
    looks: tuple[int, ...]
    early_pass: int
    """The one look, before the last, at which a severity may be certified. The last, if there is none."""
    failures_allowed: dict[int, int]
    """At those two looks."""

    def has_failed(self, failures: int) -> bool:
        return failures > self.failures_allowed[self.looks[-1]]

    def has_passed(self, failures: int, replicates: int) -> bool:
        return failures <= self.failures_allowed.get(replicates, -1)


@cache
def stopping(replicates: int, min_hold_rate: float, alpha: float) -> Stopping:
    """Find the earliest second chance to pass that keeps false passes, over both, within alpha."""
    miss = 1 - min_hold_rate

    def allowed(count: int) -> int:
        return int(np.count_nonzero(bdtr(np.arange(count + 1), count, miss) <= alpha)) - 1

    def false_passes(early: int) -> float:
        failures = np.arange(allowed(early) + 1)
        chance = np.diff(bdtr(failures, early, miss), prepend=0)
        spare = np.minimum(allowed(replicates) - failures, replicates - early)
        return float(
            bdtr(allowed(replicates), replicates, miss) + chance @ bdtrc(spare, replicates - early, miss)
        )

    can_pass = [count for count in range(min(FIRST_SET, replicates), replicates + 1) if allowed(count) >= 0]
    early = next((count for count in can_pass[:-1] if false_passes(count) <= alpha), replicates)
    # At these, nothing could be certified, so stopping there for a failure adds no false pass.
    before = [count for count in (FIRST_SET, 2 * FIRST_SET) if count < min(can_pass, default=0)]
    looks = tuple(dict.fromkeys([*before, early, replicates]))
    return Stopping(looks, early, {count: allowed(count) for count in (early, replicates)})
