"""How often calibration and ranking hold a model. Each rate is printed: run with -s to see them."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest

from cldd_core.evaluations.quality import model_quality
from cldd_core.gate.limits import quality_checks


@pytest.fixture(params=[60, pytest.param(2000, marks=pytest.mark.slow)])
def trials(request):
    return request.param


def held(rng, rows=5000, level=-3, slope=1, loans_each=1, explored=None, model=lambda pd: pd, tolerance=None):
    pd = expit(level + slope * rng.normal(size=rows // loans_each))
    entity = np.repeat(np.arange(len(pd)), loans_each)
    pd, bad, chance = pd[entity], (rng.random(len(pd)) < pd)[entity], np.ones(len(entity))
    if explored:
        chance[pd > np.quantile(pd, 0.6)] = explored
    seen = rng.random(len(pd)) < chance
    quality = model_quality(
        model(pd)[seen], bad[seen], 1 / chance[seen], entity[seen], pd[seen] < np.median(pd)
    )
    return not all(check.passed for check in quality_checks(quality, tolerance))


SOUND = {
    "5,000 loans, 7% bad": {},
    "5,000 loans, 0.5% bad": {"level": -5.8},
    "5,000 loans, 30% bad": {"level": -1},
    "5,000 loans, AUC 0.61": {"slope": 0.4},
    "5,000 loans, five to a borrower": {"loans_each": 5},
    "5,000 applicants, declines explored at 2%": {"explored": 0.02},
    "5,000 loans, with no tolerance": {"tolerance": 1},
    "5,000 loans, PDs a fifth too low": {"model": lambda pd: pd / 1.25},
    "40 loans": {"rows": 40},
}
UNSOUND = {
    "PDs halved": {"model": lambda pd: pd / 2},
    "PDs divided by 8, 500 loans": {"model": lambda pd: pd / 8, "rows": 500},
    "PDs divided by 8, declines explored at 2%": {"model": lambda pd: pd / 8, "explored": 0.02},
    "PDs on the wrong rows": {"model": lambda pd: pd[::-1]},
    "the safer half's PDs divided by 4": {"model": lambda pd: np.where(pd < np.median(pd), pd / 4, pd)},
}


def count_held(name, trials, case):
    rng = np.random.default_rng(1)
    count = sum(held(rng, **case) for _ in range(trials))
    print(f"{name}: held {count / trials:.4f} of {trials:,}")
    return count


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_model_is_held_at_most_one_time_in_twenty(trials, name):
    assert binomtest(count_held(name, trials, SOUND[name]), trials, 0.05, alternative="greater").pvalue > 0.05


@pytest.mark.parametrize("name", UNSOUND)
def test_an_unsound_model_is_mostly_held(trials, name):
    assert count_held(name, trials, UNSOUND[name]) > 0.9 * trials


def test_the_limits_on_plain_loans_are_the_exact_binomial_ones():
    bad = np.arange(400) < 30
    overall = model_quality(np.full(400, 0.02), bad, np.ones(400), np.arange(400), bad).groups[0]
    assert (overall.low, overall.high) == pytest.approx(binomtest(30, 400).proportion_ci(0.99))
    assert overall.error == pytest.approx(overall.low / 0.02)
