"""The worlds in which a recipe is tried: populations whose every outcome is known."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field

from cldd_core.specs.base import Id, Share, Spec

Strength = Annotated[float, Field(ge=0, le=3)]
DefaultRate = Annotated[float, Field(ge=0.005, le=0.6)]


class LoanTerms(Spec):
    """A loan repaid in equal daily payments, with simple interest over its term."""

    fee: Share = 0.03
    apr: float = Field(0.35, ge=0, le=5)
    term_days: int = Field(60, ge=1, le=3660)
    recovery_rate: Share = 0.0
    """The share of unpaid principal that is recovered after a default."""


class BaseWorld(Spec):
    approval_rate: float = Field(0.6, ge=0.05, le=0.95)
    """The share of applicants that the incumbent funds."""
    strength: Strength = 0.7
    """The weight, in the risk logit, of a standard normal that no model sees."""
    economics: LoanTerms = Field(default_factory=LoanTerms)


class FlatWorld(BaseWorld):
    """Small-business applicants with mostly independent columns."""

    kind: Literal["flat"] = "flat"
    default_rate: DefaultRate = 0.17


class ScmWorld(BaseWorld):
    """Small-business applicants drawn from a causal graph."""

    kind: Literal["scm"] = "scm"
    default_rate: DefaultRate = 0.17
    strength: Strength = 0.55


class BookWorld(BaseWorld):
    """A book's funded loans with their real outcomes, some of them declined in simulation."""

    kind: Literal["book"] = "book"
    book_id: Id


WorldSpec = Annotated[FlatWorld | ScmWorld | BookWorld, Field(discriminator="kind")]


def book_ids_of(worlds: Iterable[WorldSpec]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(world.book_id for world in worlds if isinstance(world, BookWorld)))
