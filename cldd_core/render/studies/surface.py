"""The page of a surface study."""

from cldd_core.render import words
from cldd_core.render.bands import banded, panels_of, ticks_at
from cldd_core.render.blocks import Cell, Chart, Figure, Page, Section, TableBlock
from cldd_core.render.studies.study import study_page
from cldd_core.studies.report import SurfaceCell, SurfaceReport


def surface(document: object) -> Page:
    report = SurfaceReport.model_validate(document)
    request = report.request
    weakest, strongest = request.strengths[0], request.strengths[-1]
    medians = {
        strength: words.severity(
            words.lowest(
                f.median for f in report.frontiers if (f.strength, f.rule) == (strength, "calibration")
            )
        )
        for strength in (weakest, strongest)
    }
    start, end = medians[weakest], medians[strongest]
    verdict = (
        f"As hidden risk grows, the calibration frontier goes from {start} to {end}"
        if start != end
        else f"The calibration frontier is {start} at strength {words.listed(map(words.severity, medians))}"
    )
    note = "median, in the weakest world"
    lead = "Strength is the weight of a risk that the incumbent sees and no model does."
    return study_page(
        "Surface study",
        verdict,
        report,
        request,
        [Figure(f"Frontier at strength {strength:g}", median, note) for strength, median in medians.items()],
        [
            Section("The frontier, by hidden strength and severity", lead, _grids(report)),
            Section("The counterfactual gap", "", _gap(report)),
        ],
        [
            (
                "Strengths",
                f"{words.listed(map(words.severity, request.strengths))}, in place of each world's own",
            )
        ],
    )


def _grids(report: SurfaceReport) -> list[TableBlock]:
    request = report.request
    cells = {(cell.world, cell.strength, cell.severity): cell for cell in report.cells}
    frontiers = {(f.world, f.strength, f.rule): f for f in report.frontiers}

    def shade(cell: SurfaceCell) -> Cell:
        note = f"ECE {cell.declined_ece.mean:.3f}" if cell.declined_ece else ""
        if not cell.held:
            return Cell(words.count(cell.held), "quiet", note)
        return Cell(str(cell.held), "pass" if cell.held == request.replicates else "caution", note)

    def row(world: str, strength: float) -> list[str | Cell]:
        rules = [frontiers[world, strength, "decision"], frontiers[world, strength, "calibration"]]
        return [
            words.severity(strength),
            *(
                Cell(f"median {words.severity(f.median)}", note=f"certified {words.severity(f.certified)}")
                for f in rules
            ),
            *(shade(cells[world, strength, severity]) for severity in request.severities),
        ]

    return [
        TableBlock(
            world.kind,
            f"Draws, of {request.replicates}, that held the calibration rule as far as each severity.",
            [
                "Strength",
                "Decision frontier",
                "Calibration frontier",
                *map(words.severity, request.severities),
            ],
            [row(world.kind, strength) for strength in request.strengths],
            labels=3,
            form="grid",
        )
        for world in request.worlds
    ]


def _gap(report: SurfaceReport) -> list[Chart]:
    panels = panels_of(
        (cell.world, f"severity {cell.severity:g}", banded(cell.strength, cell.counterfactual_gap))
        for cell in report.cells
        if cell.counterfactual_gap
    )
    title = "Naive error minus g-computation's"
    caption = "On queries that propagate strongly. Above 0, g-computation is better."
    ticks = ticks_at(report.request.strengths)
    return (
        [Chart(title, caption, "Strength", "Gap in error", panels, ticks=ticks, tabulate=True)]
        if panels
        else []
    )
