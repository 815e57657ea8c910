import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from cldd_core.errors import BadInput
from cldd_core.frontier.spec import Sweep
from cldd_core.frontier.sweep import SWEEP, run_sweep
from cldd_core.jobs import InMemory
from cldd_core.learners.design import Design
from cldd_core.learners.fitting import fit_model
from cldd_core.learners.logistic import Logistic
from cldd_core.learners.training import Training
from cldd_core.learners.xgboost import Xgboost
from cldd_core.stats.metrics import auc
from cldd_core.stats.streams import Streams
from cldd_core.worlds import marginals
from cldd_core.worlds.book import Resampled, draw_unobserved
from cldd_core.worlds.catalog import open_world
from cldd_core.worlds.scm import SCM
from cldd_core.worlds.spec import BookWorld, FlatWorld, NonlinearWorld, ScmWorld
from tests.support.frontier import QUICK, awkward_book

ON_A_BOOK = {"worlds": [{"kind": "book", "book_id": "b"}], "recipe": QUICK, "replicates": 2}


@pytest.mark.parametrize("spec", [FlatWorld(), ScmWorld(), ScmWorld(default_rate=0.03, strength=0)])
def test_a_planted_world_has_its_default_rate(spec):
    cohort = open_world(spec, None).draw(50_000, Streams(3))
    assert cohort.true_risk.mean() == pytest.approx(spec.default_rate, abs=0.004)
    assert cohort.features["overdrafts"].isna().equals(cohort.features["has_feed"] == 0)


@pytest.mark.parametrize(
    ("marginal", "distribution"),
    [
        (marginals.gamma(2.0033, 2.9799), stats.gamma(2.0033, scale=2.9799)),
        (marginals.beta(1.6859, 6.0527), stats.beta(1.6859, 6.0527)),
        (marginals.poisson(0.458), stats.poisson(0.458)),
    ],
)
def test_tabulated_quantiles_agree_with_scipy(marginal, distribution):
    z = np.random.default_rng(0).standard_normal(500)
    assert marginal(z) == pytest.approx(distribution.ppf(stats.norm.cdf(z)), rel=1e-3)


def test_the_causal_graph_shapes_the_columns():
    columns = SCM.draw(50_000, np.random.default_rng(0)).terms
    assert np.corrcoef(columns["payroll_regularity"], columns["low_cash_balance"])[0, 1] == pytest.approx(
        0.55, abs=0.02
    )
    assert (columns["earlier_defaults"] <= columns["earlier_loans"]).all()
    assert columns["earlier_defaults"].sum() / columns["earlier_loans"].sum() == pytest.approx(
        0.135, abs=0.01
    )


def test_trees_beat_a_straight_line_in_the_nonlinear_world():
    cohort = open_world(NonlinearWorld(), None).draw(14_000, Streams(3))
    design = Design(cohort.features)
    training, held_out = Training(design.rows(np.arange(4000)), cohort.bad[:4000]), np.arange(4000, 14_000)
    trees, line = (
        auc(fit_model(learner, "none", training, Streams(0))(design.rows(held_out)), cohort.bad[held_out])
        for learner in (Xgboost(), Logistic())
    )
    assert trees > line + 0.03
    assert cohort.true_risk.mean() == pytest.approx(0.17, abs=0.006)
    risk = pd.Series(cohort.true_risk)
    withheld, never_late = (cohort.features[name].isna() for name in ("owner_score", "months_since_late"))
    assert risk[withheld].mean() > 1.5 * risk[~withheld].mean()
    assert risk[never_late].mean() < risk[~never_late].mean()


def test_the_unobserved_term_follows_its_posterior():
    drawn = draw_unobserved(np.full(20_000, -2.0), 0.7, np.ones(20_000, dtype=bool), np.random.default_rng(0))
    grid = np.linspace(-8, 8, 2001)
    assert drawn.mean() == pytest.approx(
        np.average(grid, weights=stats.norm.pdf(grid) * expit(0.7 * grid - 2)), abs=0.02
    )


def test_a_books_cohorts_hold_only_resolved_loans_and_share_no_borrower():
    rows = np.arange(1500)
    known = rows % 5 > 0
    book = awkward_book(
        known=known, bad=awkward_book().bad & known, entities=pd.Series(rows // 3, dtype="str")
    )
    world = Resampled(BookWorld(book_id="b"), book)
    drawn = np.concatenate([world.draw(300, Streams(0), number).features.index for number in (0, 1)])
    assert world.sizes(300, 2) == [300, 200]
    assert known[drawn].all()
    assert len(set(drawn // 3)) == len(drawn) == 500


def test_a_small_book_gets_a_smaller_cohort_and_the_report_says_so():
    report = run_sweep(ON_A_BOOK, {"b": awkward_book(600)}).report
    assert report.worlds[0].applicants == 600
    for caveat in ("the graded cohort has 600", "not for its population", "no evidence about real declines"):
        assert caveat in " ".join(report.notes)


@pytest.mark.parametrize(
    ("book", "changes", "says"),
    [
        (awkward_book(150), {}, "has 150 .* needs 200"),
        (awkward_book(600), {"compare": [{"kind": "retrain"}]}, "needs 4,200.*set applicants to 300"),
        (awkward_book(600, bad=np.arange(600) < 3), {}, "3 borrowers with a bad loan"),
        (awkward_book(600, known=np.zeros(600, dtype=bool)), {}, "has 0 .* needs 200"),
    ],
)
def test_a_book_that_is_too_small_is_refused_before_any_work(book, changes, says):
    with pytest.raises(BadInput, match=says):
        SWEEP.split(Sweep.parse(ON_A_BOOK | changes), InMemory({"b": book}))


def test_rare_defaults_fail_rounds_with_a_reason():
    spec = ON_A_BOOK | {"applicants": 200, "replicates": 6, "stop_at_failure": False}
    rows = run_sweep(spec, {"b": awkward_book(3000, bad=np.arange(3000) < 12)}).rows
    unfitted = [row for row in rows if row["failed_checks"] == "fit"]
    assert unfitted
    for row in unfitted:
        assert (row["declined_ece"], row["holds_calibration"], row["holds_decision"]) == (None, False, False)
        assert "a fit needs 2 of each" in row["undefined"]


def test_the_order_of_a_books_categories_changes_nothing():
    book = awkward_book(600)
    region = book.features["region"].cat.reorder_categories(["south", "north"])
    reordered = awkward_book(600, features=book.features.assign(region=region))
    assert run_sweep(ON_A_BOOK, {"b": book}).rows == run_sweep(ON_A_BOOK, {"b": reordered}).rows
