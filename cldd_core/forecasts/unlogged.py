"""How much riskier the declines are for what the lender knew and nobody logged.

Decisions that the score does not explain are either harmless noise or knowledge. With so little overlap the
outcomes
alone cannot tell which, so a prior is moved by three weak signs. `make truth` measures the result.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from cldd_core.forecasts.decisions import Cutoff
from cldd_core.learners.design import Matrix
from cldd_core.stats.arrays import Floats

# Shifts are in log odds of default for each unit of the decision's residual.
IF_NOISE = 0.1
IF_KNOWLEDGE, DOUBT, AT_LEAST = 0.7, 0.25, 0.5
EVEN_ODDS_AT = 0.36
"""The spread of unexplained decisions at which noise and knowledge are equally likely."""
MODEL_ERROR = 0.2
MOST_COLUMNS, MOST_ROWS = 60, 50_000


@dataclass(frozen=True)
class Unlogged:
    chance: float
    """That the unexplained decisions knew something."""
    size: float
    """The shift if they did."""

    @property
    def low(self) -> float:
        return _shift(self.chance / 2, self.size - DOUBT)

    @property
    def likeliest(self) -> float:
        """Close to the likelier explanation's shift, since a value between the two is right for neither."""
        odds = (self.chance / max(1 - self.chance, 1e-9)) ** 4 / 7
        return IF_NOISE / 2 + (self.size - IF_NOISE / 2) * odds / (1 + odds)

    @property
    def central(self) -> float:
        return _shift(self.chance, self.size)

    @property
    def high(self) -> float:
        return _shift(min(1.3 * self.chance, 1), self.size + DOUBT)


def _shift(chance: float, size: float) -> float:
    return IF_NOISE + (size - IF_NOISE) * chance


WITHOUT_A_SCORE = Unlogged(1, 0.55)
"""The decisions that the columns do not explain then include the score's own knowledge."""


def weigh(
    cutoff: Cutoff,
    score: Floats,
    risk: Floats,
    columns: Matrix,
    by_outcomes: tuple[float, float],
    banded: bool,
) -> Unlogged:
    """`risk` is the PD that the columns predict. `by_outcomes` is the shift among loans, with its error."""
    slope, error = _slope_on_risk(cutoff, score, risk)
    # Within a band the score still varies, and that alone makes decisions follow risk.
    signs = np.array([by_outcomes, ((slope - 0.3 * banded) / 1.2, error / 1.2)])
    precision = 1 / (signs[:, 1] ** 2 + MODEL_ERROR**2)
    shown, variance = float(np.average(signs[:, 0], weights=precision)), float(1 / precision.sum())
    support = _log_density(shown - IF_KNOWLEDGE, variance + DOUBT**2) - _log_density(shown, variance)
    chance = float(expit(3 * np.log(cutoff.spread / EVEN_ODDS_AT) + support))
    size = IF_KNOWLEDGE + (shown - IF_KNOWLEDGE) * DOUBT**2 / (DOUBT**2 + variance)
    explained = _explained_by_columns(cutoff, score, columns) > (0.01 if banded else 0.004)
    return Unlogged(1.0 if explained else chance, max(size, AT_LEAST))


def _log_density(gap: float, variance: float) -> float:
    return float(-(gap**2 / variance + np.log(variance)) / 2)


def _beyond_score(columns: Matrix, score: Floats, information: Floats) -> Floats:
    curve = np.vander(np.clip(score, -4, 4), 4)
    weighted = curve.T * information
    return np.asarray(columns - curve @ np.linalg.lstsq(weighted @ curve, weighted @ columns, rcond=1e-10)[0])


def _slope_on_risk(cutoff: Cutoff, score: Floats, risk: Floats) -> tuple[float, float]:
    """Underwriters who follow the risk that we can see, beyond the score, also follow risk that we cannot."""
    beyond = _beyond_score(risk[:, None], score, cutoff.information)[:, 0]
    information = cutoff.information @ beyond**2 + 1e-6
    return float(cutoff.residual @ beyond / information), float(information**-0.5)


def _explained_by_columns(cutoff: Cutoff, score: Floats, columns: Matrix) -> float:
    """The variance of the unlogged term that the columns explain, if a score test shows any.

    Noise has none.
    """
    rows = np.argsort(-cutoff.information, kind="stable")[:MOST_ROWS]
    information = cutoff.information[rows]
    beyond = _beyond_score(np.clip(columns[rows, :MOST_COLUMNS], -3, 3), score[rows], information)
    sizes, directions = np.linalg.eigh((beyond.T * (information + cutoff.residual[rows] ** 2) / 2) @ beyond)
    kept = sizes > max(sizes.max() * 1e-6, 1.0)
    excess = ((cutoff.residual[rows] @ beyond @ directions)[kept] ** 2 / sizes[kept]).sum() - kept.sum()
    return (
        float(excess / information.sum() * cutoff.spread**2) if excess > 3 * np.sqrt(2 * kept.sum()) else 0.0
    )
