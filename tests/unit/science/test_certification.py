import numpy as np
import pytest
from scipy.stats import binom

from cldd_core.errors import BadInput
from cldd_core.frontier.certify import certify, replicate_frontier
from cldd_core.frontier.qualification import QUALIFICATION, hold_rate_needed
from cldd_core.frontier.rules import calibration_rule, decision_rule
from cldd_core.frontier.spec import FrontierRequirement, QualificationPlan, RuleLimits, Trial
from cldd_core.jobs import InMemory
from tests.support.frontier import CONSTANT, QUICK, made_up_grade, made_up_replicate

GRID = (0.0, 0.2, 0.4)
DECISION = decision_rule(RuleLimits())
HOLDS, FAILS = made_up_grade(), made_up_grade(declined_ece=0.18)


def frontier_of(*grades):
    return replicate_frontier(made_up_replicate(grades, GRID), 0, DECISION, GRID)


def plan_of(recipe=QUICK, **requirement):
    requirement = {"worlds": [{"kind": "flat"}, {"kind": "scm"}], "severities": [0, 0.2]} | requirement
    return QualificationPlan(policy_id="p", standard="s", recipe=recipe, requirement=requirement, seed=2**100)


def report_of(plan, holds):
    """Assemble a report in which `holds[world][replicate]` says who held severity 0.2."""
    outcomes = {held: made_up_replicate([HOLDS, HOLDS if held else FAILS], GRID) for held in (True, False)}
    results = [
        outcomes[holds[unit.world][unit.replicate]].model_copy(update=dict(unit))
        for unit in QUALIFICATION.split(plan, InMemory())
    ]
    return QUALIFICATION.assemble(plan, results, InMemory()).report


@pytest.mark.parametrize(
    ("changes", "checks"),
    [
        ({"declined_ece": 0.1, "observed_ratio": 1.5, "declined_auc": 0.55, "swap_in_ratio": 2}, []),
        ({"declined_ece": 0.101}, ["ece"]),
        ({"declined_ece": None}, ["ece"]),
        ({"observed_ratio": 3}, ["observed-ratio"]),
        ({"observed_ratio": 0.66}, ["observed-ratio"]),
        ({"declined_auc": 0.54}, ["auc"]),
        ({"declined_auc": None}, ["auc"]),
        ({"swap_in_ratio": 10.7 / 3.4}, ["swap-in-risk"]),
        ({"swap_in_ratio": None}, ["swap-in-risk"]),
        ({"swap_in_ratio": None, "swap_in_n": None}, ["swap-in-risk"]),
        ({"swap_in_ratio": None, "swap_in_n": 0}, []),
    ],
)
def test_each_check(changes, checks):
    grade = made_up_grade(**changes)
    assert [failure.check for failure in DECISION.failures(grade)] == checks
    assert bool(calibration_rule(RuleLimits()).failures(grade)) == ("ece" in checks)


def test_a_frontier_is_the_last_severity_before_the_first_failure():
    recovered = frontier_of(HOLDS, FAILS, HOLDS)
    assert (recovered.frontier, recovered.stopped, recovered.failed_at) == (0, "failed", 0.2)
    assert recovered.crossing == pytest.approx(0.1)
    assert (frontier_of(FAILS).frontier, frontier_of(FAILS).stopped) == (None, "failed-at-once")
    assert (frontier_of(*[HOLDS] * 3).frontier, frontier_of(*[HOLDS] * 3).stopped) == (0.4, "grid-ended")


def test_the_crossing_is_that_of_the_earliest_check():
    both = made_up_grade(declined_ece=0.18, observed_ratio=3)
    assert frontier_of(HOLDS, HOLDS, both).crossing == pytest.approx(0.25)
    assert frontier_of(HOLDS, made_up_grade(declined_auc=None)).crossing is None


def test_a_replicate_that_ends_without_failing_is_never_taken_to_have_held():
    with pytest.raises(ValueError, match="ended early"):
        frontier_of(HOLDS)


