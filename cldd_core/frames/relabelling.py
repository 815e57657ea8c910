"""Outcomes that arrive, or are corrected, after a frame is frozen."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from cldd_core.books.cells import Table
from cldd_core.books.ids import positions
from cldd_core.frames.frame import Frame
from cldd_core.frames.ids import id_column
from cldd_core.frames.labels import GOOD, Events, latest, read_events, read_outcomes
from cldd_core.frames.manifest import Manifest


def read_changes(
    table: Table,
    frame: Frame,
    manifest: Manifest,
    batches: Sequence[Events],
    since: date | None,
    as_of: date | None,
) -> Events:
    """The events in a later file that say something new. Rows that it leaves out keep their labels.

    `batches` are the labels so far, which run to the day `since`.
    """
    name = table.find(id_column(manifest), "columns.id")
    rows = positions(table, name, frame.ids)
    if not (manifest.period or manifest.eligibility) or (rows < 0).all():
        table.refuse(name, rows < 0, "which is not in the frame", "Correct the ID, or remove the row.")
    elif (rows < 0).any():
        table.notes.append(f"Ignored the labels of rows that are not in the frame ({(rows < 0).sum():,}).")
    table, rows = table.only(rows >= 0), rows[rows >= 0]

    decided_at = None if frame.decided_at is None else frame.decided_at[rows]
    written = read_outcomes(table, manifest, frame.funded[rows])
    events = replace(read_events(table, manifest, written, decided_at, as_of), row=rows)
    if decided_at is not None:
        # Nothing is backdated, so the figures for an earlier day can always be rebuilt as they were.
        earliest = min(np.datetime64(since, "D") + np.timedelta64(1, "D"), np.datetime64(as_of, "D"))
        events = replace(events, known_at=np.maximum(events.known_at, earliest))
    # An event that repeats today's label is still news if it overrides one that is dated later.
    before, eventual = (latest(len(frame), batches, day)[0][rows] for day in (since, None))
    # So is a default after the window: the loan stays good, but the counts of such loans are checked.
    dated = np.zeros(len(frame), bool)
    for batch in batches:
        dated[batch.row] = ~np.isnat(batch.event_at)
    late = (events.state == GOOD) & ~np.isnat(events.event_at) & ~dated[rows]
    changes = events.take((events.state != before) | (events.state != eventual) | late)
    return changes.take(np.argsort(changes.row))
