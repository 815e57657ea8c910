"""Why a recipe does not qualify: a short frontier, mispriced swap-ins, or data that cannot decide."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from cldd_core.frontier.report import Hold, WorldResult
from cldd_core.frontier.spec import FrontierRequirement
from cldd_core.frontier.stopping import Stopping, stopping
from cldd_core.swap_ins.report import OWN, AtLender
from cldd_core.worlds.cohort import BookSource
from cldd_core.worlds.spec import BookWorld, WorldOfBook, WorldSpec

# Defaults among a cohort's graded declines.
TOO_FEW_TO_FAIL, ENOUGH_TO_PASS = 20, 100
NO_SCORE = (
    "Few recipes hold without the score that the lender decided on: add the book with `--incumbent-score`."
)
STEADY = 0.85
"""A check that fails in this share of replicates is not failing by chance."""


def stopping_of(requirement: FrontierRequirement) -> Stopping:
    return stopping(requirement.replicates, requirement.min_hold_rate, requirement.attempt_alpha)


def holds(
    requirement: FrontierRequirement,
    worlds: Sequence[WorldResult],
    at_lenders: Sequence[AtLender],
    books: BookSource,
) -> dict[Hold, list[str]]:
    found: dict[Hold, list[str]] = {}
    for position, (spec, world) in enumerate(zip(requirement.worlds, worlds, strict=True)):
        here = [each for each in at_lenders if each.world == position]
        reasons = list(_at_lenders(here, world.label if len(worlds) > 1 else None))
        short = _short_frontier(requirement, spec, world, books)
        failed = any(each.result == "fail" for each in here)
        failed_both = failed and short and short[0] == "frontier" and _fails_steadily(requirement, world)
        if isinstance(spec, WorldOfBook) and books(spec.book_id).incumbent_score is None:
            reasons = [
                (hold, f"{text} {NO_SCORE}" if hold == "swap-in-risk" else text) for hold, text in reasons
            ]
        if short and (requirement.frontier_decides(spec) or not here or failed_both):
            reasons.append(short)
        for hold, text in reasons:
            found.setdefault(hold, []).append(text)
    return found


def _at_lenders(found: Sequence[AtLender], world: str | None) -> Iterator[tuple[Hold, str]]:
    """Only the worst lender, since the others say the same. More data would not lift a failure."""
    failed = [each for each in found if each.result == "fail"]
    if short := failed or [each for each in found if each.result == "undecided"]:
        worst = max(short, key=_mispricing)
        said = [f.text for f in worst.findings if f.result == worst.result or f.check == "swap-ins"]
        if worst.swap_ins and worst.lender != OWN:
            said.insert(0, f"Under the simulated {worst.lender} lender:")
        if lever := worst.would_hold:
            multiple = f", multiple: {lever.multiple:g}" if lever.multiple > 1 else ""
            said.append(
                "With your current score added, this recipe would have held: "
                f"`lever: {{kind: incumbent-score{multiple}}}`."
            )
        yield "swap-in-risk" if failed else "too-little-data", " ".join([f"In {world}:", *said][not world :])


def _mispricing(found: AtLender) -> float:
    moved = found.swap_ins
    return abs(math.log(max(moved.rate, 1e-9) / max(moved.mean_pd, 1e-9))) if moved else 0


def _failed_checks(requirement: FrontierRequirement, world: WorldResult) -> Counter[str]:
    return Counter(
        failure.check
        for replicate in world.levers[0].decision.replicates
        if replicate.failed_at is not None and replicate.failed_at <= requirement.required_severity
        for failure in replicate.failures
    )


def _fails_steadily(requirement: FrontierRequirement, world: WorldResult) -> bool:
    most = max(_failed_checks(requirement, world).values(), default=0)
    return most >= STEADY * len(world.levers[0].decision.replicates)


def _short_frontier(
    requirement: FrontierRequirement, spec: WorldSpec, world: WorldResult, books: BookSource
) -> tuple[Hold, str] | None:
    frontier = world.levers[0].decision
    rate = frontier.hold_rates[requirement.severities.index(requirement.required_severity)]
    # Short of certified and not yet failed, it was cut short because some other check settled the verdict.
    if rate.certified or not stopping_of(requirement).has_failed(rate.replicates - rate.held):
        return None
    text = (
        f"In {world.label}, {rate.held} of {rate.replicates} replicates held to severity {rate.severity:g}: "
        f"a lower bound of {rate.lower_bound:.3f}, short of {requirement.min_hold_rate:g}. "
        f"Checks that failed: {', '.join(sorted(_failed_checks(requirement, world)))}."
    )
    if isinstance(spec, BookWorld) and (graded := world.levers[0].curve[0].figures["declined_n"]):
        book = books(spec.book_id)
        defaults = graded.mean * book.bad.sum() / book.known.sum()
        if defaults < TOO_FEW_TO_FAIL or (
            defaults < ENOUGH_TO_PASS and not _fails_steadily(requirement, world)
        ):
            more = (
                f"It takes cohorts about {math.ceil(10 * ENOUGH_TO_PASS / max(defaults, 1)) / 10:g} "
                f"times as large."
            )
            return (
                "too-little-data",
                f"{text} Each is graded on about {defaults:.0f} defaults, so that may be noise. {more}",
            )
    return "frontier", text
