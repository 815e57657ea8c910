import pytest

from cldd_core.books.build import read_book
from cldd_core.books.spec import BookSpec
from cldd_core.frontier.sweep import run_sweep


@pytest.mark.parametrize(
    ("file", "spec", "applicants"),
    [
        ("hmeq.csv", {"outcome": "BAD", "bad": ["1"], "amount": "LOAN"}, 4000),
        ("german.csv", {"outcome": "creditability", "bad": ["bad"]}, 1000),
    ],
)
def test_selection_harms_a_model_on_a_real_book(real_data, file, spec, applicants):
    book, _ = read_book(real_data / file, BookSpec.parse(spec))
    sweep = {"worlds": [{"kind": "book", "book_id": "b"}], "severities": [0, 0.6], "replicates": 3}
    (world,) = run_sweep(sweep | {"stop_at_failure": False}, {"b": book}).report.worlds
    coin_flip, harsh = (point.figures for point in world.levers[0].curve)
    assert world.applicants == applicants
    assert coin_flip["declined_auc"].mean > 0.65
    assert coin_flip["declined_ece"].mean < 0.1 < harsh["declined_ece"].mean
