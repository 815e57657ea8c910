"""Means over draws with their intervals, as points, series and cells."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from cldd_core.frontier.report import Band
from cldd_core.render import words
from cldd_core.render.blocks import Cell, Panel, Point, Series, Span

Spell = Callable[[float | None], str]


def banded(x: float, band: Band | None) -> Point:
    return Point(x, band.mean, band.low, band.high) if band else Point(x, None)


def band_cell(band: Band | None, spell: Spell = words.number) -> Cell:
    if band is None:
        return Cell(words.UNDEFINED, "quiet")
    return Cell(spell(band.mean), note=words.interval(band.low, band.high, spell))


def against_zero(band: Band | None) -> Span:
    return Span(band.mean, band.low, band.high, limit=0) if band else Span(None, limit=0)


def ticks_at(values: Iterable[float]) -> list[tuple[float, str]]:
    return [(value, f"{value:g}") for value in sorted(set(values))]


def panels_of(points: Iterable[tuple[str, str, Point]], ceiling: float | None = None) -> list[Panel]:
    """Gather (panel, series, point) rows."""
    found: dict[str, dict[str, list[Point]]] = defaultdict(lambda: defaultdict(list))
    for panel, series, point in points:
        found[panel][series].append(point)
    return [
        Panel(title, [Series(*each) for each in series.items()], ceiling=ceiling)
        for title, series in found.items()
    ]
