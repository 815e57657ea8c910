"""A frame's budget of looks, which all teams share and nothing refunds."""

import sqlalchemy as sa

from cldd_core.errors import Conflict
from cldd_core.registry import reports
from cldd_core.registry.frame_records import LOOK
from cldd_core.specs.frame import FrozenFrame
from cldd_core.store import events


def spent_and_left(tx: sa.Connection, frame: FrozenFrame) -> tuple[int, int]:
    taken = [facts["report_id"] for facts in events.every(tx, frame.id, LOOK)]
    left = frame.manifest.looks - len(taken)
    return len(taken), 0 if left and any(_passed(tx, report_id) for report_id in taken) else left


def next_look(tx: sa.Connection, frame: FrozenFrame) -> int:
    spent, left = spent_and_left(tx, frame)
    if left > 0:
        return spent + 1
    why = "a pass has ended them" if spent < frame.manifest.looks else f"it allows {spent}"
    raise Conflict(
        f"Frame {frame.id} has no look left: {why}.",
        field="frame_id",
        remedy="Ask a validator for a successor frame. Nothing was charged.",
        code="looks-spent",
    )


def _passed(tx: sa.Connection, report_id: str) -> bool:
    sealed = events.last(tx, report_id, reports.SEALED)
    return bool(sealed and reports.load(tx, report_id).document()["verdict"] == "pass")
