"""The fields of an `estimator` learner."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StrictBool, StrictInt, model_validator

from cldd_core.books.spelling import name_key
from cldd_core.learners.base import Learner
from cldd_core.learners.estimator import work
from cldd_core.learners.estimator.description import well_formed
from cldd_core.spec import Name, omitted_at

Label = StrictBool | StrictInt | Name
Versions = Annotated[dict[Name, Name], Field(max_length=30)]
FitParam = Literal["metric_missing", "metric_special"]


class Described(Learner):
    kind: Literal["estimator"] = "estimator"
    estimator: Annotated[dict[str, Any], AfterValidator(well_formed)]
    """Its `class` and `params`, in which other estimators are written in the same way."""
    columns: tuple[Name, ...] | None = omitted_at(None, min_length=1, max_length=1000)
    """The columns that it is given, in this order. Without it, all of them in order of name."""
    labels: tuple[Label, Label] = omitted_at((0, 1))
    """What it is told for a good loan, and for a bad one."""
    validation_share: float | None = omitted_at(None, ge=0.01, le=0.5)
    """The share of the training rows on which a booster stops early."""
    fit_params: dict[FitParam, Literal["empirical"] | float] = omitted_at({})
    """For OptBinning's `Scorecard`, which takes these when it is fitted."""
    written_with: Versions = omitted_at({})
    """The versions of its libraries where it was described."""

    @property
    def listed(self) -> tuple[str, ...] | None:
        return self.columns or self.features

    def columns_among(self, names: Collection[str]) -> tuple[str, ...] | None:
        """None for a table with under half of them, such as a planted world's. It gets that table's own."""
        listed = self.spelled_as(names)
        return listed if listed and 2 * sum(name in names for name in listed) >= len(listed) else None

    def spelled_as(self, names: Collection[str]) -> tuple[str, ...]:
        """Its listed columns under a table's names. LightGBM, for one, turns spaces into underscores."""
        spelling = {name_key(name): name for name in names}
        return tuple(
            name if name in names else spelling.get(name_key(name), name) for name in self.listed or ()
        )

    def fit_seconds(self, rows: int, width: int) -> float:
        return work.seconds(self.estimator, rows, width)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.columns and self.features:
            raise ValueError("Give columns or features, not both")
        if self.columns and len(set(self.columns)) < len(self.columns):
            raise ValueError("A column is listed twice")
        if self.labels[0] == self.labels[1] or isinstance(self.labels[0], str) != isinstance(
            self.labels[1], str
        ):
            raise ValueError("The labels must be two different numbers, or two different words")
        return self
