"""Incumbents that decide on observed columns: a cutoff on a score, and a segment declined outright."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cldd_core.errors import BadInput
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.sampling import lowest
from cldd_core.stats.streams import Streams
from cldd_core.worlds.cohort import Cohort, World
from cldd_core.worlds.columns import WorldColumns
from cldd_core.worlds.spec import Cutoff, Segment

FIELD = "worlds.incumbent"


@dataclass(frozen=True)
class WithIncumbent:
    """Any world, with the same applicants and outcomes but another way of choosing among them."""

    world: World
    incumbent: Cutoff | Segment
    approval_rate: float
    columns: WorldColumns

    def sizes(self, applicants: int, cohorts: int) -> list[int]:
        if isinstance(self.incumbent, Cutoff):
            self._require_ranking(self.incumbent.score)
        else:
            self._require_room_for(self.incumbent)
        return self.world.sizes(applicants, cohorts)

    def notes(self, applicants: int, cohorts: int) -> list[str]:
        meaning = (
            "Under a cutoff incumbent, severity is the share of declines that the cutoff makes."
            if isinstance(self.incumbent, Cutoff)
            else "A segment incumbent declines its segment at every severity, 0 included."
        )
        return [*self.world.notes(applicants, cohorts), meaning]

    def draw(self, applicants: int, streams: Streams, number: int = 0) -> Cohort:
        cohort = self.world.draw(applicants, streams, number)
        if isinstance(self.incumbent, Cutoff):
            return replace(cohort, cutoff_score=_score(self.incumbent, cohort.features))
        tie_break = streams.under("cohort", number).rng("segment").random(len(cohort.bad))
        return replace(cohort, excluded=_members(self.incumbent, cohort.features, tie_break))

    def _require_ranking(self, names: Collection[str]) -> None:
        """Otherwise the rule would be a coin flip, and a recipe would seem to survive it."""
        self.columns.require_numbers(names, FIELD)
        for name in names:
            if not self.columns.sample[name].min() < self.columns.sample[name].max():
                detail = f"Column {name!r} in {self.columns.owner} never varies, so it ranks nobody."
                raise BadInput(detail, field=FIELD, remedy="Name another column.")

    def _require_room_for(self, segment: Segment) -> None:
        if segment.values:
            self.columns.require([segment.column], FIELD)
        else:
            self._require_ranking([segment.column])
        sample = self.columns.sample
        share = _members(segment, sample, np.zeros(len(sample))).mean() if segment.values else segment.share
        if not share:
            seen = ", ".join(map(str, sample[segment.column].value_counts().index[:10]))
            detail = f"No applicant in {self.columns.owner} has those values of {segment.column!r}."
            raise BadInput(detail, field=FIELD, remedy=f"Use values such as: {seen}.")
        if share > 1 - self.approval_rate + 1e-9:
            raise BadInput(
                f"The segment is {share:.0%} of applicants, and {1 - self.approval_rate:.0%} are declined.",
                field=FIELD,
                remedy="Choose a smaller segment, or lower approval_rate.",
            )


def _score(cutoff: Cutoff, features: pd.DataFrame) -> Floats:
    """A blank adds nothing."""
    columns = features[list(cutoff.score)].clip(-1e30, 1e30)
    standardised = ((columns - columns.mean()) / columns.std()).fillna(0)
    return np.asarray(standardised.to_numpy(float) @ np.array(list(cutoff.score.values())))


def _members(segment: Segment, features: pd.DataFrame, tie_break: Floats) -> Flags:
    column = features[segment.column]
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.isin(segment.values).to_numpy()
    if segment.values:
        return column.isin(pd.to_numeric(pd.Series(segment.values), errors="coerce").dropna()).to_numpy()
    value = column.to_numpy(float)
    extreme = lowest(
        -value if segment.side == "high" else value, round(segment.share * len(value)), tie_break
    )
    return np.where(np.isnan(value), False, extreme)
