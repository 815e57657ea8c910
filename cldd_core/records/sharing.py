"""Whom a book is shared with."""

from typing import Annotated

from pydantic import AfterValidator, Field

from cldd_core.spec import Name, Spec


class Sharing(Spec):
    """The other teams that may qualify under a standard that names a book. They never get its rows."""

    teams: Annotated[list[Name], AfterValidator(lambda teams: sorted(set(teams)))] = Field([], max_length=200)
    everyone: bool = False
    """Every team, present and future."""
