"""Means over replicates at one severity, and mean differences between levers."""

import statistics
from collections.abc import Mapping, Sequence

from cldd_core.frontier.records import DIALS, FIGURES, Grade, Round, Totals
from cldd_core.frontier.report import Band, CurvePoint, LeverPoint, ReliabilityBin, SwapCell, SwapCells
from cldd_core.stats.bounds import mean_interval
from cldd_core.stats.metrics import BINS


def dial_point(rounds: Sequence[Round]) -> CurvePoint:
    figures = _bands(DIALS, [played.dials for played in rounds])
    return CurvePoint(severity=rounds[0].severity, figures=figures, undefined={})


def lever_point(rounds: Sequence[Round], lever: int) -> LeverPoint:
    grades = [played.grades[lever] for played in rounds]
    figures = _bands(FIGURES, [grade.figures for grade in grades])
    cells = {
        name: _cell(_pool([grade.swaps[name] for grade in grades if grade.swaps]))
        for name in SwapCells.model_fields
    }
    return LeverPoint(
        severity=rounds[0].severity,
        figures=figures,
        undefined={name: grades[0].undefined[name] for name, found in figures.items() if found is None},
        reliability=_reliability(grades),
        swaps=SwapCells(**cells),
    )


def difference_point(rounds: Sequence[Round], lever: int) -> CurvePoint:
    """A lever less the first, in the replicates where both have the figure."""
    pairs = [(played.grades[lever].figures, played.grades[0].figures) for played in rounds]
    figures = _bands(
        FIGURES, [{name: one[name] - own[name] for name in one if name in own} for one, own in pairs]
    )
    undefined = {
        name: "No replicate has it for both levers." for name, found in figures.items() if found is None
    }
    return CurvePoint(severity=rounds[0].severity, figures=figures, undefined=undefined)


def _bands(names: Sequence[str], replicates: Sequence[Mapping[str, float]]) -> dict[str, Band | None]:
    return {name: band([figures[name] for figures in replicates if name in figures]) for name in names}


def band(values: Sequence[float]) -> Band | None:
    if not values:
        return None
    low, high = mean_interval(values) or (None, None)
    return Band(mean=statistics.fmean(values), low=low, high=high, replicates=len(values))


def _reliability(grades: Sequence[Grade]) -> list[ReliabilityBin]:
    pooled = map(_pool, zip(*(grade.reliability for grade in grades if grade.reliability), strict=True))
    return [
        ReliabilityBin(
            low=number / BINS,
            high=(number + 1) / BINS,
            n=totals.n,
            mean_pd=totals.predicted / totals.n,
            default_rate=totals.bad / totals.n,
        )
        for number, totals in enumerate(pooled)
        if totals.n
    ]


def _pool(parts: Sequence[Totals]) -> Totals:
    return Totals(**{name: sum(getattr(part, name) for part in parts) for name in Totals.model_fields})


def _cell(totals: Totals) -> SwapCell:
    n = totals.n
    if not n:
        return SwapCell(n=0, mean_pd=None, default_rate=None, true_risk=None)
    return SwapCell(
        n=n, mean_pd=totals.predicted / n, default_rate=totals.bad / n, true_risk=totals.true_risk / n
    )
