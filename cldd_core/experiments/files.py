"""Reading a day's declines and late outcomes, and writing what was decided."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from cldd_core.books import limits
from cldd_core.books.cells import Table, as_text
from cldd_core.books.dates import decision_dates
from cldd_core.books.ids import inert
from cldd_core.books.labels import Labels, identifiers, label_key
from cldd_core.books.numbers import numbers
from cldd_core.books.spec import TableFile, TableOptions
from cldd_core.books.table import read_table
from cldd_core.errors import BadInput
from cldd_core.experiments.spec import MAX_ROWS, Applicant, Experiment, Loan, Outcome

NUMBER = r"^\s*[+-][\d., ]*([eE][+-]?\d+)?%?$"


def _table(path: TableFile, spec: Experiment, *expected: str) -> tuple[Table, str]:
    options = TableOptions(**{name: getattr(spec, name) for name in TableOptions.model_fields})
    table = read_table(path, options, expect=[spec.columns.id, *expected])
    return table, table.find(spec.columns.id, "columns.id")


def read_applicants(path: TableFile, spec: Experiment, today: date) -> list[Applicant]:
    named = spec.columns
    table, id_name = _table(path, spec, named.pd, named.amount)
    limits.check(len(table), MAX_ROWS, "rows")
    ids = identifiers(table, id_name, unique=True)
    table.refuse(
        id_name, (ids.str.len() > 200).to_numpy(), "which is over 200 characters", "Use shorter IDs."
    )
    pd_name, amount_name = table.find(named.pd, "columns.pd"), table.find(named.amount, "columns.amount")
    pd, amount = numbers(table, pd_name), numbers(table, amount_name)
    table.refuse(pd_name, ~((pd >= 0) & (pd <= 1)), "where a PD from 0 to 1 is needed", "Correct it.")
    table.refuse(
        amount_name, ~((amount > 0) & (amount <= 1e15)), "where an amount above 0 is needed", "Correct it."
    )
    days = [None] * len(table)
    if named.decided_at:
        name = table.find(named.decided_at, "columns.decided_at")
        decided = decision_dates(table, name).astype("datetime64[D]")
        table.refuse(name, decided > np.datetime64(today), "which is in the future", "Correct it.")
        days = decided.tolist()
    rows = zip(ids.tolist(), pd.tolist(), amount.tolist(), days, strict=True)
    return [
        Applicant.model_construct(id=id_, pd=p, amount=size, decided_at=day) for id_, p, size, day in rows
    ]


def read_outcomes(
    path: TableFile, spec: Experiment, funded: Collection[str], assigned: Collection[str]
) -> dict[str, Outcome]:
    """The file may also list applicants who were assigned and not funded, with no outcome."""
    table, id_name = _table(path, spec, spec.columns.outcome)
    ids, name = identifiers(table, id_name, unique=True), table.find(spec.columns.outcome, "columns.outcome")
    table.refuse(
        id_name, ~ids.isin(assigned).to_numpy(), "which this experiment never assigned", "Remove the row."
    )
    meanings = {kind: getattr(spec, kind) for kind in get_args(Outcome)}
    labels = Labels(table, name, declared=[value for values in meanings.values() for value in values])
    outcome = np.where(labels.among([""]), "unresolved", "").astype(object)
    for kind, values in meanings.items():
        outcome[labels.among([label_key(value) for value in values])] = kind
    allowed = ", ".join(value for values in meanings.values() for value in values)
    table.refuse(name, outcome == "", "which the experiment does not declare", f"Use one of: {allowed}.")
    lent = ids.isin(funded).to_numpy()
    remedy = "Remove the row: a loan that was not made at random says nothing here."
    table.refuse(id_name, ~lent & np.isin(outcome, ["bad", "good"]), "which was not to be funded", remedy)
    return dict(zip(ids[lent].tolist(), outcome[lent], strict=True))


def merged(path: TableFile, spec: Experiment, chances: Mapping[str, float], loans: Sequence[Loan]) -> bytes:
    """The lender's own file, with the chances, test loans and outcomes that books and frames take."""
    table, id_name = _table(path, spec)
    ids, made = identifiers(table, id_name, unique=True).tolist(), {loan.id: loan for loan in loans}
    if not chances.keys() & ids:
        raise BadInput(
            "None of the file's IDs was assigned in this experiment.", field="file", remedy="Check them."
        )
    outcome = table.find(spec.columns.outcome, "columns.outcome")
    columns = {name: as_text(column.combine_chunks()) for name, column in table.columns.items()}
    said = {"bad": spec.bad[0], "good": spec.good[0]}
    lent = pa.array([each in made for each in ids])
    # An open test loan is blank, whatever the file says: an early default would otherwise count too soon.
    known = pa.array([said.get(made[each].outcome) if each in made else None for each in ids], pa.string())
    columns[outcome] = pc.if_else(lent, known, columns[outcome])
    columns = {
        name: pc.if_else(pc.match_substring_regex(cells, NUMBER), cells, inert(cells))
        for name, cells in columns.items()
    }
    columns |= {
        "explored": lent,
        "explore_probability": pa.array([float(chances.get(each, 0)) for each in ids]),
    }
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.table(list(columns.values()), names=inert(pa.array(columns)).to_pylist()), sink)
    return bytes(sink.getvalue())