def test_the_distribution_counts_replicates_that_failed_at_once():
    frontiers = [frontier_of(FAILS)] * 2 + [frontier_of(HOLDS, FAILS), frontier_of(HOLDS, HOLDS, HOLDS)]
    frontier = certify(frontiers, Trial(severities=GRID), 0.05)
    assert [count.replicates for count in frontier.distribution] == [2, 1, 0, 1]
    assert [rate.held for rate in frontier.hold_rates] == [2, 1, 1]
    assert (frontier.median, frontier.certified, frontier.first_failures) == (None, None, {"ece": 3})


@pytest.mark.parametrize(("held", "passed"), [((47, 47), True), ((50, 46), False), ((46, 50), False)])
def test_every_world_must_reach_the_bound(held, passed):
    report = report_of(plan_of(), [np.arange(50) < count for count in held])
    assert (report.passed, report.certified_severity) == (passed, 0.2 if passed else 0)
    assert ["46 of 50" in text for text in report.shortfalls] == ([] if passed else [True])


def test_a_missing_or_repeated_replicate_gives_no_report():
    plan = plan_of(worlds=[{"kind": "flat"}], replicates=21)
    results = [made_up_replicate([HOLDS, HOLDS], GRID, replicate=number) for number in range(21)]
    assert QUALIFICATION.assemble(plan, results, InMemory()).report.passed
    for broken in (results[1:], [results[1], *results[1:]]):
        with pytest.raises(ValueError, match="not those of the plan"):
            QUALIFICATION.assemble(plan, broken, InMemory())


def test_a_recipe_just_under_the_limit_qualifies_no_more_often_than_alpha():
    plan, rng = plan_of(worlds=[{"kind": "flat"}]), np.random.default_rng(0)
    # The verdict depends on the count alone, so each count is assembled once.
    passes = np.array([report_of(plan, [rng.permutation(50) < held]).passed for held in range(51)])
    teams = passes[rng.binomial(50, 0.799, (200_000, plan.requirement.attempts))]
    assert 0 < teams.mean() <= plan.requirement.attempt_alpha
    assert teams.any(axis=1).mean() <= plan.requirement.alpha
    assert passes[rng.binomial(50, hold_rate_needed(plan.requirement), 200_000)].mean() == pytest.approx(
        0.9, abs=0.005
    )


def test_the_hold_rate_needed_allows_for_every_world():
    assert binom.sf(46, 50, hold_rate_needed(FrontierRequirement())) ** 3 == pytest.approx(0.9)


def test_a_recipe_that_buys_too_many_labels_is_refused():
    recipe = {"lever": {"kind": "anchor"}}
    assert QUALIFICATION.split(plan_of(recipe, max_explore_rate=0.1), InMemory())
    with pytest.raises(BadInput, match="max_explore_rate"):
        QUALIFICATION.split(plan_of(recipe), InMemory())


def test_a_sound_recipe_qualifies_and_a_harsher_standard_holds_it():
    def qualify(severity):
        plan = plan_of(
            worlds=[{"kind": "flat"}], replicates=35, severities=[severity], required_severity=severity
        )
        return QUALIFICATION.run_here(plan, InMemory()).report

    assert qualify(0.1).passed
    assert not qualify(0.8).passed


def test_a_constant_model_holds_the_calibration_rule_but_not_the_decision_rule():
    plan = plan_of(CONSTANT, worlds=[{"kind": "flat"}], replicates=21, severities=[0], required_severity=0)
    report = QUALIFICATION.run_here(plan, InMemory()).report
    lever = report.worlds[0].levers[0]
    assert (lever.calibration.hold_rates[0].held, lever.decision.hold_rates[0].held) == (
        report.replicates_run,
        0,
    )
    assert (lever.decision.certified, report.passed) == (None, False)
    assert lever.decision.first_failures["auc"] == report.replicates_run == 8
