"""Two recipes' qualifications under one standard, on the same axes."""

from collections.abc import Mapping

from cldd_core.frontier.report import QualificationReport
from cldd_core.render.blocks import Section
from cldd_core.render.frontier.curves import Curves
from cldd_core.render.frontier.sections import hold_grid


def side_by_side(named: Mapping[str, QualificationReport]) -> Section:
    first = next(iter(named.values()))
    # Each recipe takes the place of a lever, so that it gets a line of its own in every world.
    worlds = [
        world.model_copy(
            update={
                "levers": [
                    report.worlds[position].levers[0].model_copy(update={"label": name})
                    for name, report in named.items()
                ]
            }
        )
        for position, world in enumerate(first.worlds)
    ]
    curves = Curves(worlds, first.request.requirement, first.required_severity)
    return Section(
        "Their qualifications",
        "Different recipes get different draws, so a small gap may be chance. "
        "A sweep compares levers on the same draws.",
        [hold_grid(worlds, curves.trial), curves.calibration_error(), *curves.other_checks()],
    )
