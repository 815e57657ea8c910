"""Signs of a mistake that show only in a validator's file: in columns or dates that a frame does not keep."""

import re

import numpy as np
import pyarrow.compute as pc

from cldd_core.books.cells import Table
from cldd_core.books.labels import NO, YES, Labels
from cldd_core.books.spelling import name_key, quoted
from cldd_core.errors import BadInput
from cldd_core.frames.frame import Days
from cldd_core.frames.manifest import Manifest
from cldd_core.stats.arrays import Flags, Floats

FEWEST_CURED = 5
_NAMES_DECLINES = re.compile(r"declin|reject|denied|refus")
_NAMES_A_CHANCE = re.compile(r"prob|chance|fraction|sampl.*rate")
_NAMES_AN_AMOUNT = re.compile(r"amount|amnt|balance|exposure|principal")


def to_confirm(key: str, detail: str, remedy: str) -> BadInput:
    return BadInput(
        detail, field=key, remedy=f"{remedy} If it is right, set `{key}: true`.", code="unconfirmed"
    )


def too_many_cured(cured: int, defaults: int) -> bool:
    return cured >= FEWEST_CURED and cured > 0.05 * defaults


def check_default_dates(
    table: Table, manifest: Manifest, name: str, event_at: Days, closes: Days, good: Flags, bad: Flags
) -> None:
    """`good` are the good loans whose date is not before their decision."""
    placeholder = bad & (event_at > np.datetime64("today") + np.timedelta64(3653, "D"))
    table.refuse(name, placeholder, "which cannot be the day of a default", "Leave an unknown day blank.")
    cured = int((good & (event_at <= closes)).sum())
    # A column that most good loans fill says when any loan ended.
    ends_every_loan = 2 * good.sum() > (~bad).sum()
    if too_many_cured(cured, int(bad.sum())) and not (ends_every_loan or manifest.confirm_cured_loans):
        raise to_confirm(
            "confirm_cured_loans",
            f"{cured:,} loans have a default dated inside the window and would count as good, "
            "since their outcome is good now.",
            "A loan that defaulted and was then cured, restructured or sold is still a default: mark it bad.",
        )


def check_no_declines(
    table: Table, manifest: Manifest, roles: dict[str, str], good: Flags, bad: Flags
) -> None:
    """Declines whose outcome was filled in as good would dilute every rate."""
    if manifest.confirm_all_funded:
        return
    for name in table.columns.keys() - roles.values():
        if len(pc.unique(table.sample(name))) != 2 or len(pc.unique(table.columns[name])) > 4:
            continue
        labels = Labels(table, name)
        yes, no = labels.among(YES), labels.among(NO)
        loans, declines = (no, yes) if _NAMES_DECLINES.search(name_key(name)) else (yes, no)
        # A flag of arrears has no defaults under "no" either, but few loans under "yes", and many are bad.
        if loans.mean() < 0.3 or (bad & declines).any() or (rate := bad[loans].mean()) > 0.4:
            continue
        if rate * (count := int((good & declines).sum())) >= 20:
            raise to_confirm(
                "confirm_all_funded",
                f"Column {quoted(name)} marks {count:,} rows with no default among them, beside "
                f"{rate:.1%} in the rest. They may be applications that never became loans.",
                "Declare `population: applicants` and name it under `columns.funded`, or remove those rows.",
            )


def check_weights(manifest: Manifest, roles: dict[str, str], weight: Floats) -> None:
    name, problem = roles["weight"], None
    if weight.max() <= 1 and _NAMES_A_CHANCE.search(name_key(name)):
        problem = "each row's chance of being sampled", "A weight is one over that chance."
    elif name == roles.get("amount") or _NAMES_AN_AMOUNT.search(name_key(name)):
        problem = "the sum lent", "A weight says how many loans a row stands for. Use `columns.amount`."
    if problem and np.ptp(weight) and not manifest.confirm_weights:
        raise to_confirm("confirm_weights", f"The weight {quoted(name)} reads like {problem[0]}.", problem[1])
