"""Probable mistakes in a frame are refused, with the key that confirms them. Honest frames are not."""

import numpy as np
import pandas as pd
import pytest

from cldd_core.books.build import build_book, read_book
from cldd_core.books.joint_leaks import joint_leak
from cldd_core.books.spec import BookSpec
from cldd_core.errors import BadInput
from cldd_core.frames.exploration import chance_problems
from tests.support.frames import Frozen
from tests.support.holdout import loans, manifest, with_columns

RNG = np.random.default_rng(0)
TABLE = loans(rows=3000).assign(**{name: RNG.lognormal(7, 1, 3000).round(2) for name in "abc"})
TABLE["issued"] += pd.to_timedelta(RNG.integers(0, 275, 3000), "D")
BAD = TABLE.status == "Charged Off"
DEFAULTED = (TABLE.issued + pd.to_timedelta(RNG.integers(10, 300, 3000), "D")).where(BAD)
SEEN = DEFAULTED < "2021-01-01"
WINDOW = {"columns": with_columns(event_at="defaulted"), "outcome_window_days": 300}
UNDATED = {"columns": with_columns("decided_at"), "outcomes_final": True}
SHORT = BAD * RNG.uniform(0.05, 0.3, 3000)

MISTAKES = {
    "an extract older than as_of": (
        TABLE.assign(defaulted=DEFAULTED.where(SEEN), status=TABLE.status.where(SEEN, "Fully Paid")),
        WINDOW,
        "confirm_as_of",
    ),
    "a default listed as good": (TABLE, {"good": ["Fully Paid", "Default"]}, "confirm_outcome_values"),
    "undated open loans as good": (
        TABLE,
        UNDATED | {"good": ["Fully Paid", "Current"]},
        "confirm_outcome_values",
    ),
    "each loan twice": (
        pd.concat([TABLE, TABLE.assign(loan="again" + TABLE.loan)]),
        {"columns": with_columns("entity"), "features": list("abc")},
        "confirm_separate_loans",
    ),
    "a ratio": (
        TABLE.assign(b=(TABLE.a * (1.1 - SHORT)).round(2)),
        {"features": list("abc")},
        "confirm_features",
    ),
    "a sum": (
        TABLE.assign(d=TABLE.a + TABLE.b + TABLE.c * (1 - SHORT)),
        {"features": list("abcd")},
        "confirm_features",
    ),
    "two categories": (
        TABLE.assign(b=np.where((TABLE.region == "south") == BAD, "x", "y"), c=TABLE.region),
        {"features": list("abc")},
        "confirm_features",
    ),
    "an old extract with no dates of default": (
        TABLE.assign(status=TABLE.status.where(TABLE.issued < "2020-09-01", "Fully Paid")),
        {},
        "confirm_as_of",
    ),
    "months that a join filled in as good": (
        TABLE.assign(
            status=TABLE.status.mask(TABLE.issued.between("2020-05-01", "2020-08-01"), "Fully Paid")
        ),
        {},
        "confirm_as_of",
    ),
    "cured loans": (
        TABLE.assign(defaulted=DEFAULTED, status=TABLE.status.mask(TABLE.index % 4 == 0, "Fully Paid")),
        WINDOW,
        "confirm_cured_loans",
    ),
    "charge-offs, a third of them late": (
        TABLE.assign(charged_off_on=DEFAULTED),
        {"columns": with_columns(event_at="charged_off_on"), "outcome_window_days": 200},
        "confirm_outcome_window",
    ),
    "a window in months": (TABLE, {"outcome_window_days": 12}, "confirm_outcome_window"),
    "arrears listed as good": (TABLE, {"good": ["Fully Paid", "90+ DPD"]}, "confirm_outcome_values"),
    "offers listed as good": (TABLE, {"good": ["Fully Paid", "Not taken up"]}, "confirm_outcome_values"),
    "declines coded as good": (
        TABLE.assign(holder=(BAD | (TABLE.index % 3 > 0)) * 1),
        {},
        "confirm_all_funded",
    ),
    "chances as weights": (
        TABLE.assign(sample_prob=np.where(BAD, 0.1, 0.5)),
        {"columns": with_columns(weight="sample_prob")},
        "confirm_weights",
    ),
    "amounts as weights": (TABLE, {"columns": with_columns(weight="a", amount="a")}, "confirm_weights"),
    "a row for each month on book": (
        TABLE.loc[TABLE.index.repeat(np.where(BAD, 2, 4))].assign(loan=lambda t: RNG.permutation(len(t))),
        {},
        "confirm_separate_loans",
    ),
    "rows chosen by arrears": (
        TABLE.assign(arrears=BAD * 90),
        {"eligibility": [{"column": "arrears", "max": 30}]},
        "confirm_features",
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_probable_mistake_names_the_key_that_confirms_it(mistake):
    table, changes, key = MISTAKES[mistake]
    with pytest.raises(BadInput, match=f"`{key}: true`"):
        Frozen(table, manifest(**changes))
    assert len(Frozen(table, manifest(**changes, **{key: True})).frame) > 2000


def test_a_placeholder_is_no_day_of_default():
    with pytest.raises(BadInput, match="cannot be the day of a default"):
        Frozen(TABLE.assign(defaulted=DEFAULTED.mask(BAD & ~SEEN, "2099-12-31")), manifest(**WINDOW))


def test_flags_and_dates_from_after_the_decision_may_stay_in_the_file():
    ended = DEFAULTED.fillna(TABLE.issued + pd.Timedelta(days=100))
    late, prepaid = BAD | (TABLE.index % 10 == 0), ~BAD & (TABLE.index % 2 == 0)
    table = TABLE.assign(defaulted=ended, ever_late=late, prepaid=prepaid)
    assert Frozen(table, manifest(**WINDOW)).known().bad.sum() == BAD.sum()


def test_real_declines_in_a_file_of_loans_are_found(real_data):
    table = pd.read_csv(real_data / "card-applications.csv")
    with pytest.raises(BadInput, match=r"CARDHLDR.*never became loans"):
        Frozen(table, columns={"outcome": "DEFAULT"}, features=["AGE", "INCOME"])


def test_vintages_that_move_with_the_cycle_are_not_refused():
    rng, month = np.random.default_rng(2), TABLE.issued.dt.month.to_numpy()
    for _ in range(30):
        bad = rng.random(3000) < 0.08 * np.exp(rng.normal(0, 0.2, 13))[month]
        table = TABLE.assign(status=np.where(bad, "Charged Off", "Fully Paid"))
        assert Frozen(table, manifest()).known().bad.sum() == bad.sum()


@pytest.mark.parametrize("unit", ["D", "M"])
def test_a_whole_extract_is_not_stale(unit):
    dated = DEFAULTED.dt.to_period(unit).dt.end_time.dt.normalize()
    assert (
        Frozen(TABLE.assign(defaulted=dated), manifest(**WINDOW), features=["income", *"abc"])
        .known()
        .bad.sum()
        > 150
    )


@pytest.mark.parametrize(
    ("file", "spec"),
    [
        ("hmeq.csv", {"outcome": "BAD", "bad": [1]}),
        ("sba-loans.csv", {"outcome": "MIS_Status", "bad": ["CHGOFF"]}),
        ("taiwan.csv", {"outcome": "default.payment.next.month", "bad": [1]}),
    ],
)
def test_strong_honest_features_are_no_leak(real_data, file, spec):
    book, _ = read_book(real_data / file, BookSpec(**spec))
    assert joint_leak(book.features, book.known, book.bad) is None


def test_true_chances_are_seldom_refused_and_exploring_near_an_unlogged_cutoff_is():
    rng, columns = np.random.default_rng(1), {"outcome": "bad", "funded": "funded", "explored": "tried"}
    table = pd.DataFrame(rng.normal(size=(3000, 40))).add_prefix("x")
    score, spec = table.sum(axis=1), {"population": "applicants", "columns": columns, "features": list(table)}
    table = table.assign(bad=0, funded=score > 0, tried=(score < 0) & (rng.random(3000) < 0.1))
    frozen, refusals = Frozen(table, **spec, explore_probability=0.1), 0
    for _ in range(100):
        frozen.frame.explored[:] = ~frozen.frame.approved & (rng.random(3000) < 0.1)
        refusals += len(list(chance_problems(frozen.frame, frozen.manifest)))
    assert refusals <= 1
    near = table.assign(tried=score.between(-4, 0) & (rng.random(3000) < 0.2))
    with pytest.raises(BadInput, match="likeness to the approved"):
        Frozen(near, **spec, explore_probability=near.tried.sum() / (score < 0).sum())


def test_sas_day_numbers_are_not_read_as_the_sixties():
    table = pd.DataFrame({"issued": np.arange(24231, 24281), "x": np.arange(50) % 7, "bad": 0})
    columns = {"outcome": "bad", "decided_at": "issued"}
    frozen = Frozen(table, columns=columns, outcomes_final=False, as_of="2026-06-30", outcome_window_days=365)
    assert (frozen.known().counts.mature, str(frozen.frame.decided_at.min())) == (0, "2026-05-05")


@pytest.mark.parametrize(
    ("count", "readings"),
    [
        (19_753, {"sas": "2014-01-30", "unix": "2024-01-31"}),
        (1_706_659_200, {"sas": "2014-01-30", "unix": "2024-01-31"}),
    ],
)
def test_a_count_that_two_origins_could_explain_must_be_declared(count, readings):
    table, spec = (
        pd.DataFrame({"day": count, "x": [1, 2], "y": [0, 1]}),
        {"outcome": "y", "bad": [1], "decided_at": "day"},
    )
    with pytest.raises(BadInput, match="Set `date_origin` to"):
        build_book(table, BookSpec(**spec))
    for origin, day in readings.items():
        assert build_book(table, BookSpec(**spec, date_origin=origin))[0].decided_at[0] == np.datetime64(day)
