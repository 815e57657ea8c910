"""How to cut one file into training, selection and frame parts."""

from typing import Self

from pydantic import Field, model_validator

from cldd_core.specs.base import Name
from cldd_core.specs.book import TableOptions
from cldd_core.specs.manifest import Day


class SplitSpec(TableOptions):
    entity: Name | None = None
    decided_at: Name | None = None
    """With it the parts follow each other in time. Without it entities are dealt at random."""
    selection_from: Day | None = None
    frame_from: Day | None = None
    selection_share: float = Field(0.2, ge=0, lt=1)
    frame_share: float = Field(0.3, ge=0.001, lt=1)
    seed: int | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _leaves_training_rows(self) -> Self:
        if self.selection_share + self.frame_share >= 1:
            raise ValueError("selection_share and frame_share leave nothing to train on")
        if (self.selection_from or self.frame_from) and not self.decided_at:
            raise ValueError("selection_from and frame_from need decided_at")
        if self.selection_from and self.frame_from and self.selection_from > self.frame_from:
            raise ValueError("selection_from is after frame_from")
        return self
