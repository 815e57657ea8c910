"""What templates and drawings must agree on: colours, markers, scales and column counts."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from cldd_core.render import words
from cldd_core.render.blocks import Chart, Point, Row, Span, TableBlock

# Okabe and Ito's colours, then Paul Tol's muted ones. Markers differ too, so a grey print still reads.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#332288", "#56b4e9", "#882255", "#555555")
# Regular polygons: sides, and the turn of the first corner in degrees.
SHAPES = ((16, 0), (4, 45), (3, 90), (4, 0), (3, 270), (5, 90), (3, 0))
COLUMNS_THAT_FIT = {"phone": 3, "half": 5, "paper": 9, "screen": 13}


@dataclass(frozen=True)
class Pen:
    colour: str
    corners: tuple[tuple[float, float], ...]


def pens(chart: Chart) -> dict[str, Pen]:
    labels = dict.fromkeys(series.label for panel in chart.panels for series in panel.series)
    return {
        label: Pen(COLOURS[n % len(COLOURS)], _polygon(*SHAPES[n % len(SHAPES)]))
        for n, label in enumerate(labels)
    }


def _polygon(sides: int, turn: float) -> tuple[tuple[float, float], ...]:
    angles = [math.radians(turn + 360 * corner / sides) for corner in range(sides + 1)]
    return tuple((round(math.cos(angle), 2), round(math.sin(angle), 2)) for angle in angles)


def across(chart: Chart) -> int:
    """Choose how many panels go in a row."""
    return {1: 1, 2: 2, 4: 2}.get(len(chart.panels), 3)


def room_needed(table: TableBlock) -> str:
    """The narrowest page on which a table's columns fit side by side."""
    return next((room for room, most in COLUMNS_THAT_FIT.items() if len(table.columns) <= most), "none")


def points(chart: Chart) -> list[Point]:
    every = (point for panel in chart.panels for series in panel.series for point in series.points)
    return [point for point in every if point.y is not None]


def extent(values: Iterable[float | None], margin: float) -> tuple[float, float]:
    known = [value for value in values if value is not None] or [0]
    low, high = min(known), max(known)
    room = margin * (high - low or abs(high) or 1)
    return low - room, high + room


def span_scale(rows: Sequence[Row]) -> Callable[[float], str]:
    """Return a function that places a value on the scale shared by a table's spans."""
    spans = [cell for row in rows for cell in row if isinstance(cell, Span)]
    low, high = extent((x for s in spans for x in (0, s.value, s.low, s.high, s.limit)), 0.04)
    return lambda value: f"{100 * (value - low) / (high - low):.2f}%"


def as_table(chart: Chart) -> TableBlock:
    """A chart's figures, for screen readers and for quoting."""
    spell, named = words.percent if chart.percent else words.number, dict(chart.ticks)
    rows = [
        [panel.title, series.label, named.get(p.x, f"{p.x:.4g}"), spell(p.y), spell(p.low), spell(p.high)]
        for panel in chart.panels
        for series in panel.series
        for p in series.points
    ]
    return TableBlock(
        "", "", ["Panel", "Series", chart.x_label, chart.y_label, "Low", "High"], rows, labels=2
    )


def by_series(chart: Chart) -> TableBlock:
    """A chart's values with a row for each line."""
    spell, named = words.percent if chart.percent else words.amount, dict(chart.ticks)
    places = sorted({point.x for point in points(chart)})
    rows = [
        [
            panel.title,
            series.label,
            *(spell(next((p.y for p in series.points if p.x == x), None)) for x in places),
        ]
        for panel in chart.panels
        for series in panel.series
    ]
    return TableBlock(chart.title, "", ["", chart.x_label, *(named.get(x, f"{x:.4g}") for x in places)], rows)
