"""Simulated lenders, for a world with no real declines.

Their columns predict their decisions as real ones' do.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.sampling import lowest_share
from cldd_core.worlds.cohort import Cohort

HARMLESS_NOISE = 0.2
KNOCKED_OUT = 0.15


@dataclass(frozen=True)
class View:
    """What a lender could know of each applicant's risk, where the whole has a spread of 1."""

    features: pd.DataFrame
    seen: Floats
    """The part that the columns show."""
    unseen: Floats
    error: Floats
    """A standard normal: how wrong the lender's model is."""


Rule = tuple[Floats, Floats]
"""The score that is logged, and what else the decision rests on."""


def bureau(view: View) -> Rule:
    """A score that knows more than the challenger's columns do."""
    return view.seen + 0.7 * view.unseen + 0.35 * view.error, np.zeros(len(view.seen))


def stale(view: View) -> Rule:
    """An older in-house score on the same columns."""
    return view.seen + 0.35 * view.error, np.zeros(len(view.seen))


def rules(view: View) -> Rule:
    """A weak score, and a knock-out on the worst values of the most telling column."""
    score, numbers = view.seen + view.error, view.features.select_dtypes("number")
    ranks = numbers.iloc[:, :100].rank(pct=True).fillna(0.5).to_numpy() - 0.5
    if not ranks.size:
        return score, np.zeros(len(score))
    lean = (view.seen - view.seen.mean()) @ ranks
    worst = np.sign(lean[np.abs(lean).argmax()]) * ranks[:, np.abs(lean).argmax()]
    return score, 100.0 * (worst > np.quantile(worst, 1 - KNOCKED_OUT))


def judgement(view: View) -> Rule:
    """A score, and underwriters' knowledge that nobody logged."""
    return view.seen + 0.35 * view.error, 0.25 * view.unseen


LENDERS: dict[str, Callable[[View], Rule]] = {
    each.__name__: each for each in (bureau, stale, rules, judgement)
}


def decide(
    lender: str, cohort: Cohort, approval_rate: float, rng: np.random.Generator
) -> tuple[Flags, Floats]:
    """Whom the lender funds, and its standardised score."""
    unseen = cohort.unobserved + np.zeros(len(cohort.bad))
    view = View(cohort.features, cohort.risk_score - unseen, unseen, rng.standard_normal(len(unseen)))
    score, besides = LENDERS[lender](view)
    index = (score + besides) / score.std() + HARMLESS_NOISE * cohort.selection_noise
    funded = lowest_share(index, approval_rate, cohort.selection_noise, cohort.weight)
    return funded, (score - score.mean()) / score.std()
