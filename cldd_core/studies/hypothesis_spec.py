"""A prediction that is part of a study's request, and so is frozen before anything runs."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from cldd_core.spec import Name, Spec


def _listed(given: object) -> object:
    return given if isinstance(given, list | tuple) else [given]


Level = Annotated[float | Name, Field(union_mode="left_to_right")]
Levels = Annotated[tuple[Level, ...], BeforeValidator(_listed), Field(min_length=1, max_length=100)]
Cells = Annotated[dict[Name, Levels], Field(max_length=8)]
"""Rows of `rows.csv`, by a value or a list of values in each column. The figure is averaged over them."""
Terms = Annotated[tuple[Cells, ...], BeforeValidator(_listed), Field(min_length=1, max_length=4)]


class Hypothesis(Spec):
    """Each replicate gives one difference: the sum of the `plus` terms less the sum of the `minus` terms."""

    name: Name
    figure: Name
    """A column of the study's `rows.csv`."""
    where: Cells = Field(default_factory=dict)
    """What all the terms share."""
    plus: Terms
    minus: Terms
    direction: Literal["positive", "negative"]
    floor: float = Field(0.0, ge=0)
    """The least that the median difference must come to, in that direction."""


class HypothesisResult(Spec):
    name: str
    verdict: Literal["confirmed", "not-confirmed", "opposite"]
    reason: str
    differences: list[float | None]
    """One for each replicate. A null is a missing cell, and makes the figures below null too."""
    median: float | None
    positive: int
    negative: int
    sign_p: float | None
    wilcoxon_p: float | None
    holm_p: float | None
    """The larger of the two two-sided p-values, adjusted for all the study's hypotheses."""
