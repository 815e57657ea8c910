"""The gate's question and answer, and the promotions that rest on them."""

from datetime import datetime
from typing import Literal

from cldd_core.policies.spec import Policy
from cldd_core.spec import Digest, Id, Name, Spec, Text


class GateQuestion(Spec):
    policy: Policy
    standard: Name


class GateAnswer(Spec):
    policy_id: Id
    standard: str
    eligible: bool
    decision: str
    """The first reason, or `eligible:registry-review`."""
    reasons: list[str]
    """Every reason to hold. Empty when eligible."""
    explanations: list[str]
    """Each hold in words, with what would lift it."""
    reports: list[Id]
    evidence: list[str]
    """The kinds of evidence that the answer rests on."""
    notes: list[str]
    """What the answer does not cover."""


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
