import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cldd_core.canonical import canonical_bytes
from cldd_core.errors import BadInput
from cldd_core.frontier.spec import Sweep
from cldd_core.frontier.sweep import SWEEP, run_sweep
from cldd_core.jobs import InMemory
from cldd_core.stats.streams import Streams
from cldd_core.worlds.catalog import open_world
from cldd_core.worlds.loans import draw_returns, returns_after
from cldd_core.worlds.spec import BookWorld, FlatWorld, LoanTerms
from tests.support.frontier import QUICK, awkward_book

BOOK = awkward_book()


def cohort_of(**incumbent):
    return open_world(FlatWorld(incumbent=incumbent), None).draw(1000, Streams(0))


@pytest.mark.parametrize("severity", [0, 0.5, 1])
def test_a_cutoff_makes_its_share_of_the_declines(severity):
    cohort = cohort_of(kind="cutoff", score={"years_trading": -1})
    funded = cohort.funded_at(severity, 0.6)[np.argsort(cohort.features["years_trading"].to_numpy())]
    cut = round(400 * severity)
    assert (funded.sum(), funded[:cut].sum()) == (600, 0)
    assert funded[cut : cut + 200].mean() == pytest.approx(600 / (1000 - cut), abs=0.1)
    assert np.array_equal(cohort.bad, cohort_of(kind="blend").bad)


@pytest.mark.parametrize("severity", [0, 1])
def test_a_segment_is_declined_outright_and_the_approval_rate_is_kept(severity):
    top, counted = cohort_of(kind="segment"), cohort_of(kind="segment", column="inquiries", values=[0])
    fifth = top.features["utilisation"] > top.features["utilisation"].quantile(0.8)
    for cohort, members in ((top, fifth), (counted, counted.features["inquiries"] == 0)):
        funded = cohort.funded_at(severity, 0.6)
        assert (funded.sum(), funded[members].sum()) == (600, 0)


def test_a_books_segment_can_be_a_level():
    spec = BookWorld(book_id="b", incumbent={"kind": "segment", "column": "region", "values": ["north"]})
    cohort = open_world(spec, lambda _: BOOK).draw(1000, Streams(0))
    assert set(cohort.features["region"][cohort.funded_at(0, 0.6)].dropna()) == {"south"}


@pytest.mark.parametrize(
    ("incumbent", "learner", "says"),
    [
        ({"kind": "cutoff"}, {}, "no column 'utilisation' in book b.*signal"),
        ({"kind": "cutoff", "score": {"region": 1}}, {}, "holds text"),
        ({"kind": "cutoff", "score": {"signal": 0}}, {}, "ranks nobody"),
        ({"kind": "cutoff", "score": {"blank": 1}}, {}, "'blank' .* ranks nobody"),
        ({"kind": "segment", "column": "signal", "share": 0.5}, {}, "50% of applicants, and 40%"),
        ({"kind": "segment", "column": "region", "values": ["east"]}, {}, "No applicant.*north"),
        ({"kind": "blend"}, {"features": ["signl"]}, "features: There is no column 'signl'"),
        ({"kind": "blend"}, {"params": {"monotone_constraints": {"region": 1}}}, "holds text"),
    ],
)
def test_columns_are_checked_before_any_work(incumbent, learner, says):
    world = {"kind": "book", "book_id": "b", "incumbent": incumbent}
    spec = {"worlds": [world], "recipe": {"learner": {"kind": "xgboost"} | learner}}
    with pytest.raises(BadInput, match=says):
        SWEEP.split(Sweep.parse(spec), InMemory({"b": BOOK}))


def test_interest_on_an_amortising_loan():
    terms = LoanTerms(fee=0, apr=0.12, term_months=36)
    assert 100_000 * returns_after(terms, np.array([36.0]))[0] == pytest.approx(19_571.52, abs=0.01)
    assert LoanTerms.model_validate_json(canonical_bytes(terms)) == terms
    with pytest.raises(BadInput, match="Give one term"):
        LoanTerms.parse({"term_days": 60, "term_months": 2})


@given(st.sampled_from([0, 0.01, 0.35, 1]), st.integers(1, 120), st.floats(0, 1), st.floats(0, 1))
def test_a_monthly_default_agrees_with_a_schedule_kept_by_hand(apr, months, elapsed, recovery):
    payment, made, owed = (
        1 / sum((1 + apr / 12) ** -n for n in range(1, months + 1)),
        int(elapsed * months),
        1.0,
    )
    for _ in range(made):
        owed += owed * apr / 12 - payment
    terms = LoanTerms(apr=apr, term_months=months, recovery_rate=recovery)
    expected = 0.03 + made * payment + recovery * owed - 1
    assert returns_after(terms, np.array([float(made)]))[0] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    "term", [{"term_days": 1}, {"term_days": 60}, {"term_months": 2}, {"term_months": 36}]
)
def test_a_default_always_earns_less_than_a_repaid_loan(term):
    bad = np.arange(2000) > 0
    returns = draw_returns(LoanTerms(**term), bad, np.random.default_rng(0))
    assert returns[bad].max() < returns[0]


def test_loan_terms_change_the_money_and_nothing_else():
    worlds = [{"kind": "flat"}, {"kind": "flat", "economics": {"apr": 0.2, "term_months": 36}}]
    recipe = QUICK | {"lever": {"kind": "anchor"}}
    rows = run_sweep({"recipe": recipe, "worlds": worlds, "replicates": 1, "severities": [0.4]}).rows
    differs = pd.DataFrame(rows).nunique() > 1
    assert set(differs.index[differs]) == {
        "emp_world",
        "label_cost",
        "swap_in_profit",
        "swap_out_profit",
        "world_label",
    }
