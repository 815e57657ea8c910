import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from cldd_core.canonical import canonical_bytes, digest_of
from cldd_core.frontier.dials import read_dials
from cldd_core.frontier.grading import grade
from cldd_core.frontier.report import SweepReport
from cldd_core.frontier.spec import Sweep
from cldd_core.frontier.sweep import SWEEP, run_sweep
from cldd_core.jobs import InMemory
from cldd_core.learners.design import Design
from cldd_core.levers.lender import Declines
from cldd_core.levers.propensity import cross_fitted_propensity
from cldd_core.stats.streams import Streams
from cldd_core.worlds.cohort import Cohort
from tests.support.frontier import QUICK

SMALL = {"recipe": QUICK | {"calibration": "isotonic"}, "replicates": 3, "applicants": 1000}
OTHERS = [{"kind": "retrain"}, {"kind": "ipw"}]


def python(code, **env):
    return subprocess.check_output([sys.executable, "-c", code], env=os.environ | env, text=True).strip()


def test_grading_by_hand():
    bad = np.array([0, 0, 1, 1, 0, 1, 1], dtype=bool)
    funded, pd = np.arange(7) < 3, np.array([0.05, 0.15, 0.85, 0.12, 0.45, 0.65, 0.95])
    amount, profit = np.full(7, 100.0), np.where(bad, -5.0, 10.0)
    cohort = Cohort(None, bad, np.full(7, 0.3), None, None, amount, profit)
    declines = Declines(lambda rows: bad[rows], allowance=1)
    assert declines.buy(np.array([6])).tolist() == [True]
    graded = grade(cohort, funded, pd, declines, np.zeros(7))
    expected = {
        "declined_n": 3,
        "declined_rate": 2 / 3,
        "declined_ece": (0.88 + 0.45 + 0.35) / 3,
        "declined_auc": 0.5,
        "observed_ratio": 2 / 1.22,
        "swap_in_n": 1,
        "swap_in_rate": 1,
        "swap_in_ratio": 0.3 / 0.12,
        "labels_bought": 1,
        "label_cost": 5,
        "label_principal": 100,
        "swap_in_profit": -5,
        "swap_out_profit": -5,
        "emp_world": 5 / 300,
    }
    assert {name: graded.figures[name] for name in expected} == pytest.approx(expected)
    assert [cell.n for cell in graded.swaps.values()] == [2, 1, 1, 2]
    assert "not a probability" in grade(cohort, funded, pd * np.nan, declines, np.zeros(7)).unfitted
    with pytest.raises(ValueError, match="may buy 1"):
        declines.buy(np.array([5]))


def test_adding_levers_worlds_or_severities_changes_no_other_number():
    alone = run_sweep(SMALL | {"worlds": [{"kind": "scm"}], "severities": [0.4], "replicates": 2}).rows
    recipe = SMALL["recipe"] | {"lever": {"kind": "ipw"}}
    more = {"recipe": recipe, "compare": [*OTHERS, {"kind": "naive"}], "severities": [0, 0.4]}
    among_others = run_sweep(SMALL | more | {"stop_at_failure": False}).rows
    assert len(among_others) == 2 * 3 * 2 * 3
    assert all(row in among_others for row in alone)


def test_results_do_not_depend_on_process_order_threads_or_storage():
    spec = SMALL | {
        "recipe": {"learner": {"kind": "sklearn-gbm", "params": {"max_iter": 10}}},
        "replicates": 2,
    }
    sweep, inputs = Sweep.parse(spec), InMemory()
    stored = [
        canonical_bytes(SWEEP.run(sweep, unit, inputs)) for unit in reversed(SWEEP.split(sweep, inputs))
    ]
    here = SWEEP.assemble(
        sweep, [SWEEP.result.model_validate_json(each) for each in reversed(stored)], inputs
    )
    elsewhere = python(
        "from cldd_core.frontier.sweep import run_sweep; from cldd_core.canonical import digest_of;"
        f"found = run_sweep({spec}); print(digest_of([found.report, found.rows]))",
        PYTHONHASHSEED="7",
        OMP_NUM_THREADS="2",
        OPENBLAS_NUM_THREADS="2",
    )
    assert elsewhere == digest_of([here.report, here.rows])
    assert SweepReport.parse(json.loads(canonical_bytes(here.report))) == here.report


def test_splitting_a_job_loads_no_learner():
    loaded = python(
        "import sys, cldd_core.frontier.qualification; from cldd_core.frontier.sweep import *;"
        "SWEEP.split(Sweep(), InMemory()); print({'sklearn', 'xgboost', 'scipy.stats'} & set(sys.modules))"
    )
    assert loaded == "set()"


def test_stopping_early_loses_no_frontier_and_curves_leave_out_survivors():
    spec = SMALL | {"worlds": [{"kind": "flat"}], "compare": OTHERS, "replicates": 6}
    stopped, full = run_sweep(spec), run_sweep(spec | {"stop_at_failure": False})
    assert len(stopped.rows) < len(full.rows)
    for short, long in zip(stopped.report.worlds[0].levers, full.report.worlds[0].levers, strict=True):
        assert (short.calibration, short.decision) == (long.calibration, long.decision)
        assert short.curve == long.curve[: len(short.curve)]

    rows = pd.DataFrame(stopped.rows).query("lever == 'naive'").groupby("severity")
    curve = stopped.report.worlds[0].levers[0].curve
    assert [point.severity for point in curve] == [severity for severity, ran in rows if len(ran) == 6]
    for point in curve:
        ran = rows.get_group(point.severity)
        assert point.figures["declined_ece"].mean == pytest.approx(ran["declined_ece"].mean())
        assert sum(each.n for each in point.reliability) == ran["declined_n"].sum()
        assert point.swaps.swap_in.n == point.swaps.swap_out.n == ran["swap_in_n"].sum()


def test_dials_read_a_coin_flip_as_no_selection_and_a_cutoff_as_total():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.standard_normal((1500, 12)))

    def dials(funded):
        return read_dials(cross_fitted_propensity(Design(features), funded, Streams(0)), funded)

    coin_flip, cutoff = dials(rng.random(1500) < 0.6), dials(features[3].to_numpy() < 0.1)
    assert coin_flip["propensity_auc"] == pytest.approx(0.5, abs=0.05)
    assert (coin_flip["ess_ratio"], coin_flip["low_propensity_share"]) == pytest.approx((1, 0), abs=0.05)
    assert cutoff["propensity_auc"] > 0.98
    assert cutoff["low_propensity_share"] > 0.9
