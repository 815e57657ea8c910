"""The figures that come from sweeps and from the surface, by their names in the page's template."""

from collections.abc import Iterator
from typing import Any

from benchmarks.results import published
from benchmarks.results.experiments import LEVERS, SEVERITIES, WORLDS
from benchmarks.results.markdown import table
from benchmarks.results.summaries import load


def _reaching(frontier: dict[str, Any], severity: float) -> int:
    return sum(n["replicates"] for n in frontier["distribution"] if (n["frontier"] or 0) >= severity)


def calibration() -> dict[str, object]:
    ours = {(m["world"], m["lever"], m["severity"]): m["declined_ece"] for m in load("levers")["means"]}
    apart = {key: abs(ours[key] - theirs) for key, theirs in published.ECE.items()}
    outside = [key for key, distance in apart.items() if distance > published.ece_tolerance(key[2])]

    def cell(key: tuple[str, str, float]) -> str:
        text = f"{ours[key]:.3f} ({published.ECE[key]:.3f})"
        return f"**{text}**" if key in outside else text

    rows = [[w, lever, *(cell((w, lever, s)) for s in SEVERITIES)] for w in WORLDS for lever in LEVERS]
    return {
        "ece_table": table(["World", "Lever", *(f"{severity:g}" for severity in SEVERITIES)], rows),
        "ece_cells": len(apart),
        "ece_within": len(apart) - len(outside),
        "ece_largest": f"{max(apart.values()):.3f}",
    }


def frontiers() -> dict[str, object]:
    summary = load("levers")
    found = {(one["world"], one["lever"]): one for one in summary["frontiers"]}
    means = {(m["world"], m["lever"], m["severity"]): m for m in summary["means"]}

    def rows() -> Iterator[list[object]]:
        for world in WORLDS:
            held, theirs = _reaching(found[world, "ipw"], 0.4), published.IPW_REACHES_04[world]
            yield ["Replicates in which `ipw` holds to 0.4", world, held, theirs]
        for world in WORLDS:
            median = found[world, "explore"]["median"]
            yield ["Median frontier with `explore`", world, median, published.EXPLORE_FRONTIER[world]]
        for world in WORLDS:
            bought = means[world, "explore", 0.6]["labels_bought"]
            yield ["Labels that it buys at 0.6", world, f"{bought:.0f}", published.LABELS[world]]
        cost = round(means["scm", "explore", 0.6]["label_cost"], -3)
        yield ["Their net cost", "scm", f"${cost:,.0f}", f"${published.SCM_LABEL_COST:,}"]

    def profits(world: str, figure: str) -> Iterator[str]:
        for severity, theirs in zip(SEVERITIES, published.PROFIT[world, figure], strict=False):
            yield f"{means[world, 'naive', severity][figure]:.3f} ({theirs:.3f})"

    return {
        "frontier_table": table(["Figure", "World", "Ours", "Published"], rows()),
        "ipw_held": {world: _reaching(found[world, "ipw"], 0.4) for world in WORLDS},
        "ipw_beyond": sum(_reaching(found[world, "ipw"], 0.6) for world in WORLDS),
        "profit_table": table(
            ["World", "Measure", *(f"{severity:g}" for severity in SEVERITIES[:4])],
            ([world, f"`{figure}`", *profits(world, figure)] for world, figure in published.PROFIT),
        ),
    }


def confounder() -> dict[str, object]:
    surface = load("surface")
    found = {(one["world"], one["strength"]): one for one in surface["frontiers"]}
    strengths = published.FRONTIER_BY_STRENGTH
    rows: list[list[object]] = [["Published median, both worlds", *strengths.values()]]
    for world in WORLDS:
        rows.append([f"Our median, {world}", *(found[world, one]["median"] for one in strengths)])
        rows.append([f"Held to 0.4, {world}", *(_reaching(found[world, one], 0.4) for one in strengths)])
    rises = {(one["world"], one["lever"]): one for one in load("segment")["rises"]}
    return {
        "surface_table": table(["Strength", *(f"{strength:g}" for strength in strengths)], rows),
        "without_confounder": {world: found[world, 0]["median"] for world in WORLDS},
        "surface_hypotheses": table(
            ["Hypothesis", "Floor", "Median", "Up, down", "Adjusted p", "Ours"],
            (
                [
                    one["name"],
                    f"{asked['floor']:g}",
                    f"{one['median']:.2g}",
                    f"{one['positive']}, {one['negative']}",
                    f"{one['holm_p']:.2g}",
                    one["verdict"],
                ]
                for one, asked in zip(surface["hypotheses"], surface["request"]["hypotheses"], strict=True)
            ),
        ),
        "segment_table": table(
            ["World", "`ipw`", "`naive`", "Published"],
            (
                [
                    world,
                    *(f"{rises[world, lever]['mean']:+.3f}" for lever in ("ipw", "naive")),
                    f"{rise:+.3f}",
                ]
                for world, rise in published.SEGMENT_RISE.items()
            ),
        ),
    }
