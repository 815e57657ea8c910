"""The measured figures in docs/, at full size. Run with -s to print them."""

from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML

from cldd_core.books.build import read_book
from cldd_core.books.spec import BookSpec
from cldd_core.frontier.envelope_check import check_batch
from cldd_core.frontier.sweep import run_sweep
from cldd_core.jobs import InMemory
from tests.support.lenders import lender, read

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[3]
UNTUNED_SEED = 7
BOOKS = {
    "hmeq": BookSpec(outcome="BAD", bad=["1"], amount="LOAN"),
    "taiwan": BookSpec(outcome="default.payment.next.month", bad=["1"], amount="LIMIT_BAL", id="ID"),
}
FIVE_WORLDS = ["flat", "scm", "nonlinear", *BOOKS]


def example(name):
    return YAML(typ="safe").load(ROOT / "examples" / name)


@pytest.fixture
def sweep_in(request):
    def sweep(world, spec):
        if world not in BOOKS:
            return run_sweep(spec | {"worlds": [{"kind": world}]})
        book, _ = read_book(request.getfixturevalue("real_data") / f"{world}.csv", BOOKS[world])
        return run_sweep(spec | {"worlds": [{"kind": "book", "book_id": world}]}, {world: book})

    return sweep


@pytest.mark.parametrize("world", ["flat", "scm"])
def test_the_published_levers_match_the_published_harness(sweep_in, world):
    keys = ["lever", "severity"]
    table = pd.read_csv(ROOT / "benchmarks" / "published-harness.csv")
    published = table[table["world"] == world].set_index(keys)["declined_ece_mean"]
    levers = [{"kind": kind} for kind in published.index.unique("lever")]
    spec = {"compare": levers, "severities": [0, 0.2, 0.4, 0.6, 0.8], "stop_at_failure": False}
    means = (
        pd.DataFrame(sweep_in(world, spec).rows).groupby(keys)[["declined_ece", "empc", "emp_world"]].mean()
    )
    gaps = (means["declined_ece"] - published).abs().unstack()
    print(gaps, means.loc["naive"], sep="\n")
    assert gaps.shape == (8, 5)
    assert (gaps <= [0.015, 0.015, 0.015, 0.03, 0.03]).all(axis=None)
    assert means.loc["naive", "empc"].is_monotonic_increasing
    assert means.loc["naive", "emp_world"].is_monotonic_decreasing


@pytest.mark.parametrize("world", FIVE_WORLDS)
def test_the_anchor_example_goes_further_than_exploring_for_less(sweep_in, world):
    anchor, explore = sweep_in(world, example("anchor.yaml") | {"seed": UNTUNED_SEED}).report.worlds[0].levers
    cost = {each.lever: each.curve[3].figures["label_cost"].mean for each in (anchor, explore)}
    for each in (anchor, explore):
        for rule in (each.calibration, each.decision):
            print(
                world,
                each.lever,
                rule.median,
                [rate.held for rate in rule.hold_rates],
                round(cost[each.lever]),
            )
    assert anchor.calibration.median >= (1.0 if world in ("flat", "scm") else 0.8)
    assert anchor.decision.median >= 0.6
    if world == "scm":
        assert anchor.calibration.hold_rates[3].held >= 20
        assert cost["anchor"] < cost["explore"] / 2


@pytest.mark.parametrize("world", ["flat", "scm", "nonlinear"])
def test_the_example_policy_holds_reliably(sweep_in, world):
    replicates = 50
    spec = {"recipe": example("policy.yaml")["recipe"], "severities": [0, 0.2], "replicates": replicates}
    report = sweep_in(world, spec | {"seed": UNTUNED_SEED, "realistic_selection": True}).report
    frontier = report.worlds[0].levers[0].decision
    print(
        world, frontier.hold_rates[-1], frontier.first_failures, [each.swap_ins for each in report.at_lenders]
    )
    assert [each.result for each in report.at_lenders] == ["pass"] * 4
    assert frontier.hold_rates[-1].held >= 0.98 * replicates


def test_real_card_decisions_fall_outside_the_default_recipes_envelope(real_data):
    book, _ = read_book(
        real_data / "card-applications.csv", BookSpec(funded="CARDHLDR", outcome="DEFAULT", bad=["1"])
    )
    report = run_sweep({}).report
    check = check_batch("cards", report.envelope, report.request.worlds, InMemory({"cards": book}))
    print(report.envelope, check, sep="\n")
    assert not {"EXP_INC", "EXPRATIO"} & set(book.features)
    assert check.dials["propensity_auc"] == pytest.approx(0.92, abs=0.03)
    assert not check.inside
    assert check.resembles.low > 0.6


def test_anchor_on_a_book_with_few_defaults_holds_to_severity_six_tenths():
    table, _ = lender(30_000, seed=4, level=-3.45, rate=1)
    book, summary = read(table.drop(columns="score").assign(bureau=table.score), incumbent_score=None)
    spec = example("anchor.yaml") | {
        "compare": [],
        "worlds": [{"kind": "book", "book_id": "b"}],
        "seed": UNTUNED_SEED,
    }
    found = [run_sweep(spec | size, {"b": book}).report.worlds[0] for size in ({"applicants": 3999}, {})]
    for world in found:
        frontier = world.levers[0].decision
        print(
            summary.bad / summary.known,
            world.applicants,
            frontier.median,
            [r.held for r in frontier.hold_rates],
            frontier.first_failures,
        )
    assert found[1].levers[0].decision.median >= 0.6
