"""The building blocks of a page. Every string is plain text: the templates escape it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["pass", "fail", "caution", "plain", "quiet"]


@dataclass(frozen=True)
class Point:
    x: float
    y: float | None
    """Null leaves a gap."""
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Series:
    label: str
    """Within a chart, the same label gets the same colour and marker."""
    points: Sequence[Point]


@dataclass(frozen=True)
class Panel:
    title: str
    series: Sequence[Series]
    floor: float | None = None
    """Values below this fail, and the region is shaded. Likewise above `ceiling`."""
    ceiling: float | None = None


@dataclass(frozen=True)
class Chart:
    """Small multiples on shared axes."""

    title: str
    caption: str
    x_label: str
    y_label: str
    panels: Sequence[Panel]
    form: Literal["lines", "bars", "reliability"] = "lines"
    percent: bool = False
    ticks: Sequence[tuple[float, str]] = ()
    """Where the x axis is labelled, if not at round numbers."""
    mark: tuple[float, str] | None = None
    """A labelled upright line."""
    baseline: float | None = 0
    """A value that the y axis always takes in."""
    narrow: bool = False
    """A single panel that shares its row with two others."""
    tabulate: bool = False
    """Its figures are the report's main result, so a terminal shows them as a table."""


@dataclass(frozen=True)
class Cell:
    text: str
    tone: Tone = "plain"
    note: str = ""
    """Small print under the text."""


@dataclass(frozen=True)
class Span:
    """An estimate and its interval, drawn in a table's cell. A table's spans share one scale."""

    value: float | None
    low: float | None = None
    high: float | None = None
    limit: float | None = None
    tone: Tone = "plain"


Row = Sequence[str | Cell | Span]


@dataclass(frozen=True)
class TableBlock:
    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Row]
    labels: int = 1
    """How many leading columns hold words. The rest hold figures, and are set to the right."""
    form: Literal["list", "grid"] = "list"
    """A grid fills each cell with its tone."""
    half: bool = False
    """Narrow enough to stand beside another block."""


@dataclass(frozen=True)
class Figure:
    """One number with its name, set large."""

    label: str
    value: str
    note: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Figures:
    items: Sequence[Figure]


@dataclass(frozen=True)
class Swaps:
    """The swap set: who the champion and the challenger each accept."""

    title: str
    both_fund: Figure
    swap_in: Figure
    swap_out: Figure
    both_decline: Figure


@dataclass(frozen=True)
class Bullets:
    title: str
    items: Sequence[str]


Block = Chart | TableBlock | Figures | Swaps | Bullets
Facts = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Section:
    title: str
    lead: str
    blocks: Sequence[Block]
    folded: bool = False
    """Detail that did not decide the verdict. A screen shows it on request, and paper always."""


@dataclass(frozen=True)
class Page:
    title: str
    """The kind of report."""
    subject: str
    verdict: str
    tone: Tone
    boundary: str
    """How far the verdict reaches, in a few plain sentences."""
    standing: str
    """What the report counts for at the gate."""
    figures: Sequence[Figure]
    sections: Sequence[Section]
    assumptions: Facts
    not_claimed: Sequence[str]
    restricted: bool = False
    """It shows figures that a model team must not see."""
    stamp: str = ""
    """The verdict as a script would search a log for it, such as PASSED."""
    model: str = ""
    """The ID of the policy that it judges. Its name heads the page."""
    next_step: str = ""
    limits: Sequence[str] = ()
    """What is not claimed, in everyday words. With these, `not_claimed` and `assumptions` are folded."""
