import numpy as np
import pandas as pd
import pytest

from cldd_core.books.book import Book
from cldd_core.books.build import build_book
from cldd_core.books.spec import BookSpec
from cldd_core.books.storage import from_bytes, to_bytes
from cldd_core.frontier.dials import batch_dials
from cldd_core.frontier.envelope import alarms, envelope_of
from cldd_core.frontier.envelope_check import check_batch
from cldd_core.frontier.records import Replicate, Round
from cldd_core.frontier.spec import Trial
from cldd_core.frontier.sweep import run_sweep
from cldd_core.jobs import InMemory
from cldd_core.stats.streams import Streams
from cldd_core.worlds.catalog import open_world
from cldd_core.worlds.spec import FlatWorld
from tests.support.frontier import QUICK, made_up_grade

TRIAL = Trial(severities=(0, 0.2, 0.4))
FLAT = open_world(FlatWorld(), None)


def dials(auc, **others):
    return {"propensity_auc": auc, "ess_ratio": 1, "low_propensity_share": 0, "selection_z": 9} | others


def path(number, aucs, held, world=0):
    """A replicate with these AUCs that holds its first `held` rounds."""
    rounds = [
        Round(
            severity=severity,
            dials=dials(auc),
            grades=[made_up_grade(declined_auc=0.7 if step < held else 0.5)],
        )
        for step, (severity, auc) in enumerate(zip(TRIAL.severities, aucs, strict=True))
    ]
    return Replicate(world=world, replicate=number, rounds=rounds)


@pytest.fixture(scope="module")
def envelope():
    spec = {"recipe": QUICK, "worlds": [{"kind": "flat"}], "severities": [0, 0.2, 0.6], "replicates": 8}
    return run_sweep(spec).report.envelope


def test_half_the_replicates_set_the_limits_and_the_others_measure_the_alarm():
    aucs = [(0.5, 0.56, 0.7), (0.5, 0.6, 0.7), (0.5, 0.58, 0.7), (0.5, 0.55, 0.57)]
    found = envelope_of([path(number, each, held=2) for number, each in enumerate(aucs)], TRIAL)
    assert (found.severity, found.limits.max_propensity_auc) == (0.2, 0.58)
    assert (found.hits.fired, found.hits.rounds, found.false_alarms.rate) == (1, 2, 0.25)
    assert not alarms(found, dials(0.58))
    for beyond in (dials(0.59), dials(0.55, ess_ratio=0.9), dials(0.55, low_propensity_share=0.1)):
        assert len(alarms(found, beyond)) == 1


def test_a_lucky_replicate_a_stronger_world_or_an_uncertified_severity_widens_nothing():
    aucs = (0.5, 0.6, 0.7)
    lucky = [path(0, aucs, held=3), path(2, aucs, held=2)]
    uneven = [path(0, aucs, held=3), path(0, aucs, held=2, world=1)]
    for found in (envelope_of(lucky, TRIAL), envelope_of(uneven, TRIAL), envelope_of(lucky[:1], TRIAL, 0.2)):
        assert (found.severity, found.limits.max_propensity_auc, found.hits.rate) == (0.2, 0.6, None)


def test_a_recipe_that_never_held_has_nothing_inside():
    found = envelope_of([path(0, (0.5, 0.6, 0.7), held=0)], TRIAL)
    assert "no envelope" in alarms(found, dials(0.5, selection_z=0))[0]


def test_a_sweeps_alarm_tells_failing_rounds_from_those_that_held(envelope):
    assert (envelope.severity, envelope.hits.rate) == (0.2, 1)
    assert envelope.false_alarms.rate < 0.5


@pytest.mark.parametrize(
    ("rows", "approval_rate", "draws"),
    [
        (300, 0.6, 100),
        (100_000, 0.6, 2),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                (300, 0.5, 400),
                (300, 0.85, 200),
                (1500, 0.3, 200),
                (4000, 0.6, 100),
                (100_000, 0.6, 40),
            ]
        ),
    ],
)
def test_coin_flips_rarely_fire_even_the_tightest_alarm(rows, approval_rate, draws):
    tightest, rng = envelope_of([path(0, (0.5, 0.6, 0.7), held=1)], TRIAL), np.random.default_rng(0)
    fired = 0
    for _ in range(draws):
        features, funded = pd.DataFrame(rng.standard_normal((rows, 12))), rng.random(rows) < approval_rate
        fired += bool(alarms(tightest, batch_dials(features, funded, Streams(0))))
    print(f"{fired} of {draws} fired")
    assert fired <= 0.05 * draws


@pytest.mark.parametrize(("rows", "cutoff"), [(300, 0.25), (300, 1), (4000, -1), (100_000, 2)])
def test_a_hard_cutoff_fires_the_alarm(envelope, rows, cutoff):
    features = pd.DataFrame(np.random.default_rng(0).standard_normal((rows, 12)))
    assert alarms(envelope, batch_dials(features, features[3].to_numpy() < cutoff, Streams(0)))


def test_a_small_segment_declined_outright_fires_the_alarm(envelope):
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.standard_normal((20_000, 12)))
    funded = (rng.random(20_000) < 0.63) & (features[3].to_numpy() < 1.645)
    assert any(
        "low_propensity_share" in reason
        for reason in alarms(envelope, batch_dials(features, funded, Streams(0)))
    )


@pytest.mark.parametrize(
    ("rows", "approval_rate", "draws"), [(300, 0.6, 12), (4000, 0.6, 3), (50_000, 0.3, 1)]
)
def test_one_severity_reads_alike_at_any_size(rows, approval_rate, draws):
    cohorts = [FLAT.draw(rows, Streams(seed)) for seed in range(draws)]
    readings = [
        batch_dials(each.features, each.funded_at(0.4, approval_rate), Streams(0)) for each in cohorts
    ]
    assert np.mean([reading["propensity_auc"] for reading in readings]) == pytest.approx(0.69, abs=0.04)


def test_a_batch_resembles_the_severity_that_made_it(envelope):
    cohort = FLAT.draw(3000, Streams(9))
    unknown = np.zeros(3000, dtype=bool)
    book = Book(cohort.features, cohort.funded_at(0.4, 0.85), unknown, unknown)
    check = check_batch("b", envelope, [FlatWorld()], InMemory({"b": book}))
    assert not check.inside
    assert 0.25 < check.resembles.low <= 0.4 <= check.resembles.high < 0.55
    assert "cannot see selection" in check.notes[0]
    assert "funds 85%" in check.notes[1]


@pytest.mark.parametrize(
    ("settled", "inside"), [({}, False), ({"keep": ["flag"]}, False), ({"drop": ["flag"]}, True)]
)
def test_a_column_that_may_have_made_the_decision_cannot_hide_by_being_set_aside(envelope, settled, inside):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"income": rng.normal(size=3000), "approved": rng.random(3000) < 0.6})
    book, _ = build_book(table.assign(flag=~table["approved"]), BookSpec(funded="approved", **settled))
    check = check_batch("b", envelope, [FlatWorld()], InMemory({"b": from_bytes(to_bytes(book))}))
    assert check.inside is inside
