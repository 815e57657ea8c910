"""A request to explore a recipe's frontier. The caller picks the seed, so it never counts at the gate."""

from typing import Annotated

from pydantic import AfterValidator, Field

from cldd_core.specs.recipe import LeverSpec, Recipe
from cldd_core.specs.trial import Seed, Trial, distinct


class Sweep(Trial):
    recipe: Recipe = Field(default_factory=Recipe)
    compare: Annotated[tuple[LeverSpec, ...], Field(max_length=12), AfterValidator(distinct)] = ()
    """More levers, graded beside the recipe's own on the same draws."""
    stop_at_failure: bool = True
    """End a replicate at the first severity by which every lever has failed the calibration rule."""
    seed: Seed = 42

    @property
    def levers(self) -> tuple[LeverSpec, ...]:
        """The recipe's lever, then the others."""
        return (self.recipe.lever, *(lever for lever in self.compare if lever != self.recipe.lever))

    @property
    def lever_count(self) -> int:
        return len(self.levers)
