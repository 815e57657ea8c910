"""Declines who were funded at random, and the chance that each decline had."""

from collections.abc import Mapping

import numpy as np

from cldd_core.books.cells import Table
from cldd_core.books.labels import flags
from cldd_core.books.numbers import numbers
from cldd_core.books.spec import ColumnRole
from cldd_core.errors import BadInput
from cldd_core.stats.arrays import Flags, Floats


def read_test_loans(
    table: Table, roles: Mapping[ColumnRole, str], funded: Flags
) -> tuple[Flags, Floats | None]:
    if not (given := roles.keys() & {"explored", "explore_probability"}):
        return np.zeros(len(table), bool), None
    if len(given) < 2 or "funded" not in roles:
        detail = "Test loans need `funded`, `explored` and `explore_probability` together."
        raise BadInput(
            detail, field="explored", remedy="`cldd experiment merge` adds the last two to a file."
        )
    name = roles["explore_probability"]
    explored, chance = flags(table, roles["explored"], option="explored"), np.nan_to_num(numbers(table, name))
    remedy = "Mark test loans as declined: the column of decisions is for your own rule."
    table.refuse(roles["explored"], explored & funded, "on a row that was approved", remedy)
    wrong = (chance < 0) | (chance > 1) | (explored & (chance < 1e-9))
    table.refuse(name, wrong, "where a chance up to 1 is needed", "Correct it.")
    return explored, np.where(funded, 0.0, chance)
