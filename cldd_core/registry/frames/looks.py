"""A frame's budget of looks, which all teams share and nothing refunds."""

import sqlalchemy as sa

from cldd_core.errors import Conflict
from cldd_core.frames.spec import FrozenFrame
from cldd_core.registry.frames.frame_records import LOOK, READ
from cldd_core.store import events
from cldd_core.store.sealed import SEALED, load_report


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


def spent_on(tx: sa.Connection, frame: FrozenFrame) -> set[str]:
    """The digests of the policies that a look has judged."""
    return {key for facts in events.every(tx, frame.id, LOOK) for key in facts["policy_digests"]}


def previewed(tx: sa.Connection, frame: FrozenFrame, team: str) -> set[str]:
    """The digests of a team's policies that have had provisional figures."""
    reads = events.every(tx, frame.id, READ)
    return {key for read in reads if read.get("previewed_for") == team for key in read["policy_digests"]}


def require_unseen(tx: sa.Connection, frame: FrozenFrame) -> None:
    """Refuse once any model has figures, even provisional ones: criteria could be tuned to it."""
    reads = events.every(tx, frame.id, READ)
    if spent_on(tx, frame) or any(
        read["scope"] == "provisional" and read["policy_digests"] for read in reads
    ):
        raise Conflict(
            f"A model has been judged on {frame.id}, so its rows and criteria are fixed.",
            field="frame_id",
            remedy="Freeze a successor with new loans.",
            code="not-amendable",
        )


def _passed(tx: sa.Connection, report_id: str) -> bool:
    sealed = events.last(tx, report_id, SEALED)
    return bool(sealed and load_report(tx, report_id).document()["verdict"] == "pass")
