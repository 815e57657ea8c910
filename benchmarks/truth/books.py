"""Public books in which every outcome is known."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd


@dataclass(frozen=True)
class Source:
    file: str
    outcome: str
    bad: object
    left_out: tuple[str, ...] = ()
    """IDs, dates, and what was recorded after the decision."""
    amount: str | None = None
    funded: str | None = None
    tuned_on: bool = False


SOURCES = {
    "taiwan": Source("taiwan.csv", "default.payment.next.month", 1, ("ID",), "LIMIT_BAL"),
    "cards": Source("card-applications.csv", "DEFAULT", 1, ("EXP_INC", "EXPRATIO"), funded="CARDHLDR"),
    "hmeq": Source("hmeq.csv", "BAD", 1, amount="LOAN", tuned_on=True),
    "sba": Source(
        "sba-loans.csv",
        "MIS_Status",
        "CHGOFF",
        ("loan", "ChgOffPrinGr", "ApprovalDate", "DisbursementDate", "ChgOffDate"),
        tuned_on=True,
    ),
}


@cache
def load(name: str) -> pd.DataFrame:
    """The columns known at the decision, and `bad`."""
    source = SOURCES[name]
    table = pd.read_csv(Path(os.environ["CLDD_TEST_DATA"]) / source.file).drop(columns=list(source.left_out))
    if source.funded:
        table = table[table.pop(source.funded) == 1]
    bad = table.pop(source.outcome) == source.bad
    return table.assign(bad=bad).reset_index(drop=True)
