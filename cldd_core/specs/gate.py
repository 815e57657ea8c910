"""The gate's question and answer."""

from cldd_core.specs.base import Id, Name, Spec
from cldd_core.specs.policy import Policy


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
