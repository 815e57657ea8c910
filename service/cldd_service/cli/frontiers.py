"""Sweeps and qualifications as a terminal shows them."""

from cldd_service.cli.envelopes import show_batch, show_envelope
from cldd_service.cli.session import Document, say
from cldd_service.cli.tables import table

COSTS = {
    "declined_ece": "ECE",
    "labels_bought": "labels",
    "label_cost": "their cost",
    "swap_in_profit": "swap-ins' profit",
}


def show_qualification(report: Document) -> None:
    verdict = "PASSED" if report["passed"] else "NOT PASSED"
    needed = f"a certified decision frontier of {report['required_severity']:g} in every world"
    say(f"{verdict}: the standard {report['request']['standard']} needs {needed}.", *report["shortfalls"])
    show_frontiers(report)
    if report["applicants_check"]:
        show_batch(report["applicants_check"], report["envelope"])


def show_frontiers(report: Document) -> None:
    table(
        ["world", "lever", "rule", "certified", "median", "draws that held, by severity"],
        (
            [world["label"], lever["label"], rule, *_frontier_cells(lever[rule])]
            for world in report["worlds"]
            for lever in world["levers"]
            for rule in ("calibration", "decision")
        ),
    )
    _show_levers(report)
    show_envelope(report["envelope"])


def _show_levers(report: Document) -> None:
    """Compared levers and bought labels, at the harshest severity that every replicate ran."""
    rows = []
    for world in report["worlds"]:
        for lever in world["levers"]:
            point, paired = lever["curve"][-1], lever["paired"]
            means = [(point["figures"][name] or {}).get("mean") for name in COSTS]
            gap = _interval(paired["differences"][-1]["figures"]["declined_ece"]) if paired else None
            if len(world["levers"]) > 1 or point["figures"]["labels_bought"]["mean"]:
                rows.append([world["label"], lever["label"], point["severity"], gap, *means])
    if rows:
        table(["world", "lever", "severity", "ECE less the recipe's (95%)", *COSTS.values()], rows)


def _interval(band: Document | None) -> str | None:
    if band is None:
        return None
    ends = "" if band["low"] is None else f" ({band['low']:+.3f} to {band['high']:+.3f})"
    return f"{band['mean']:+.3f}{ends}"


def _frontier_cells(frontier: Document) -> list[object]:
    held = "  ".join(
        f"{rate['severity']:g}: {rate['held']}/{rate['replicates']}"
        for position, rate in enumerate(frontier["hold_rates"])
        if position == 0 or frontier["hold_rates"][position - 1]["held"]
    )
    return [*("none" if frontier[key] is None else frontier[key] for key in ("certified", "median")), held]
