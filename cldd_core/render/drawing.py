"""A chart's panels as inline SVG. Titles and legends stay in HTML, which can show any alphabet."""

import io
import math
import re
import threading
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from cldd_core.render import layout
from cldd_core.render.blocks import Chart, Panel, Series

INK, FAINT, FAIL = "#566273", "#e6e9ee", "#b3361b"
# In pixels. A phone and half a sheet of A4 are both this wide, so text keeps its size on either.
WIDTH, HEIGHT, LEFT, BOTTOM, TOP, RIGHT = 330, 216, 58, 42, 8, 10
LETTER = 8  # pixels
MOST_TICKS = 7
MOST_BANDS = 4  # more bands would overlap too much to read

STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "cldd",
    "text.parse_math": False,
    "font.size": 13,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": "#aab3c0",
    "axes.labelcolor": INK,
    "axes.axisbelow": True,
    "xtick.color": INK,
    "ytick.color": INK,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 6,
    "ytick.major.pad": 6,
    "grid.color": FAINT,
}

# Matplotlib's settings and font cache are global to the process.
_one_at_a_time = threading.Lock()


def draw(chart: Chart, name: str) -> list[Markup]:
    """One drawing for each panel. `name` keeps their element IDs apart from other charts' in the page."""
    with _one_at_a_time, style.context(["default", STYLE]):
        # Creating axes is slower than drawing on them, so all panels reuse one pair.
        figure, axes = _frame(chart)
        drawings = []
        for position, panel in enumerate(chart.panels):
            scenery = set(axes.get_children())
            _plot(axes, chart, panel)
            text = io.StringIO()
            figure.savefig(text, format="svg", transparent=True)
            drawings.append(_inline(text.getvalue(), f"{name}-{position}", f"{chart.title}: {panel.title}"))
            for artist in set(axes.get_children()) - scenery:
                artist.remove()
        return drawings


def picture(chart: Chart) -> bytes:
    """The first panel with its legend, as a PNG file."""
    with _one_at_a_time, style.context(["default", STYLE, {"font.size": 9.5}]):
        figure, axes = _frame(chart)
        _plot(axes, chart, chart.panels[0])
        keys = [Line2D([], [], color=pen.colour, label=name) for name, pen in layout.pens(chart).items()]
        axes.legend(handles=keys, frameon=False, loc="center left")
        figure.savefig(file := io.BytesIO(), format="png", dpi=220)
        return file.getvalue()


def _frame(chart: Chart) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH / 72, HEIGHT / 72), dpi=72)
    axes = figure.add_axes(
        (LEFT / WIDTH, BOTTOM / HEIGHT, 1 - (LEFT + RIGHT) / WIDTH, 1 - (BOTTOM + TOP) / HEIGHT)
    )
    xs, ys = _ranges(chart)
    axes.set(xlim=xs, ylim=ys, xlabel=chart.x_label, ylabel=chart.y_label)
    axes.xaxis.set_label_coords(0.5, -0.15)
    axes.yaxis.set_label_coords(-(LEFT - 14) / (WIDTH - LEFT - RIGHT), 0.5)
    axes.grid(axis="y")
    spell = _as_percent if chart.percent else _as_number
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=chart.form == "bars"))
    axes.yaxis.set_major_formatter(spell)
    longest = max((len(label) for _, label in chart.ticks), default=0)
    room = max(1, min(MOST_TICKS, (WIDTH - LEFT - RIGHT) // (LETTER * longest + 4)))
    if ticks := chart.ticks[:: math.ceil(len(chart.ticks) / room) or 1]:
        axes.set_xticks([x for x, _ in ticks], [label for _, label in ticks])
    else:
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=xs[1] > 3))
        axes.xaxis.set_major_formatter(spell if chart.form == "reliability" else _as_number)
    if chart.form == "reliability":
        axes.plot(xs, xs, color=INK, linewidth=1, linestyle=(0, (2, 3)))
    if chart.mark:
        x, label = chart.mark
        side = 1 if x < sum(xs) / 2 else -1
        axes.axvline(x, color=INK, linewidth=1, linestyle=(0, (2, 3)))
        where: dict[str, Any] = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
        axes.annotate(label, (x, 1), (5 * side, -14), color=INK, ha="left" if side > 0 else "right", **where)
    return figure, axes


