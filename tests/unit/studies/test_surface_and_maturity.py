import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cldd_core.frontier.sweep import run_sweep
from cldd_core.studies import run_study
from cldd_core.studies.maturity import as_of
from tests.support.frontier import QUICK

SHARED = {"recipe": QUICK, "replicates": 3, "applicants": 1500}


def test_a_surface_agrees_with_the_sweep_and_the_counterfactual_study():
    shared, world = SHARED | {"severities": [0, 0.4, 0.8, 1]}, {"kind": "scm", "strength": 1.5}
    surface = run_study({"kind": "surface", "strengths": [0, 1.5], "gap_severities": [0.3], **shared}).report
    (swept,) = run_sweep({"worlds": [world], **shared}).report.worlds[0].levers
    asked = run_study({"kind": "counterfactual", "world": world, **SHARED, "severities": [0.3]}).report

    frontiers = {one.rule: one for one in surface.frontiers if (one.world, one.strength) == ("scm", 1.5)}
    assert frontiers["calibration"].distribution == swept.calibration.distribution
    assert frontiers["decision"].distribution == swept.decision.distribution
    cells = {(cell.world, cell.strength, cell.severity): cell for cell in surface.cells}
    assert cells["scm", 1.5, 0.4].declined_ece == swept.curve[1].figures["declined_ece"]
    assert cells["scm", 1.5, 0.4].declined_ece != cells["scm", 0, 0.4].declined_ece
    assert cells["scm", 1.5, 0.3].counterfactual_gap.mean == pytest.approx(asked.errors[1].gap.band.mean)
    assert cells["scm", 1.5, 1].declined_ece is cells["flat", 0, 0.3].counterfactual_gap is None


def test_each_view_by_hand():
    pd, bad = np.array([0.9, 0.8, 0.7, 0.1]), np.array([True, False, True, False])
    mature, resolved, as_good = as_of(pd, bad, np.array([False, True, True, True]))
    assert [row["prevalence"] for row in (mature, resolved, as_good)] == pytest.approx([1 / 2, 1 / 3, 1 / 4])
    precision = [row["average_precision"] for row in (mature, resolved, as_good)]
    assert precision == pytest.approx([(1 + 2 / 3) / 2, 1 / 2, 1 / 3])


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans(), st.booleans()), min_size=1, max_size=20))
def test_provisional_views_never_read_a_label_that_has_not_arrived(loans):
    pd, bad, known = map(np.array, zip(*loans, strict=True))
    mature, *provisional = as_of(pd, bad, known)
    for row, other in zip(provisional, as_of(pd, bad ^ ~known, known)[1:], strict=True):
        assert (row["prevalence"], row["average_precision"]) == (
            other["prevalence"],
            other["average_precision"],
        )
        assert (row["average_precision"] is None) == bool(row["undefined"])
    assert mature["prevalence_at_least"] <= mature["prevalence"] <= mature["prevalence_at_most"]


@pytest.mark.parametrize(("bad_days", "good_days", "sign"), [(21, 5, -1), (5, 21, 1)])
def test_dropping_unresolved_loans_favours_the_faster_outcome(bad_days, good_days, sign):
    delays = {"bad_delay": {"mean_days": bad_days}, "good_delay": {"mean_days": good_days}}
    report = run_study({"kind": "maturity", "lags": [3, 14, 365], **SHARED, **delays}).report
    rate = {(point.lag, point.view): point.prevalence.mean for point in report.points}
    early, later, final = (rate[lag, "resolved-only"] - rate[lag, "mature"] for lag in (3, 14, 365))
    assert sign * early > sign * later > final == 0
    assert rate[3, "unresolved-as-good"] < rate[3, "mature"]
