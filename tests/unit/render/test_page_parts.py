from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from xml.etree import ElementTree

import matplotlib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cldd_core.frontier.certify import certify
from cldd_core.frontier.report import Failure, ReplicateFrontier
from cldd_core.frontier.spec import Trial
from cldd_core.render import layout, words
from cldd_core.render.blocks import Chart, Panel, Point, Series, Span
from cldd_core.render.drawing import draw
from cldd_core.render.frontier.boundary import statement

GRID = (0, 0.2, 0.4, 0.6)


def world(label, frontiers):
    """`frontiers` counts the draws by their last severity. Each then fails on its swap-ins."""
    failed_at = dict(zip((None, *GRID), (*GRID, None), strict=True))
    draws = [
        ReplicateFrontier(
            replicate=0,
            frontier=frontier,
            stopped="failed",
            failed_at=failed_at[frontier],
            failures=[Failure(check="swap-in-risk", reason="")],
        )
        for frontier, count in frontiers.items()
        for _ in range(count)
    ]
    decision = certify(draws, Trial(severities=GRID), alpha=0.01)
    return SimpleNamespace(label=label, levers=[SimpleNamespace(decision=decision)])


@pytest.mark.parametrize(
    ("worlds", "said"),
    [
        (
            {"flat": {0.2: 3, 0.4: 47}},
            "The recipe held to severity 0.4 on 47 of 50 draws in the flat world. "
            "At 0.6 it broke on 50 of 50, most often because the swap-ins were riskier than priced.",
        ),
        (
            {"flat": {0: 2, 0.6: 48}, "scm": {0.2: 4, 0.6: 46}},
            "The recipe held to severity 0.2 on at least 48 of 50 draws in both worlds. "
            "At 0.4 it broke on 4 of 50 in the scm world, too many to certify, "
            "most often because the swap-ins were riskier than priced.",
        ),
        (
            {"flat": {0.6: 50}, "scm": {None: 50}},
            "At 0, the mildest severity tried, the recipe broke on 50 of 50 draws in the scm world, "
            "most often because the swap-ins were riskier than priced.",
        ),
        (
            {"flat": {0.6: 1}},
            "The recipe held to severity 0.6 on 1 of 1 draw in the flat world. "
            "Nothing harsher was tried. So few draws cannot certify any severity.",
        ),
    ],
)
def test_the_boundary_is_that_of_the_weakest_world(worlds, said):
    assert statement([world(*each) for each in worlds.items()]) == said


def chart_of(*panels, **options):
    return Chart("Title", "", "x", "y", [Panel("", [Series("a", points)]) for points in panels], **options)


def test_a_panel_keeps_nothing_of_the_one_before():
    rising, falling = [Point(0, 0, 0, 1), Point(1, 1, 0, 1)], [Point(0, 1), Point(1, 0)]
    assert draw(chart_of(rising, falling), "c")[1] == draw(chart_of(falling, falling), "c")[1]


def test_threads_and_the_users_own_settings_change_no_drawing():
    charts = [chart_of([Point(0, 0), Point(1, n)]) for n in range(1, 7)]
    alone = [draw(chart, "c") for chart in charts]
    with matplotlib.rc_context({"lines.linestyle": ":", "font.size": 30}), ThreadPoolExecutor(6) as pool:
        assert list(pool.map(draw, charts, "cccccc")) == alone
        assert matplotlib.rcParams["font.size"] == 30


def test_text_in_a_drawing_is_neither_mathematics_nor_markup():
    text = r"$\frac{1$ <b>x</b>"
    (drawing,) = draw(chart_of([Point(0, 1)], mark=(0, text)), "c")
    assert text in [element.text for element in ElementTree.fromstring(drawing).iter("text")]


figures = st.none() | st.floats(-1e9, 1e9).map(lambda value: round(value, 6))


@settings(max_examples=25)
@given(st.lists(st.builds(Point, st.integers(0, 9), figures, figures, figures), min_size=1, max_size=4))
def test_any_figures_can_be_drawn(points):
    (drawing,) = draw(chart_of(points), "c")
    assert "nan" not in drawing.replace("dominant", "")


@given(st.lists(st.builds(Span, figures, figures, figures, figures), min_size=1, max_size=4))
def test_spans_stay_inside_their_cell_and_in_order(spans):
    values = sorted(
        x for span in spans for x in (span.value, span.low, span.high, span.limit) if x is not None
    )
    places = [float(layout.span_scale([spans])(value)[:-1]) for value in values]
    assert [0, *places, 100] == sorted([0, *places, 100])


@pytest.mark.parametrize("spell", [words.number, words.count, words.percent, words.amount, words.p_value])
def test_an_undefined_figure_is_a_dash(spell):
    assert spell(None) == "—" != spell(0)
