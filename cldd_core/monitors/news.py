"""What a file says of each loan's funding and outcome, and what its silence says of the others."""

from datetime import date

import numpy as np

from cldd_core.monitors.loans import BAD, NEVER, NO_NEWS, OPEN, Loans
from cldd_core.monitors.reading import LATER_AS_OF, Sent, day_number
from cldd_core.monitors.spec import Monitor
from cldd_core.monitors.tallies import GRACE_DAYS
from cldd_core.stats.arrays import Flags, Index

WHOLE_BOOK_SHARE = 0.5


def apply(sent: Sent, loans: Loans, at: Index, new: Flags, previous: date | None) -> tuple[int, int]:
    """Write the file's rows into `loans`, at their places. Returns the defaults that came and that went."""
    today = day_number(sent.as_of)
    was_funded, was, was_late = loans.funded[at], loans.state[at], loans.days_past_due[at]
    for name in ("funded", "swap_in", "days_past_due"):
        if (values := getattr(sent, name)) is not None:
            getattr(loans, name)[at] = values
    if sent.amount is not None:  # later files may hold the balance
        loans.amount[at] = np.where(loans.amount[at] > 0, loans.amount[at], sent.amount)
    funded = loans.funded[at]
    said = sent.states(funded)
    state = loans.state[at] = np.where(funded, np.where(said == NO_NEWS, was, said), OPEN)
    _date_defaults(sent, loans, at, said == BAD, (state == BAD) & (was != BAD), new, previous)

    still_open = funded & (state == OPEN)
    same = still_open & was_funded & (was == OPEN) & ~new & (was_late == loans.days_past_due[at])
    loans.repeated[at[same & (loans.listed[at] < today)]] = today
    loans.listed[at[still_open]] = today
    loans.vanished[at] = False
    return int(((state == BAD) & (was != BAD)).sum()), int(((state != BAD) & (was == BAD)).sum())


def mark_vanished(spec: Monitor, loans: Loans, vintage: Index, as_of: date) -> int:
    """A file of changes repeats few open loans. One that repeats half has dropped those that it omits.

    All of a day's batches count together, and each vintage is also judged alone.
    """
    today = day_number(as_of)
    expected = loans.funded & (loans.state == OPEN) & ~loans.vanished
    repeated, absent = expected & (loans.repeated == today), expected & (loans.listed < today)
    if spec.files is None and repeated.sum() < WHOLE_BOOK_SHARE * (repeated | absent).sum():
        shown, due = (np.bincount(vintage, rows) for rows in (repeated, repeated | absent))
        absent &= (shown >= WHOLE_BOOK_SHARE * due)[vintage]
    elif spec.files == "changes":
        return 0
    loans.vanished |= absent
    return int(absent.sum())


def _date_defaults(
    sent: Sent, loans: Loans, at: Index, bad: Flags, turned: Flags, new: Flags, previous: date | None
) -> None:
    spec, today, decided = sent.spec, day_number(sent.as_of), loans.decided[at]
    if turned.any():
        sent.require("event_at")
    given = np.full(len(at), NEVER) if sent.defaulted is None else sent.defaulted
    dated = bad & (given != NEVER)
    sent.refuse("event_at", dated & (given > today), f"which is after {sent.as_of}", LATER_AS_OF)
    sent.refuse("event_at", dated & (given < decided), "which is before the decision", "Correct it.")
    loans.defaulted[at[dated]], loans.dated[at[dated]] = given[dated], True
    if cured := int(((given != NEVER) & (loans.state[at] != BAD) & loans.funded[at]).sum()):
        sent.table.notes.append(
            f"Loans that have an event date and are not bad count as not bad ({cured:,})."
        )

    # With no date, a default came at some time since the loan was last known to be open.
    # It counts as inside the window if it could have been.
    last_open = np.where(loans.vanished[at], loans.listed[at], day_number(previous) if previous else NEVER)
    since = np.where(new, decided, np.maximum(last_open, decided))
    recent, closes = today - since <= GRACE_DAYS, decided + spec.outcome_window_days
    after_window = since - spec.reporting_lag_days >= closes
    known_by = today - spec.reporting_lag_days
    guess = np.where(after_window, known_by, np.clip(known_by, decided, closes))
    undated = turned & ~dated
    loans.defaulted[at[undated]], loans.dated[at[undated]] = guess[undated], recent[undated]
    if vague := int((undated & ~recent & ~after_window).sum()):
        sent.table.notes.append(f"Defaults with no date count as inside the window ({vague:,}).")
