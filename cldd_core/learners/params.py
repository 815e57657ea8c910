"""The bounds on learners' parameters."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from cldd_core.spec import Name

Trees = Annotated[int, Field(ge=1, le=2000)]
Depth = Annotated[int, Field(ge=1, le=32)]
Portion = Annotated[float, Field(gt=0, le=1)]
# abs() turns -0.0 into 0.0, which would otherwise serialise as another recipe.
Penalty = Annotated[float, Field(ge=0, le=1e6), AfterValidator(abs)]
Leaf = Annotated[int, Field(ge=1, le=1_000_000)]
Leaves = Annotated[int, Field(ge=2, le=4096)]
ClassWeight = Literal["balanced"] | None
Columns = Annotated[
    tuple[Name, ...],
    Field(min_length=1, max_length=1000),
    AfterValidator(lambda names: tuple(sorted(set(names)))),
]
# By column: 1 if risk may only rise with it, -1 if it may only fall. A 0 says nothing, and is dropped.
Directions = Annotated[
    dict[Name, Literal[-1, 0, 1]],
    Field(max_length=1000),
    AfterValidator(lambda signs: {name: sign for name, sign in sorted(signs.items()) if sign}),
]
