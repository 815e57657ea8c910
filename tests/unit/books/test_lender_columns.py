"""Scores, weights, dates and repeat borrowers, as lenders export them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from cldd_core.books.borrowers import borrowers
from cldd_core.books.build import read_book
from cldd_core.books.periods import periods
from cldd_core.books.spec import BookSpec
from cldd_core.books.storage import from_bytes, to_bytes
from cldd_core.errors import BadInput
from cldd_core.frontier.sweep import run_sweep
from tests.support.lenders import LINEAR, ONE_BOOK, lender, qualify, read

TABLE, _ = lender(3000)
RISK = (600 - TABLE.score) / 40


@pytest.mark.parametrize(
    ("score", "options", "reading"),
    [
        (TABLE.score, {}, ("points", "safer")),
        (1000 - TABLE.score, {}, ("points", "riskier")),
        (expit(RISK - 2), {}, ("pd", "riskier")),
        (100 * expit(RISK - 3), {}, ("pd", "riskier")),
        (RISK.rank(pct=True) * 100, {"incumbent_scale": "rank"}, ("rank", "riskier")),
        (
            pd.qcut(RISK, 7, labels=list("ABCDEFG")).astype(str),
            {"incumbent_scale": "band"},
            ("band", "riskier"),
        ),
    ],
)
def test_every_scale_gives_the_same_log_odds_and_is_no_feature(score, options, reading):
    book, summary = read(TABLE.assign(score=score), **options)
    assert tuple(dict(summary.incumbent_score).values()) == reading
    assert np.corrcoef(book.incumbent_score, RISK)[0, 1] > (0.96 if "band" in reading else 0.995)
    assert list(book.features) == ["debt", "income"]
    assert np.array_equal(from_bytes(to_bytes(book)).incumbent_score, book.incumbent_score)


@pytest.mark.parametrize(
    ("score", "options", "field"),
    [
        (RISK.rank(pct=True) * 100, {}, "incumbent_scale"),
        (pd.qcut(RISK, 10, labels=False), {}, "incumbent_scale"),
        (np.random.default_rng(1).normal(600, 40, len(TABLE)), {}, "incumbent_higher_is"),
        (TABLE.score, {"incumbent_higher_is": "riskier"}, "incumbent_higher_is"),
        (TABLE.score.where(TABLE.funded == 1), {}, "incumbent_score"),
        (600, {}, "incumbent_score"),
    ],
)
def test_a_score_that_is_unclear_is_refused_with_the_option_that_settles_it(score, options, field):
    with pytest.raises(BadInput) as refusal:
        read(TABLE.assign(score=score), **options)
    assert refusal.value.field == field


def test_a_bureaus_code_for_no_score_is_not_a_score():
    book, _ = read(TABLE.assign(score=TABLE.score.mask(TABLE.index % 50 == 0, 9999)))
    assert np.isnan(book.incumbent_score).sum() == 60


def oversampled():
    """One good loan in ten is kept."""
    table, truth = lender(40_000, level=-4.5, rate=1)
    kept = table[(table.status == "bad") | (table.index % 10 == 0)]
    return kept.assign(w=np.where(kept.status == "bad", 1, 10)), truth.mean()


def test_a_likely_weight_is_named_and_then_counts_in_every_figure():
    table, rate = oversampled()
    with pytest.raises(BadInput, match="--weight w"):
        read(table)
    book, summary = read(table, weight="w")
    assert summary.bad / summary.known > 5 * rate
    assert summary.bad_rate == pytest.approx(rate, rel=0.1)
    rows = pd.DataFrame(
        run_sweep(ONE_BOOK | {"recipe": LINEAR, "severities": [0], "replicates": 4}, {"b": book}).rows
    )
    assert rows[["declined_rate", "declined_mean_pd"]].mean().tolist() == pytest.approx([rate] * 2, rel=0.15)


def test_repeat_borrowers_are_found_from_content_and_strangers_are_not():
    table, _ = lender(1500, rate=1)
    table = table.assign(savings=np.random.default_rng(5).lognormal(8, 1, 1500).round())
    repeated = table.loc[table.index.repeat(4)].assign(loan=[f"R{n}" for n in range(6000)])
    repeated["term"] = np.random.default_rng(1).choice([12, 24, 36], 6000)
    found = borrowers(read(repeated)[0])
    assert (found.reshape(-1, 4) == found[::4, None]).mean() > 0.99
    assert len(set(found)) == pytest.approx(1500, rel=0.01)
    assert len(set(borrowers(read(table)[0]))) == 1500


def test_a_dated_book_is_trained_on_earlier_loans_and_graded_on_later_ones(real_data):
    options = {
        "outcome": "MIS_Status",
        "bad": ["CHGOFF"],
        "decided_at": "ApprovalDate",
        "drop": ["ChgOffPrinGr"],
    }
    book, _ = read_book(real_data / "sba-loans.csv", BookSpec.parse(options))
    cut = periods(book)
    assert book.decided_at[cut.earlier].max() < book.decided_at[cut.later].min()
    sweep = run_sweep(ONE_BOOK | {"recipe": LINEAR, "severities": [0], "replicates": 2}, {"b": book})
    assert [row["declined_rate"] for row in sweep.rows] == pytest.approx([0.51] * 2, abs=0.06)
    assert any("graded on the later" in note for note in sweep.report.notes)
    assert not qualify(book, LINEAR).passed
