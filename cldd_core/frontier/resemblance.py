"""Which severity real decisions resemble, found by simulating batches like theirs in each world."""

from collections.abc import Sequence

import numpy as np

from cldd_core.frontier.dials import DECLINED, FUNDED, batch_dials
from cldd_core.frontier.envelope_spec import Resemblance
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.streams import Streams
from cldd_core.worlds.catalog import open_world
from cldd_core.worlds.cohort import BookSource
from cldd_core.worlds.spec import MIN_APPLICANTS, Blend, WorldSpec

GRID = (0.0, 0.15, 0.3, 0.5, 0.7, 1.0)
FINE = np.linspace(0, 1, 101)
BATCHES = 6
WIDTH = 2.2
"""Standard deviations: about 95%, given that they are estimated from few batches."""


def simulated_aucs(
    spec: WorldSpec, batch: int, funded: Flags, books: BookSource, streams: Streams
) -> list[float]:
    """The propensity AUC at each severity of `GRID`, in one batch of this size and approval rate."""
    # Severity has the blend's meaning here, whatever incumbent the world was swept with.
    world = open_world(spec.model_copy(update={"incumbent": Blend()}), books)
    approval = float(np.clip(funded.mean(), 0.05, 0.95))
    enough = round(max(FUNDED / approval, DECLINED / (1 - approval)))
    streams = streams.under(spec.kind).under(batch)
    cohort = world.draw(max(min(len(funded), enough), MIN_APPLICANTS), streams)
    decisions = (cohort.funded_at(severity, approval) for severity in GRID)
    readings = (batch_dials(cohort.features, made, streams, max_samples=1) for made in decisions)
    return [dials["propensity_auc"] for dials in readings]


def resemblance(auc: float, simulated: Sequence[Sequence[float]]) -> Resemblance:
    """The median of the worlds' estimates, with a range that covers each. `simulated` is world by world."""
    scales = np.array([_scale(world) for world in np.reshape(simulated, (-1, BATCHES, len(GRID)))])
    low, middle, high = np.minimum((scales < auc).sum(axis=2), len(FINE) - 1).T
    return Resemblance(
        severity=round(float(np.median(FINE[middle])), 2),
        low=round(float(FINE[low.min()]), 2),
        high=round(float(FINE[high.max()]), 2),
        beyond_scale=bool(auc > scales.max()),
    )


def _scale(readings: Floats) -> Floats:
    """The top, middle and bottom of the propensity AUC at each severity of `FINE`."""
    mean, variance = readings.mean(axis=0), readings.var(axis=0, ddof=1)
    # Neighbouring severities vary alike, so each lends the others its batches.
    spread = WIDTH * np.sqrt(np.convolve(np.pad(variance, 1, mode="edge"), np.ones(3) / 3, mode="valid"))
    lines = (mean + spread, mean, mean - spread)
    return np.array([np.interp(FINE, GRID, np.maximum.accumulate(line)) for line in lines])
