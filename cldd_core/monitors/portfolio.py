"""All that a monitor knows on one day: totals by vintage, and where each vintage's loans are stored.

Every figure and alarm comes from these totals, so no update needs the loans of a settled vintage.
"""

import zlib
from collections.abc import Iterable
from datetime import date

from pydantic import Field

from cldd_core.canonical import canonical_bytes
from cldd_core.spec import Spec


class Totals(Spec):
    loans: int = 0
    pd: float = 0
    """The sum of their PDs."""
    bad: int = 0
    """Defaults within the window, up to the last day that the files cover."""


class Counts(Spec):
    """Each funded loan is in one of `bad`, `bad_after_window`, `good`, `open` and `vanished`."""

    applications: int = 0
    funded: int = 0
    bad: int = 0
    bad_after_window: int = 0
    good: int = 0
    open: int = 0
    vanished: int = 0
    """Open when last listed, and absent from a later file of the whole book."""
    overdue: int = 0
    """Open loans whose window closed with no word of them."""
    unaccounted: int = 0
    """Vanished or overdue, and so perhaps defaults that nobody reported."""

    @classmethod
    def total(cls, parts: Iterable[Counts]) -> Counts:
        listed = list(parts)
        return cls(**{name: sum(getattr(part, name) for part in listed) for name in cls.model_fields})


class Ranks(Spec):
    """How well the PDs put the defaults so far above the vintage's other loans."""

    gini: float
    variance: float
    implied: float
    """The Gini that right PDs would give."""


class Overrides(Spec):
    above_cutoff: int
    funded_above: int
    within_cutoff: int
    declined_within: int


class Arrears(Spec):
    age: int
    loans: int


class Vintage(Spec):
    """The applications decided in one calendar month. Ages are in the ticks of `timing.ticks`."""

    month: date
    terms: str = ""
    """The blob of what was fixed at each decision."""
    standing: str = ""
    """The blob of what has happened to each loan since."""
    counts: Counts = Counts()
    risk: Totals = Totals()
    swap_ins: Totals = Totals()
    grades: list[Totals] = Field(default=[])
    segments: dict[str, list[Totals]] = Field(default={})
    mean_day: float = 15
    """When in the month its risk was taken on, counting from 0."""
    defaults: dict[int, int] = Field(default={})
    """By age. Those that could not be dated are left out."""
    ranks: Ranks | None = None
    amount: float | None = None
    bad_amount: float | None = None
    overrides: Overrides | None = None
    arrears: dict[int, Arrears] = Field(default={})
    """The last reading in each early month on book."""
    scores: list[int] = Field(default=[])
    inputs: dict[str, list[int]] = Field(default={})
    """Applications in each of a column's `Bins`, as `scores` is for the PD."""


class Bins(Spec):
    """Ranges of numbers or else categories, then any other value, then blanks."""

    edges: list[float] | None = None
    """Each range takes in its upper edge."""
    levels: list[str] = Field(default=[])
    baseline: list[int] | None = None
    """The baseline book's rows in each."""


class Portfolio(Spec):
    as_of: date | None = None
    previous_as_of: date | None = None
    vintages: list[Vintage] = Field(default=[])
    """Oldest first."""
    scores: Bins | None = None
    """Null until there are enough applications to fix the bins."""
    inputs: dict[str, Bins] = Field(default={})
    funded_inputs_only: bool = False
    """The baseline has no declines, so inputs are compared on funded loans alone."""
    segments: dict[str, Bins] = Field(default={})
    unbinned: list[str] = Field(default=[])
    """Blobs of the applications that wait for bins."""

    def to_bytes(self) -> bytes:
        return zlib.compress(canonical_bytes(self), 1)

    @classmethod
    def from_bytes(cls, content: bytes) -> Portfolio:
        return cls.model_validate_json(zlib.decompress(content))


class Changes(Spec):
    """What one update's file did."""

    rows: int = 0
    new: int = 0
    defaults: int = 0
    withdrawn_defaults: int = 0
    """Loans that were bad, and that it calls something else."""
    vanished: int = 0
