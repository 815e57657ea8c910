"""Judging the hypotheses that a request registered.

Replicates must be independent, and the seed must not have been chosen for its result.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from cldd_core.errors import BadInput
from cldd_core.studies.hypothesis_spec import Cells, Hypothesis, HypothesisResult
from cldd_core.studies.table import ByReplicate, StudyRows, differences, paired

Verdict = Literal["confirmed", "not-confirmed", "opposite"]


@dataclass(frozen=True)
class Layout:
    """The table that a plan will fill."""

    axes: Mapping[str, Sequence[str | float]]
    figures: Sequence[str]

    def check(self, hypotheses: Sequence[Hypothesis]) -> None:
        """Refuse a hypothesis about a cell that the study will not run."""
        for position, hypothesis in enumerate(hypotheses):
            at = f"hypotheses.{position}"
            _one_of(hypothesis.figure, self.figures, "figure", f"{at}.figure")
            parts = {"where": [hypothesis.where], "plus": hypothesis.plus, "minus": hypothesis.minus}
            for part, terms in parts.items():
                for cells in terms:
                    self._check_cells(cells, f"{at}.{part}")
                    if part != "where" and (twice := sorted(cells.keys() & hypothesis.where.keys())):
                        detail = f"{twice[0]!r} is set both here and in `where`."
                        raise BadInput(detail, field=f"{at}.{part}", remedy="Keep one.", code="invalid-spec")

    def _check_cells(self, cells: Cells, field: str) -> None:
        for column, levels in cells.items():
            _one_of(column, list(self.axes), "column to select by", field)
            for level in levels:
                _one_of(level, self.axes[column], column, f"{field}.{column}")


def _one_of(given: str | float, allowed: Sequence[str | float], what: str, field: str) -> None:
    if given not in allowed:
        remedy = f"Use one of: {', '.join(map(str, allowed))}."
        raise BadInput(
            f"This study has no {what} {given!r}.", field=field, remedy=remedy, code="invalid-spec"
        )


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, in the order given."""
    adjusted, floor = list(p_values), 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[place] = floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[place]))
    return adjusted


def judge(hypotheses: Sequence[Hypothesis], table: StudyRows, alpha: float) -> list[HypothesisResult]:
    """Both tests must reject, so their larger p-value is itself valid, and Holm's method adjusts that."""
    if not hypotheses:
        return []
    contrasts = [_contrast(hypothesis, table) for hypothesis in hypotheses]
    tests = [_p_values(contrast) for contrast in contrasts]
    # A hypothesis that cannot be tested stays in the family: dropping it would ease the others.
    adjusted = holm([max(test) if test else 1.0 for test in tests])
    results = []
    for hypothesis, contrast, test, holm_p in zip(hypotheses, contrasts, tests, adjusted, strict=True):
        counts = paired(contrast)
        median = counts.median if test else None
        verdict, reason = _verdict(hypothesis, contrast, median, holm_p, alpha)
        results.append(
            HypothesisResult(
                name=hypothesis.name,
                verdict=verdict,
                reason=reason,
                differences=contrast,
                median=median,
                positive=counts.positive,
                negative=counts.negative,
                sign_p=test[0] if test else None,
                wilcoxon_p=test[1] if test else None,
                holm_p=holm_p if test else None,
            )
        )
    return results


def _contrast(hypothesis: Hypothesis, table: StudyRows) -> ByReplicate:
    shared = table.where(hypothesis.where)
    plus, minus = (
        [shared.where(cells).means(hypothesis.figure) for cells in terms]
        for terms in (hypothesis.plus, hypothesis.minus)
    )
    return differences(plus, minus)


def _p_values(contrast: ByReplicate) -> tuple[float, float] | None:
    """The sign test and Wilcoxon's signed-rank test, both two-sided. Zeros carry no sign and are dropped."""
    from scipy.stats import binomtest, wilcoxon

    if None in contrast:
        return None
    signed = [difference for difference in contrast if difference]
    if len(signed) < 2:
        return 1.0, 1.0
    positive = sum(difference > 0 for difference in signed)
    return float(binomtest(positive, len(signed)).pvalue), float(wilcoxon(signed).pvalue)


def _verdict(
    hypothesis: Hypothesis, contrast: ByReplicate, median: float | None, holm_p: float, alpha: float
) -> tuple[Verdict, str]:
    if median is None:
        missing = f"{contrast.count(None)} of {len(contrast)} replicates"
        return "not-confirmed", f"{hypothesis.figure} is missing from a selected cell in {missing}."
    found = f"The median difference is {median:+.4g} (adjusted p = {holm_p:.2g})"
    if holm_p > alpha:
        return "not-confirmed", f"{found}, which is not significant at {alpha:g}."
    side = 1 if hypothesis.direction == "positive" else -1
    counts = paired(contrast)
    if side * (counts.positive - counts.negative) < 0:
        return "opposite", f"{found}, and most differences go against the predicted direction."
    if side * median < hypothesis.floor or median == 0:
        return "not-confirmed", f"{found}: the predicted direction, but no effect above the floor."
    return "confirmed", f"{found}, which reaches the floor of {hypothesis.floor:g}."