def _ranges(chart: Chart) -> tuple[tuple[float, float], tuple[float, float]]:
    points = layout.points(chart)
    xs = [*(point.x for point in points), *(x for x, _ in chart.ticks), *(chart.mark or ())[:1]]
    limits = [limit for panel in chart.panels for limit in (panel.floor, panel.ceiling)]
    ys = [chart.baseline, *limits, *(point.y for point in points)]
    # A band from two or three draws can be very wide. Clip it so that the curve stays readable.
    least, most = layout.extent(ys, 0.5)
    ys += [min(max(end, least), most) for p in points for end in (p.low, p.high) if end is not None]
    if chart.form == "reliability":
        square = (0, min(1, layout.extent([0, *xs, *ys], 0.06)[1]) + 0.02)
        return square, square
    low, high = layout.extent(ys, 0.1)
    has_limit = any(limit is not None for limit in limits)  # such a figure is never negative
    if chart.baseline == 0 and (has_limit or all(y is None or y >= 0 for y in ys)):
        low = 0
    across = (min(xs) - 0.6, max(xs) + 0.6) if chart.form == "bars" else layout.extent(xs, 0.05)
    return across, (low, high)


def _plot(axes: Axes, chart: Chart, panel: Panel) -> None:
    pens = layout.pens(chart)
    for limit, edge in zip((panel.floor, panel.ceiling), axes.get_ylim(), strict=True):
        if limit is not None:
            axes.axhspan(limit, edge, color=FAIL, alpha=0.05, linewidth=0)
            axes.axhline(limit, color=FAIL, linewidth=1.1, linestyle=(0, (5, 3)))
    if chart.form == "bars":
        _bars(axes, panel, pens)
        return
    # The first series is the page's subject, so it is drawn last and on top.
    for position, series in reversed(list(enumerate(panel.series))):
        if position and len(panel.series) > MOST_BANDS:
            series = replace(series, points=[replace(p, low=None, high=None) for p in series.points])
        _line(axes, series, pens[series.label])


def _line(axes: Axes, series: Series, pen: layout.Pen) -> None:
    xs = [point.x for point in series.points]
    ys, lows, highs = (
        [math.nan if (value := getattr(point, part)) is None else value for point in series.points]
        for part in ("y", "low", "high")
    )
    if len(xs) == 1:
        axes.vlines(xs, lows, highs, color=pen.colour, alpha=0.25, linewidth=8)
    elif any(point.low is not None for point in series.points):
        axes.fill_between(xs, lows, highs, color=pen.colour, alpha=0.16, linewidth=0)
    size = (6.5 if len(pen.corners) > 6 else 8) * (1 if len(xs) < 15 else 0.6)
    axes.plot(
        xs, ys, color=pen.colour, linewidth=1.9, marker=pen.corners, markersize=size, mew=0, clip_on=False
    )


def _bars(axes: Axes, panel: Panel, pens: Mapping[str, layout.Pen]) -> None:
    width = 0.8 / len(panel.series)
    for position, series in enumerate(panel.series):
        for point in series.points:
            if point.y:
                x = point.x - 0.4 + width * (position + 0.5)
                axes.bar(x, point.y, width * 0.92, color=pens[series.label].colour)
                if len(series.points) <= MOST_TICKS:
                    axes.text(x, point.y, f"{point.y:,g}", ha="center", va="bottom", color=INK)


def _as_percent(value: float, _: float) -> str:
    return f"{_as_number(100 * value, _)}%"


def _as_number(value: float, _: float) -> str:
    size, suffix = next((s for s in ((1e9, "bn"), (1e6, "m"), (1e3, "k")) if abs(value) >= s[0]), (1, ""))
    return f"{round(value / size, 10):zg}{suffix}".replace("-", "\N{MINUS SIGN}")


def _inline(document: str, name: str, label: str) -> Markup:
    """Turn a file's SVG into an element with no inline styles, which a strict content policy would block."""
    root = ElementTree.fromstring(document)
    for element in root.iter():
        element[:] = [child for child in element if not child.tag.endswith(("}metadata", "}style"))]
        element.tag, element.tail = element.tag.rpartition("}")[2], None
        styles = re.findall(r"([\w-]+): ([^;]+)", element.attrib.pop("style", ""))
        given = {key.rpartition("}")[2]: value for key, value in [*element.attrib.items(), *styles]}
        element.attrib = {
            key: _attribute(key, value, name)
            for key, value in given.items()
            if key != "font-family" and (key, element.tag) != ("id", "g")
        }
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": label}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _attribute(key: str, value: str, name: str) -> str:
    if key == "id":
        return f"{name}{value}"
    if key in ("href", "clip-path"):
        return value.replace("#", f"#{name}")
    return " ".join(re.sub(r"(\.\d\d)\d+", r"\1", value).split())
