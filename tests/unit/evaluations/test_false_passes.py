"""The chance of a pass when the true risk is at the limit. Each rate is printed: run with -s to see them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from cldd_core.books.book import Book
from cldd_core.evaluations.judging import judge
from cldd_core.evaluations.risk import Loans, accepted_risk, heaviest_borrower, unseen_multiple
from cldd_core.evaluations.spec import EvaluationPlan
from cldd_core.frames.labels import BAD, GOOD
from cldd_core.jobs import InMemory
from cldd_core.stats.bounds import upper_bound
from cldd_core.thresholds.job import THRESHOLD
from cldd_core.thresholds.spec import ThresholdPlan, ThresholdRequest
from tests.support.frames import BLOB, Frozen, decided, scored_policy

LIMIT = ALPHA = 0.05


@pytest.fixture(params=[1000, pytest.param(10_000, marks=pytest.mark.slow)])
def trials(request):
    return request.param


def rate(name, passes):
    print(f"{name}: {np.mean(passes):.4f} of {len(passes):,}")
    return binomtest(int(np.sum(passes)), len(passes), ALPHA, alternative="greater").pvalue


def keeps_alpha(name, passes):
    """Some passes, so the check could fail, and no sign of more than alpha."""
    return rate(name, passes) > 0.01 and any(passes)


def breaks_alpha(name, passes):
    return rate(name, passes) < 0.001


def passes_on(frozen, bad, decisions, alpha):
    known = replace(frozen.known(), state=np.where(bad, BAD, GOOD))
    return all(check.passed for check in judge(frozen.frame, frozen.manifest, known, decisions, alpha).checks)


def upper(bad, entity=None, weight=None, approved=None, explored=None, chance=None, **unseen):
    rows, everyone = np.arange(len(bad)), np.ones(len(bad), bool)
    approved = everyone if approved is None else approved
    explored = ~everyone if explored is None else explored
    weight = np.ones(len(bad)) if weight is None else weight
    seen = approved | explored
    entity, chance = rows if entity is None else entity, np.zeros(len(bad)) if chance is None else chance
    loans = Loans(
        entity, weight, approved, explored, seen, bad & seen, chance, unseen_multiple(entity, **unseen)
    )
    heaviest = heaviest_borrower(loans, rows[approved], weight[approved])
    return accepted_risk(loans, rows, weight.sum(), ALPHA, LIMIT, None, heaviest).upper


def test_one_look(trials):
    rng, frozen, everyone = np.random.default_rng(1), Frozen({"bad": [0] * 1000}), decided(np.zeros(1000))
    passes = [passes_on(frozen, rng.random(1000) < LIMIT, everyone, ALPHA) for _ in range(trials)]
    assert keeps_alpha("one look", passes)


def test_a_team_that_adapts_over_three_looks(trials):
    """After each hold it moves to applicants whom it has not tried, which is the best use of a bare hold."""
    rng, frozen = np.random.default_rng(2), Frozen({"bad": [0] * 3000}, looks=3)
    rules = [decided(np.arange(3000) // 1000 != third, accept_at_or_below=0.5) for third in range(3)]
    alpha = EvaluationPlan.model_construct(manifest=frozen.manifest, candidates=[scored_policy()]).alpha
    labels = [rng.random(3000) < LIMIT for _ in range(trials)]
    assert keeps_alpha(
        "three looks", [any(passes_on(frozen, bad, rule, alpha) for rule in rules) for bad in labels]
    )
    unsplit = [
        any(upper_bound(bad[rule.accepted].sum(), 1000, ALPHA) <= LIMIT for rule in rules) for bad in labels
    ]
    assert breaks_alpha("three looks, alpha not split", unsplit)


@pytest.mark.parametrize("sizes", ["equal", "uneven, with the large ones riskier"])
def test_entities_whose_loans_default_together(trials, sizes):
    rng, ours, per_loan = np.random.default_rng(3), [], []
    for _ in range(trials):
        size = np.full(400, 5) if sizes == "equal" else rng.choice([1, 9], 400)
        risk = LIMIT if sizes == "equal" else np.where(size == 9, 0.055, 0.005)  # 5% per loan
        bad, entity = np.repeat(rng.random(400) < risk, size), np.repeat(np.arange(400), size)
        ours.append(upper(bad, entity) <= LIMIT)
        per_loan.append(upper_bound(bad.sum(), len(bad), ALPHA) <= LIMIT)
    assert keeps_alpha(f"clusters, {sizes}", ours)
    assert breaks_alpha(f"clusters, {sizes}, taken as independent", per_loan)


@pytest.mark.parametrize("known_from", ["the manifest", "the training book"])
def test_rare_large_borrowers_who_default_together(trials, known_from):
    """One borrower in 1,000 has 50 loans, all bad, and 61% of frames hold none. The rest are 0.25% bad."""
    rng, ours, as_seen = np.random.default_rng(7), [], []
    for _ in range(trials):
        size = np.where(rng.random(500) < 0.001, 50, 1)
        bad, entity = (
            np.repeat((size == 50) | (rng.random(500) < 0.0025), size),
            np.repeat(np.arange(500), size),
        )
        in_training = 50 if rng.binomial(5000, 0.001) else 1
        known = {"declared": 50} if known_from == "the manifest" else {"most_in_training": in_training}
        ours.append(upper(bad, entity, **known) <= LIMIT)
        as_seen.append(upper(bad, entity, declared=size.max()) <= LIMIT)
    assert rate(f"rare large borrowers, known from {known_from}", ours) > 0.01
    assert breaks_alpha("rare large borrowers, none larger than those seen", as_seen)


def test_borrowers_of_every_size_with_the_largest_riskiest(trials):
    """Sizes follow a power law up to 300 loans, and only borrowers with over 60 or so default."""
    rng, sizes = np.random.default_rng(8), np.arange(1, 301)
    share = sizes**-2.5 / (sizes**-2.5).sum()
    from_the_top = np.cumsum((share * sizes)[::-1])[::-1] / (share @ sizes)
    defaults_from, ours = sizes[from_the_top >= LIMIT].max(), []
    for _ in range(trials):
        size = rng.choice(sizes, 1000, p=share)
        ours.append(upper(np.repeat(size >= defaults_from, size), np.repeat(np.arange(1000), size)) <= LIMIT)
    assert rate("power-law borrowers", ours) > 0.01


def test_weights(trials):
    rng, weight = np.random.default_rng(4), np.repeat([1.0, 9.0], 500)
    risk = np.where(weight == 9, 0.055, 0.005)
    assert keeps_alpha(
        "weights", [upper(rng.random(1000) < risk, weight=weight) <= LIMIT for _ in range(trials)]
    )


def test_swap_ins_bounded_from_explored_declines(trials):
    rng, approved = np.random.default_rng(5), np.arange(4000) < 2000
    chance = np.where(np.arange(4000) % 2, 0.2, 0.6)
    risk = np.where(approved, 0.01, np.where(chance == 0.2, 0.15, 0.03))  # the least explored are the worst
    at_limit, unweighted, at_half = [], [], []
    for _ in range(trials):
        luck, sample = (
            rng.random(4000),
            {"approved": approved, "explored": ~approved & (rng.random(4000) < chance)},
        )
        at_limit.append(upper(luck < risk, chance=chance, **sample) <= LIMIT)
        unweighted.append(upper(luck < risk, chance=np.full(4000, 0.4), **sample) <= LIMIT)
        at_half.append(upper(luck < risk / 2, chance=chance, **sample) <= LIMIT)
    assert rate("explored swap-ins", at_limit) > 0.01
    assert breaks_alpha("explored swap-ins, chances ignored", unweighted)
    assert rate("explored swap-ins, at half the risk", at_half) < 0.001  # it can pass


@pytest.mark.parametrize("shape", ["flat", "rising"])
def test_threshold_selection(trials, shape):
    rng, rows = np.random.default_rng(6), 2000
    scores, everyone = (np.arange(rows) + 0.5) / rows, np.ones(rows, bool)
    risk = np.full(rows, LIMIT) if shape == "flat" else 2 * LIMIT * scores / 0.6  # at the limit up to 0.6
    request = ThresholdRequest(
        policy_id="p", book_id="b", max_risk=LIMIT, thresholds=np.arange(1, 11) / 10, min_accepted=300
    )
    plan, features, wrong = (
        ThresholdPlan(request=request, contender=scored_policy()),
        pd.DataFrame({"x": scores}),
        [],
    )
    for _ in range(trials):
        book = Book(features, everyone, everyone, rng.random(rows) < risk)
        chosen = THRESHOLD.run(plan, None, InMemory({"b": book}, {BLOB: scores.tobytes()})).threshold
        wrong.append(chosen is not None and risk[scores <= chosen].mean() >= LIMIT - 1e-9)
    assert keeps_alpha(f"threshold selection, {shape} risk", wrong)
