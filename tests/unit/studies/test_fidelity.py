from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from cldd_core.books.book import Book
from cldd_core.books.build import read_book
from cldd_core.books.spec import BookSpec
from cldd_core.errors import BadInput
from cldd_core.stats.streams import Streams
from cldd_core.studies import run_study
from cldd_core.studies.marginals import compare
from cldd_core.worlds.catalog import open_world
from cldd_core.worlds.copula import Copula
from cldd_core.worlds.spec import FittedWorld, FlatWorld
from tests.support.frontier import awkward_book

BOOK = awkward_book()


def gate(books, **spec):
    return run_study({"kind": "fidelity", "book_id": "b", **spec}, books).report


def failures(book, world):
    return [check.statistic for check in compare("x", pd.Series(book), pd.Series(world)) if not check.passed]


def test_a_world_fitted_to_an_awkward_book_passes():
    assert gate({"b": BOOK}).passed


@pytest.mark.parametrize(
    ("file", "spec", "column"),
    [
        ("taiwan.csv", {"outcome": "default.payment.next.month", "id": "ID"}, "LIMIT_BAL"),
        ("hmeq.csv", {"outcome": "BAD", "amount": "LOAN"}, "DEBTINC"),
        ("card-applications.csv", {"outcome": "DEFAULT", "funded": "CARDHLDR"}, "INCOME"),
    ],
)
def test_a_real_books_world_passes_until_one_marginal_is_shifted(real_data, file, spec, column):
    book, _ = read_book(real_data / file, BookSpec.parse({"bad": ["1"], **spec}))
    assert gate({"b": book}).passed
    shifted = replace(book, features=book.features.assign(**{column: 1.5 * book.features[column]}))
    report = gate({"b": book, "shifted": shifted}, world={"kind": "fitted", "book_id": "shifted"})
    assert (report.passed, report.failed_columns) == (False, [column])
    assert column in report.summary


def test_each_check_fails_past_its_tolerance_and_not_before():
    values = np.linspace(100, 200, 10_001)
    assert failures(values, values * 1.29) == []
    assert failures(values, values * 1.31) == ["median", "p99"]
    assert failures(values, np.where(values < 105, 49, values)) == ["p1"]
    assert failures(values[1:], np.where(np.arange(10_000) % 20, values[1:], np.nan)) == []
    assert failures(values[1:], np.where(np.arange(10_000) % 19, values[1:], np.nan)) == ["missing-share"]
    assert failures(values, values * np.nan) == ["missing-share", "p1", "median", "p99"]
    assert failures([0.0] * 90 + [1.0] * 10, [0.0] * 84 + [1.0] * 16) == ["category-share"]
    regions = pd.Categorical(list("abcd") * 25)
    assert failures(regions, pd.Categorical(list("abcd") * 23 + ["new"] * 8)) == ["category-share"]


def test_a_median_at_a_jump_does_not_fail_by_chance():
    def column(zeros):
        return np.repeat([0.0, 100.0, 101.0], [zeros, 9_000 - zeros, 1_000])

    assert failures(column(5_010), column(4_990)) == []
    assert failures(column(5_500), column(4_500)) == ["median"]


def test_any_world_is_compared_through_a_mapping():
    cohort = open_world(FlatWorld(), None).draw(3000, Streams(1))
    features = cohort.features[["debt", "overdrafts"]].set_axis(["owed", "nsf"], axis=1).assign(other=1.0)
    everyone = np.ones(3000, dtype=bool)
    books = {"b": Book(features, everyone, everyone, cohort.bad)}
    columns = {"debt": "owed", "overdrafts": "nsf"}
    assert gate(books, world={"kind": "flat"}, columns=columns).passed
    riskier = gate(books, world={"kind": "flat", "default_rate": 0.25}, columns=columns)
    assert [check.statistic for check in riskier.checks if not check.passed] == ["default-rate"]
    assert "owed" in gate(books, world={"kind": "scm"}, columns=columns).failed_columns


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({}, "'signal' is not in world flat"),
        ({"height": "signal"}, "no column 'height'"),
        ({"debt": "owed"}, "no column 'owed'"),
        ({"debt": "region"}, "one holds numbers and one text"),
        ({"debt": "signal", "amount": "signal"}, "the same one"),
    ],
)
def test_a_bad_mapping_is_refused(columns, words):
    with pytest.raises(BadInput, match=words):
        gate({"b": BOOK}, world={"kind": "flat"}, columns=columns)


def test_the_copula_keeps_dependence_through_ties_blanks_and_categories():
    rng = np.random.default_rng(0)
    driver, *noise = rng.standard_normal((5, 20_000))
    table = pd.DataFrame(
        {
            "income": np.exp(driver),
            "flag": (driver + noise[0] > 1).astype(float),
            "score": np.where(driver + noise[1] > 0.5, np.nan, noise[2]),
            "grade": pd.Categorical(np.array(["m", "z", "a"])[np.digitize(driver + noise[3], [-1, 1])]),
        }
    )

    def ties(rows):
        return [
            rows.income[group].median() for group in (rows.flag == 1, rows.score.isna(), rows.grade == "m")
        ]

    assert ties(Copula(table, driver, rng).draw(20_000, rng)) == pytest.approx(ties(table), rel=0.08)


def test_the_fitted_world_holds_the_declines_and_plants_them_a_higher_risk():
    rng = np.random.default_rng(0)
    signal, noise = rng.standard_normal((2, 6000))
    funded = signal + noise < 0.3
    bad = funded & (rng.random(6000) < expit(1.2 * signal - 1.5))
    books = {"b": Book(pd.DataFrame({"signal": signal}), funded, funded, bad)}
    cohort = open_world(FittedWorld(book_id="b"), books.get).draw(20_000, Streams(1))
    assert cohort.features["signal"].mean() == pytest.approx(0, abs=0.05)
    assert cohort.bad.mean() > bad[funded].mean() + 0.05
    assert gate(books).passed


def test_rare_flags_do_not_wash_out_a_real_correlation():
    rng = np.random.default_rng(0)
    a, noise = rng.standard_normal((2, 1000))
    flags = {f"flag {number}": (rng.random(1000) < 0.003).astype(float) for number in range(100)}
    table = pd.DataFrame({"a": a, "b": 0.8 * a + 0.6 * noise, **flags})
    drawn = Copula(table, a, rng).draw(5000, rng)
    assert drawn["a"].corr(drawn["b"]) == pytest.approx(0.8, abs=0.05)


def test_a_book_with_too_few_defaults_is_refused():
    with pytest.raises(BadInput, match="5 bad"):
        gate({"b": awkward_book(bad=np.arange(1500) < 5)})
