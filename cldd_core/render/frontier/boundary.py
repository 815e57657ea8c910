"""How far a recipe held and why it broke, in words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from cldd_core.frontier.report import Check, Frontier, HoldRate, WorldResult
from cldd_core.render.words import plural, sentences

CAUSES: dict[Check, str] = {
    "fit": "no model could be fitted",
    "ece": "calibration error on declines was too high",
    "observed-ratio": "it misjudged the declines' default rate",
    "auc": "it could not rank the declines",
    "swap-in-risk": "the swap-ins were riskier than priced",
}


@dataclass(frozen=True)
class Boundary:
    held: HoldRate | None
    """The last severity that is certified, or that every draw survived."""
    broke: HoldRate | None
    """The next one on the grid."""
    cause: str | None
    """What stopped the most draws by then."""

    @property
    def reach(self) -> tuple[float, int]:
        """Orders boundaries from the weakest."""
        rate = self.broke or self.held
        return self.held.severity if self.held else -1, rate.held if rate else 0


def boundary_of(frontier: Frontier) -> Boundary:
    rates = frontier.hold_rates
    broke = next((rate for rate in rates if not rate.certified and rate.held < rate.replicates), None)
    before = rates[: rates.index(broke)] if broke else rates
    checks = Counter(
        failure.check
        for replicate in frontier.replicates
        if broke and replicate.failed_at is not None and replicate.failed_at <= broke.severity
        for failure in replicate.failures
    )
    cause = CAUSES[checks.most_common(1)[0][0]] if checks else None
    return Boundary(before[-1] if before else None, broke, cause)


def weakest(worlds: Sequence[WorldResult]) -> tuple[WorldResult, Boundary]:
    """The world in which the recipe's own lever gave way first."""
    each = [(world, boundary_of(world.levers[0].decision)) for world in worlds]
    return min(each, key=lambda pair: pair[1].reach)


def statement(worlds: Sequence[WorldResult]) -> str:
    world, boundary = weakest(worlds)
    held, broke = boundary.held, boundary.broke
    place = f"the {world.label} world"
    opening = closing = None
    if held:
        position = world.levers[0].decision.hold_rates.index(held)
        fewest = min(other.levers[0].decision.hold_rates[position].held for other in worlds)
        at_least = "at least " if len(worlds) > 1 and fewest < held.replicates else ""
        everywhere = {1: place, 2: "both worlds"}.get(len(worlds), f"all {len(worlds)} worlds")
        opening = (
            f"The recipe held to severity {held.severity:g} on {at_least}{fewest} of "
            f"{plural(held.replicates, 'draw')} in {everywhere}."
        )
    if broke:
        start = f"At {broke.severity:g}" + (" it" if held else ", the mildest severity tried, the recipe")
        where = f" in {place}" if len(worlds) > 1 or not held else ""
        draws = broke.replicates if held else plural(broke.replicates, "draw")
        closing = (
            f"{start} broke on {broke.replicates - broke.held} of {draws}"
            f"{where}{', too many to certify' if 2 * broke.held > broke.replicates else ''}, "
            f"{'most often ' if broke.replicates - broke.held > 1 else ''}because {boundary.cause}."
        )
    too_few = "So few draws cannot certify any severity." if held and not held.certified else None
    return sentences(opening, closing or "Nothing harsher was tried.", too_few)
