"""What a table holds, before any column is given a meaning."""

from typing import Literal

from pydantic import Field

from cldd_core.spec import Spec

Reading = Literal["bad", "good", "unresolved", "funded_values"]


class FoundColumn(Spec):
    name: str
    examples: list[str]
    values: list[str] = Field(default=[])
    """All of them, the commonest first, where there are few."""
    reads_as: dict[Reading, list[str]] = Field(default={})
    """Those of `values` whose words suggest a meaning."""


class Survey(Spec):
    rows: int
    columns: list[FoundColumn]
    roles: dict[str, str]
    """The column that looks like each role of a book. A person confirms them."""

    def column(self, name: object) -> FoundColumn | None:
        return next((column for column in self.columns if column.name == name), None)
