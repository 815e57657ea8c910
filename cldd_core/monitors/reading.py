"""Reading an update's table. A file about known loans needs only the ID and what has changed."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cldd_core.books.cells import Table
from cldd_core.books.dates import dates, decision_dates
from cldd_core.books.day_numbers import LENDING
from cldd_core.books.features import Values, categories, read_feature
from cldd_core.books.labels import NO, YES, Labels, flags, identifiers, label_key
from cldd_core.books.numbers import numbers
from cldd_core.books.spelling import name_key, quoted
from cldd_core.errors import BadInput
from cldd_core.monitors.loans import BAD, GOOD, NEVER, NO_NEWS, OPEN, Days
from cldd_core.monitors.spec import Monitor
from cldd_core.stats.arrays import Flags, Floats

LATER_AS_OF = "Give the day of the extract as `as_of`, or correct the date."


def day_number(day: date) -> int:
    return (day - date(1970, 1, 1)).days


def outcome_states(spec: Monitor) -> dict[str, int]:
    states: dict[str, int] = {}
    for option, state in (("bad", BAD), ("good", GOOD), ("unresolved", OPEN)):
        for value in getattr(spec, option):
            if states.setdefault(label_key(value), state) != state:
                detail = f"{quoted(value)} is listed as two kinds of outcome."
                raise BadInput(detail, field=option, remedy="List each value once.")
    return states


class Sent:
    """Each column is None where the monitor does not name it or the file does not have it."""

    def __init__(self, table: Table, spec: Monitor, as_of: date) -> None:
        self.table, self.spec, self.as_of = table, spec, as_of
        present = {name_key(name) for name in table.columns}
        self.names = {
            role: table.find(name, f"columns.{role}")
            for role, name in spec.columns
            if name and (role == "id" or name_key(name) in present)
        }
        self.ids = pa.array(identifiers(table, self.names["id"], unique=True)).cast(pa.large_string())
        if isinstance(self.ids, pa.ChunkedArray):
            self.ids = self.ids.combine_chunks()

    def require(self, *roles: str) -> None:
        """Refuse a file that lacks one of these columns, if the monitor names it."""
        for role in roles:
            if name := getattr(self.spec.columns, role):
                self.table.find(name, f"columns.{role}")

    def refuse(self, role: str, rows: Flags, problem: str, remedy: str) -> None:
        self.table.refuse(self.names.get(role, self.names["id"]), rows, problem, remedy)

    @cached_property
    def decided(self) -> Days | None:
        if "decided_at" not in self.names:
            return None
        days = _days(decision_dates(self.table, self.names["decided_at"]))
        self.refuse("decided_at", days > day_number(self.as_of), f"which is after {self.as_of}", LATER_AS_OF)
        self.refuse("decided_at", days <= 0, "which is too early for a decision", "Correct it.")
        return days

    @cached_property
    def defaulted(self) -> Days | None:
        name = self.names.get("event_at")
        if name is None:
            return None
        if self.table.columns[name].null_count == len(self.table):
            return np.full(len(self.table), NEVER, np.int32)
        return _days(dates(self.table, name, LENDING))

    @cached_property
    def pd(self) -> Floats | None:
        values = self._numbers("pd")
        if values is not None:
            remedy = "Give a probability: 0.07, or 7% with its sign."
            self.refuse("pd", (values < 0) | (values > 1), "and a PD lies between 0 and 1", remedy)
        return values

    @cached_property
    def amount(self) -> Floats | None:
        values = self._numbers("amount")
        if values is not None:
            self.refuse(
                "amount", (values < 0) | (values > 1e15), "which is not an amount lent", "Correct it."
            )
        return values

    @cached_property
    def days_past_due(self) -> Floats | None:
        values = self._numbers("days_past_due")
        return None if values is None else np.nan_to_num(values)

    @cached_property
    def funded(self) -> Flags | None:
        name, yes = self.names.get("funded"), self.spec.funded_values
        if name is None or not yes:
            return None if name is None else flags(self.table, name)
        # Not `flags`, which refuses a batch that happens to hold only declines.
        labels = Labels(self.table, name, declared=yes)
        self.refuse("funded", labels.among([""]), "where a decision is needed", "Fill it in.")
        return labels.among([label_key(value) for value in yes])

    @cached_property
    def swap_in(self) -> Flags | None:
        if "swap_in" not in self.names:
            return None
        labels = Labels(self.table, self.names["swap_in"])
        self.refuse("swap_in", ~labels.among([*YES, *NO, ""]), "which is neither yes nor no", "Write 1 or 0.")
        return labels.among(YES)

    def states(self, funded: Flags) -> NDArray[np.int8]:
        """A blank is no news. Any other value must be declared, since it may be a new word for a default."""
        states = np.full(len(self.table), NO_NEWS, np.int8)
        if "outcome" in self.names:
            meaning = outcome_states(self.spec)
            labels = Labels(self.table, self.names["outcome"], funded, [*self.spec.bad, *self.spec.good])
            remedy = "Use one of the monitor's values for `bad`, `good` or `unresolved`."
            self.refuse("outcome", funded & ~labels.among([*meaning, ""]), "which was not declared", remedy)
            for state in (BAD, GOOD, OPEN):
                states[funded & labels.among([key for key in meaning if meaning[key] == state])] = state
        return states

    def _numbers(self, role: str) -> Floats | None:
        return numbers(self.table, self.names[role]) if role in self.names else None


def read_inputs(table: Table, names: Sequence[str]) -> pd.DataFrame:
    def values(name: str) -> Values:
        found = read_feature(table, name).values
        return categories(table, name) if found is None else found

    columns = {name: values(table.find(name, "features")) for name in names}
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table)), copy=False)


def _days(times: NDArray[np.datetime64]) -> Days:
    return np.where(np.isnat(times), NEVER, times.astype("datetime64[D]").astype(np.int64)).astype(np.int32)
