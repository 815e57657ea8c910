"""What the gate needs to know of a policy's monitors. A hold follows the model, whatever it is renamed."""

import sqlalchemy as sa

from cldd_core.canonical import content_id
from cldd_core.errors import Tampered
from cldd_core.policies.spec import StoredPolicy
from cldd_core.registry.access import Caller
from cldd_core.store import events, state_digests

HELD = "monitor.holds"


def red_monitors(tx: sa.Connection, policy: StoredPolicy) -> list[str]:
    """A sentence for each red monitor of this policy that no validator has cleared."""
    try:
        return [f"Its monitor {key} turned red as of {day}." for key, day in holding(tx, policy).items()]
    except Tampered as error:
        return [str(error)]


def holding(tx: sa.Connection, policy: StoredPolicy) -> dict[str, str]:
    """The day of the update that began each hold, by its monitor's ID."""
    subject = _subject(policy)

    def latest() -> dict[str, str] | None:
        facts = events.last(tx, subject, HELD)
        return facts["red"] if facts else None

    return state_digests.confirmed(tx, subject, latest, dict, "The record of the policy's monitors") or {}


def hold(tx: sa.Connection, caller: Caller, policy: StoredPolicy, monitor_id: str, as_of: str) -> None:
    if monitor_id not in (red := holding(tx, policy)):
        _record(tx, caller, policy, {**red, monitor_id: as_of})


def lift(tx: sa.Connection, caller: Caller, policy: StoredPolicy, monitor_id: str) -> None:
    if monitor_id in (red := holding(tx, policy)):
        _record(tx, caller, policy, {key: day for key, day in red.items() if key != monitor_id})


def _record(tx: sa.Connection, caller: Caller, policy: StoredPolicy, red: dict[str, str]) -> None:
    caller.record(tx, HELD, _subject(policy), policy.team, policy_id=policy.id, red=red)
    state_digests.note(tx, caller.actor, _subject(policy), red)


def _subject(policy: StoredPolicy) -> str:
    return content_id("monitored", policy.team, policy.policy_digest or [policy.checkpoint, policy.recipe])
