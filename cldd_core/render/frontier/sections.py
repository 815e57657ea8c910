"""The charts and tables that sweeps and qualifications share."""

from collections.abc import Sequence
from dataclasses import replace

from cldd_core.frontier.report import FrontierReport, HoldRate, SwapCell, SwapCells, WorldResult
from cldd_core.frontier.spec import Trial
from cldd_core.render import words
from cldd_core.render.bands import against_zero, band_cell
from cldd_core.render.blocks import Cell, Chart, Figure, Row, Section, Swaps, TableBlock
from cldd_core.render.frontier.boundary import boundary_of, weakest
from cldd_core.render.frontier.curves import Curves, point_at
from cldd_core.render.frontier.envelope import alarm_table


def sections(report: FrontierReport, curves: Curves) -> list[Section]:
    focus = _focus(report.worlds, curves.required)
    swaps = [
        _swaps(f"Who changes hands: {world.label}", point.swaps)
        for world in report.worlds
        if (point := point_at(world.levers[0], focus))
    ]
    envelopes = {world.label: world.envelope for world in report.worlds}
    if len(envelopes) > 1:
        envelopes["tightest of all"] = report.envelope
    return [
        Section(
            "How far it holds",
            "Severity is how closely past decisions follow true risk: 0 is a coin flip and 1 is perfect.",
            [curves.calibration_error(), curves.distribution(), hold_grid(report.worlds, curves.trial)],
        ),
        Section(
            "The levers compared",
            f"Each lever minus {report.worlds[0].levers[0].label}, draw by draw, with paired 95% intervals.",
            _paired(report.worlds, focus),
        ),
        Section(
            "The decision rule's other checks",
            "A small calibration error is easy to reach, so each draw must pass these too. The lines are "
            "means: single draws cross a limit before their mean does.",
            [replace(chart, narrow=len(chart.panels) == 1) for chart in curves.other_checks()],
        ),
        Section(
            f"The declines at severity {focus:g}",
            "The challenger funds as many applicants as the incumbent. Its swap-ins are the declines that it "
            "would fund, whose outcomes no lender sees. Shares are of all draws together.",
            [curves.reliability(focus), *swaps],
        ),
        Section(
            "What a lender could see",
            "The dials need no declined label, so they can be read on real applications.",
            [curves.dials(), alarm_table(envelopes)],
        ),
        Section("Profit", "Profit is reported and never steers the verdict.", _profit(curves)),
    ]


def _focus(worlds: Sequence[WorldResult], required: float | None) -> float:
    """The severity to show close up: the required one or the breaking one, as near as every draw came."""
    boundary = weakest(worlds)[1]
    edge = boundary.broke.severity if boundary.broke else 1
    ran = min(([point.severity for point in world.levers[0].curve] for world in worlds), key=len)
    return min(ran, key=lambda severity: abs(severity - (edge if required is None else required)))


def _paired(worlds: Sequence[WorldResult], severity: float) -> list[TableBlock]:
    rows: list[Row] = []
    for world in worlds:
        for lever in world.levers:
            if paired := lever.paired:
                change = next(p.figures for p in paired.differences if p.severity == severity)
                draws = paired.decision
                rows.append(
                    [
                        Cell(lever.label, note=world.label),
                        Cell(
                            f"{draws.further} / {draws.same} / {draws.shorter}",
                            note=f"p {words.p_value(draws.p_value)}",
                        ),
                        band_cell(change["emp_world"], lambda profit: words.percent(profit, 2)),
                        band_cell(change["label_cost"], words.count),
                        band_cell(change["declined_ece"]),
                        against_zero(change["declined_ece"]),
                    ]
                )
    columns = ["Lever", "Frontier further / same / shorter", "Profit", "Label cost", "ECE", ""]
    caption = "Left of the upright mark, the lever is better calibrated. The p-values are unadjusted."
    return [TableBlock(f"Differences at severity {severity:g}", caption, columns, rows)] if rows else []


def _swaps(title: str, cells: SwapCells) -> Swaps:
    total = sum(cell.n for _, cell in cells)

    def figure(label: str, cell: SwapCell) -> Figure:
        risk = f"priced at {words.percent(cell.mean_pd)}\ntrue risk {words.percent(cell.true_risk)}"
        return Figure(label, words.percent(words.share(cell.n, total)), risk if cell.n else "nobody")

    return Swaps(
        title,
        figure("Both fund", cells.both_fund),
        figure("Swap-ins", cells.swap_in),
        figure("Swap-outs", cells.swap_out),
        figure("Both decline", cells.both_decline),
    )


def _profit(curves: Curves) -> list[Chart]:
    return [
        curves.figure(
            "emp_world",
            "Profit on the declines at the best cutoff",
            "Priced by the world's loans, as a share of the declines' principal.",
            "Profit",
            percent=True,
        ),
        curves.figure(
            "empc",
            "Expected maximum profit on the declines",
            "The gain over funding them all, for each unit lent.",
            "EMPC",
            percent=True,
        ),
    ]


def hold_grid(worlds: Sequence[WorldResult], trial: Trial) -> TableBlock:
    def cell(rate: HoldRate) -> Cell:
        text = f"{'✓ ' if rate.certified else ''}{rate.held}"
        if not rate.held:
            return Cell(text, "quiet")
        # Rounded down, so that a bound just short of the rate never prints as meeting it.
        return Cell(text, "pass" if rate.certified else "plain", f"≥ {int(100 * rate.lower_bound)}%")

    compared = len(worlds[0].levers) > 1
    return TableBlock(
        f"Draws that held all the way, out of {trial.replicates}",
        "Under each count is the exact lower bound on the hold rate. "
        f"A severity is certified (✓) when that reaches {words.limit(trial.min_hold_rate)}.",
        [
            "" if compared else "World",
            "What broke it first",
            *(f"{severity:g}" for severity in trial.severities),
        ],
        [
            [
                Cell(lever.label, note=world.label) if compared else world.label,
                Cell(boundary_of(lever.decision).cause or "nothing on this grid", "quiet"),
                *map(cell, lever.decision.hold_rates),
            ]
            for world in worlds
            for lever in world.levers
        ],
        labels=2,
        form="grid",
    )
