"""From rounds to frontiers: each replicate's, their distribution, and the one that can be certified."""

import math
from collections import Counter
from collections.abc import Sequence

from cldd_core.frontier.records import Replicate
from cldd_core.frontier.report import Frontier, FrontierComparison, FrontierCount, HoldRate, ReplicateFrontier
from cldd_core.frontier.rules import Rule
from cldd_core.frontier.spec import Trial
from cldd_core.stats.bounds import lower_bound, sign_test


def replicate_frontier(
    replicate: Replicate, lever: int, rule: Rule, grid: Sequence[float]
) -> ReplicateFrontier:
    """The last severity before the first failure. Holding again later counts for nothing."""
    held = None
    for severity, played in zip(grid, replicate.rounds, strict=False):
        if played.severity != severity:
            raise ValueError(f"Replicate {replicate.replicate} skipped severity {severity}.")
        grade = played.grades[lever]
        if failures := rule.failures(grade):
            share = rule.share_of_step(held.grades[lever], grade) if held else None
            return ReplicateFrontier(
                replicate=replicate.replicate,
                frontier=held.severity if held else None,
                stopped="failed" if held else "failed-at-once",
                failed_at=severity,
                failures=failures,
                crossing=held.severity + share * (severity - held.severity)
                if held and share is not None
                else None,
            )
        held = played
    if len(replicate.rounds) < len(grid):
        raise ValueError(f"Replicate {replicate.replicate} ended early without a failure.")
    return ReplicateFrontier(
        replicate=replicate.replicate, frontier=grid[-1], stopped="grid-ended", failures=[]
    )


def certify(replicates: list[ReplicateFrontier], trial: Trial, alpha: float) -> Frontier:
    """Hold counts only fall as severity rises, so this is fixed-sequence testing: no correction is due.

    The bound needs independent replicates, and a seed that was not chosen for its result.
    """
    reached = [replicate.frontier for replicate in replicates]
    rates = []
    for severity in trial.severities:
        held = sum(frontier is not None and frontier >= severity for frontier in reached)
        bound = lower_bound(held, len(reached), alpha)
        rates.append(
            HoldRate(
                severity=severity,
                held=held,
                replicates=len(reached),
                lower_bound=bound,
                certified=bound >= trial.min_hold_rate,
            )
        )
    middle = sorted(replicates, key=_reach)[(len(replicates) - 1) // 2]
    return Frontier(
        certified=max((rate.severity for rate in rates if rate.certified), default=None),
        median=middle.frontier,
        median_crossing=middle.crossing,
        distribution=[
            FrontierCount(frontier=frontier, replicates=reached.count(frontier))
            for frontier in (None, *trial.severities)
        ],
        hold_rates=rates,
        first_failures=Counter(failure.check for replicate in replicates for failure in replicate.failures),
        replicates=replicates,
    )


def compare(frontier: Frontier, against: Frontier) -> FrontierComparison:
    pairs = [
        (_reach(one)[0], _reach(other)[0])
        for one, other in zip(frontier.replicates, against.replicates, strict=True)
    ]
    further, shorter = sum(one > other for one, other in pairs), sum(one < other for one, other in pairs)
    return FrontierComparison(
        further=further,
        same=len(pairs) - further - shorter,
        shorter=shorter,
        p_value=sign_test(further, shorter),
    )


def _reach(replicate: ReplicateFrontier) -> tuple[float, float]:
    frontier = -math.inf if replicate.frontier is None else replicate.frontier
    return frontier, frontier if replicate.crossing is None else replicate.crossing
