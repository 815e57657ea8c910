import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from cldd_core.errors import BadInput
from cldd_core.studies.hypotheses import Layout, holm, judge
from cldd_core.studies.hypothesis_spec import Hypothesis
from cldd_core.studies.table import StudyRows


@settings(max_examples=15)  # statsmodels collects garbage in every call
@given(st.lists(st.sampled_from([0.0, 0.01, 1.0]) | st.floats(0, 1), min_size=1, max_size=8))
def test_holm_agrees_with_statsmodels(p_values):
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def table(**arms):
    rows = [
        {"replicate": replicate, "arm": arm, "x": value}
        for arm, values in arms.items()
        for replicate, value in enumerate(values)
    ]
    return StudyRows(rows, max(map(len, arms.values())))


def predict(**changes):
    spec = {"name": "h", "figure": "x", "plus": {"arm": "a"}, "minus": {"arm": "b"}, "direction": "positive"}
    return Hypothesis.parse(spec | changes)


def verdict(rows, **changes):
    return judge([predict(**changes)], rows, 0.05)[0]


def test_the_three_verdicts():
    rows = table(a=np.linspace(1, 2, 10).tolist(), b=[0.0] * 10)
    assert verdict(rows, floor=1.5).verdict == "confirmed"
    assert verdict(rows, floor=1.6).verdict == "not-confirmed"
    assert verdict(rows, direction="negative").verdict == "opposite"
    assert verdict(table(a=[1.0, -1.0] * 5, b=[0.0] * 10)).verdict == "not-confirmed"


def test_p_values_match_a_count_by_hand():
    # One small negative among ten: 11 of 1,024 sign patterns are as lopsided, and 2 have as low a rank sum.
    result = verdict(table(a=[-1.0, *map(float, range(2, 11))], b=[0.0] * 10))
    assert (result.positive, result.negative) == (9, 1)
    assert (result.sign_p, result.wilcoxon_p) == pytest.approx((22 / 1024, 4 / 1024))
    assert result.holm_p == pytest.approx(22 / 1024)


def test_a_grid_step_equals_the_step():
    assert 0.6 - 0.4 < 0.2
    result = verdict(table(a=[0.6, 0.8, 0.4] * 6, b=[0.4, 0.6, 0.2] * 6), floor=0.2)
    assert (result.verdict, set(result.differences)) == ("confirmed", {0.2})


def test_rounding_error_is_no_effect():
    result = verdict(table(a=[0.1 + 0.2] * 20, b=[0.3] * 20))
    assert (result.verdict, result.positive, result.holm_p) == ("not-confirmed", 0, 1)


def test_a_significant_minority_is_no_median_effect():
    assert verdict(table(a=[1.0] * 10 + [0.0] * 15, b=[0.0] * 25)).verdict == "not-confirmed"


@pytest.mark.parametrize("b", [[0.0] * 19 + [None], [0.0] * 19], ids=["null", "absent"])
@pytest.mark.parametrize("minus", ["b", ["b", "c"]], ids=["alone", "in a mean"])
def test_a_missing_cell_fails_closed(b, minus):
    result = verdict(table(a=[1.0] * 20, b=b, c=[0.0] * 20), minus={"arm": minus})
    assert (result.verdict, result.median, result.holm_p) == ("not-confirmed", None, None)
    assert "1 of 20" in result.reason


def test_an_untestable_hypothesis_still_counts_against_the_others():
    rows = table(a=np.linspace(1, 2, 6).tolist(), b=[0.0] * 6, c=[None] * 6)
    assert verdict(rows).verdict == "confirmed"
    first, _ = judge([predict(), predict(minus={"arm": "c"})], rows, 0.05)
    assert (first.verdict, first.holm_p) == ("not-confirmed", pytest.approx(4 / 64))


def test_terms_add_up_to_a_difference_of_differences():
    rows = table(a=[5.0], b=[3.0], c=[2.0], d=[1.0])
    assert verdict(rows, plus=[{"arm": "a"}, {"arm": "d"}], minus=[{"arm": "b"}, {"arm": "c"}]).median == 1


def test_false_verdicts_stay_within_alpha():
    rng, names = np.random.default_rng(0), ["a", "c", "d", "e"]
    family = [predict(name=name, plus={"arm": name}) for name in names]

    def any_false():
        rows = table(b=[0.0] * 25, **{name: rng.standard_normal(25).tolist() for name in names})
        return any(result.verdict != "not-confirmed" for result in judge(family, rows, 0.2))

    assert 0 < np.mean([any_false() for _ in range(150)]) <= 0.2


@given(st.lists(st.sampled_from([-2.0, -0.1, 0.1, 0.2, 1.0, 3.0]), min_size=14, max_size=30))
def test_swapping_the_terms_mirrors_the_verdict(values):
    rows = table(a=values, b=[0.0] * len(values))
    mirrored = verdict(rows, plus={"arm": "b"}, minus={"arm": "a"}, direction="negative")
    assert mirrored.verdict == verdict(rows).verdict


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"figure": "y"}, "hypotheses.0.figure"),
        ({"plus": {"arms": "a"}}, "hypotheses.0.plus"),
        ({"minus": {"arm": ["b", "z"]}}, "hypotheses.0.minus.arm"),
        ({"where": {"arm": "a"}}, "hypotheses.0.plus"),
    ],
)
def test_a_cell_that_will_not_be_run_is_refused(changes, field):
    with pytest.raises(BadInput) as refusal:
        Layout({"arm": ["a", "b"]}, ["x"]).check([predict(**changes)])
    assert refusal.value.field == field
