"""Fair-lending figures, for any page that has them."""

from collections.abc import Callable, Sequence

from cldd_core.fairness.spec import Attribute, Interval
from cldd_core.render import words
from cldd_core.render.blocks import Block, Bullets, Cell, Row, Section, TableBlock


def fairness_sections(attributes: Sequence[Attribute]) -> list[Section]:
    lead = (
        "An impact ratio is a group's approval rate over the highest group's. Intervals are at 95%. "
        "These figures describe: they are no finding of discrimination, or of compliance."
    )
    return (
        [Section("Fair lending", lead, [b for each in attributes for b in _blocks(each)])]
        if attributes
        else []
    )


def _cell(found: Interval | None, spell: Callable[[float], str] = words.percent) -> Cell:
    if found is None:
        return Cell(words.UNDEFINED, "quiet")
    return Cell(
        spell(found.value),
        note=words.interval(found.low, found.high, spell) if found.low < found.high else "",
    )


def _ratio(value: float) -> str:
    return words.number(value, 2)


def _blocks(attribute: Attribute) -> list[Block]:
    approvals: list[Row] = [
        [
            group.name,
            words.count(group.applicants),
            *(
                cell
                for each in (group.champion, group.challenger)
                for cell in (_cell(each.rate), _cell(each.impact_ratio, _ratio))
            ),
        ]
        for group in attribute.groups
    ]
    prices: list[Row] = [
        [
            group.name,
            *map(words.percent, (group.swapped_in, group.swapped_out, group.mean_pd)),
            _cell(group.bad_rate),
        ]
        for group in attribute.groups
    ]
    proxies = [f"{each.column} (Cramér's V {each.strength:.2f})" for each in attribute.proxies]
    return [
        TableBlock(
            f"Approvals by {attribute.name}",
            "",
            ["Group", "Applicants", "Champion", "Impact ratio", "Challenger", "Impact ratio"],
            approvals,
        ),
        TableBlock(
            f"Swaps and prices by {attribute.name}",
            "The PD and the bad rate are of loans with a known outcome.",
            ["Group", "Swapped in", "Swapped out", "Mean PD", "Bad rate"],
            prices,
        ),
        Bullets(f"Inputs that act as proxies for {attribute.name}", proxies or ["No single input does."]),
    ]
