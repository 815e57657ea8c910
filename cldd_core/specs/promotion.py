"""Putting a policy live, taking it back, and the record of both."""

from datetime import datetime
from typing import Literal

from cldd_core.specs.base import Digest, Id, Name, Spec, Text


class PromotionRequest(Spec):
    policy_id: Id
    standard: Name
    incumbent_id: Id | None = None
    """The policy that is live now, or null if there is none."""


class RollbackRequest(Spec):
    policy_id: Id
    """The policy that is live now."""
    standard: Name
    reason: Text


class Promotion(Spec):
    id: Id
    action: Literal["promote", "rollback"]
    team: str
    slot: str
    """The standard's series or, if it has none, a slot of its own. A team has one live policy in each."""
    standard: str
    policy_id: Id | None
    """Live from `at`. Null when a rollback leaves nothing live."""
    incumbent_id: Id | None
    falls_back_to: Id | None
    """The record whose policy a rollback would restore."""
    at: datetime
    actor: str
    reason: str | None = None
    reports: list[Id]
    packet_digest: Digest | None = None
