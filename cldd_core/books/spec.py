"""How to read a user's table as a book, and what was understood from it."""

from pathlib import Path
from typing import IO, Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cldd_core.spec import Cell, Id, Name, Spec, omitted_at

MAX_FILE_BYTES = 512 * 2**20

type TableFile = Path | IO[bytes]

ColumnRole = Literal[
    "feature",
    "outcome",
    "funded",
    "id",
    "entity",
    "amount",
    "decided_at",
    "weight",
    "incumbent_score",
    "explored",
    "explore_probability",
    "protected",
    "set-aside",
]
ScoreScale = Literal["points", "pd", "rank", "band"]
Direction = Literal["safer", "riskier"]
DateOrigin = Literal["spreadsheet", "sas", "unix"]
ColumnType = Literal["number", "category", "date", "text", "empty"]


class TableOptions(Spec):
    """What settles a file that could be read in more than one way."""

    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where the file does not show whether 1,234 is above a thousand."""
    percent: Literal["fraction", "points"] = "fraction"
    """Whether 12.5% is read as 0.125 or as 12.5."""
    date_order: Literal["day-first", "month-first"] | None = None
    """The order in dates such as 01/02/2024, where the file does not show it."""
    date_origin: DateOrigin | None = omitted_at(None)
    """What dates written as plain numbers count from: 1900, 1960 or 1970."""
    sheet: Name | None = None
    """The worksheet to read, where several could hold the table."""
    encoding: Name | None = None
    """The encoding of a text file that is neither UTF-8 nor UTF-16, such as cp1252."""
    blank: list[Cell] = Field(default=[])
    """Further values that mean a blank cell, such as 'not stated'."""
    categorical: list[Name] = Field(default=[])
    """Columns to read as categories even though they hold numbers."""


class BookSpec(TableOptions):
    """What the columns mean. Names and values match in any letter case and spacing."""

    outcome: Name | None = None
    """The column that says how each loan ended. A batch of applicants may have none."""
    bad: list[Name] = Field(default=[])
    """The outcome values that mean a default."""
    good: list[Name] = Field(default=[])
    """The outcome values that mean repaid. Needed when there are more than two values."""
    unresolved: list[Cell] = Field(default=[])
    """The outcome values of loans that are still open. A blank is always unresolved."""
    funded: Name | None = None
    """The column that says who got a loan. Without it, every row was funded."""
    funded_values: list[Name] = Field(default=[])
    """The values of that column that mean funded, if they are not 1, true, yes or approved."""
    id: Name | None = None
    """The column that identifies each row."""
    entity: Name | None = None
    """The column that identifies the borrower, who may have several rows."""
    amount: Name | None = None
    """The column of loan amounts. It is also a feature, unless dropped."""
    decided_at: Name | None = None
    """The column of decision dates."""
    weight: Name | None = None
    """The column of sampling weights: how many applicants each row stands for."""
    incumbent_score: Name | None = None
    """The column of the score on which the lender decided. It is not a feature."""
    incumbent_scale: ScoreScale | None = None
    """What that score is. Points and PDs are recognised; ranks and bands must be declared."""
    incumbent_higher_is: Direction | None = None
    """What a higher score means, where the decisions and outcomes do not show it."""
    explored: Name | None = None
    """The column that marks declines who were given a test loan at random."""
    explore_probability: Name | None = None
    """The column of each decline's chance of one."""
    protected: list[Name] = Field(default=[], max_length=10)
    """Attributes for fair-lending figures. They are never features."""
    special: list[Name] = omitted_at([])
    """Codes among a column's numbers, as `times_late=96,98`. Each becomes a level of its own."""
    drop: list[Name] = Field(default=[])
    """Columns to leave out of the features."""
    keep: list[Name] = Field(default=[])
    """Columns to use as features even though a check would set them aside."""


class ColumnSummary(Spec):
    name: str
    role: ColumnRole
    type: ColumnType
    missing_share: float
    distinct: int
    """The number of different values, blanks aside."""
    set_aside: str | None = None
    """Why the column is not a feature."""
    special_values: list[float] = omitted_at([])
    """Numbers that were declared as codes, or else that look like codes."""


class OutcomeValues(Spec):
    """The values in a book's outcome column, by how they were read."""

    bad: list[str]
    not_bad: list[str]


class ScoreReading(Spec):
    """How the incumbent's score was understood."""

    scale: ScoreScale
    higher_is: Direction


class BookSummary(Spec):
    rows: int
    funded: int
    known: int
    """Funded loans whose outcome is known."""
    unresolved: int
    """Funded loans whose outcome is not known."""
    bad: int
    outcome_values: OutcomeValues | None = omitted_at(None)
    bad_rate: float | None = omitted_at(None)
    """Among the known outcomes, by weight. Only a weighted book has it."""
    incumbent_score: ScoreReading | None = omitted_at(None)
    features: list[str]
    columns: list[ColumnSummary]
    """Every column of the file, in its order."""
    notes: list[str]
    """What was skipped or assumed."""


class StoredBook(BookSummary):
    id: Id
    team: str


# YAML reads `true` as a boolean, and a column of flags has it as a value.
Value = Annotated[Cell, BeforeValidator(lambda value: str(value) if isinstance(value, bool) else value)]
Values = Annotated[
    list[Value], BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
]


class Allowed(Spec):
    """A condition on one column."""

    column: Name
    values: Values | None = None
    min: float | None = None
    max: float | None = None
    blank: bool = False
    """Whether a blank meets it."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.values is not None and (self.min, self.max) != (None, None):
            raise ValueError("Give either values, or min and max")
        return self
