"""Validators' findings, approvals and rejections, and which of them stand."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from cldd_core.canonical import content_id
from cldd_core.policies.spec import StoredPolicy
from cldd_core.spec import Digest, Id, Name, Spec, Text

SIGNED, FOUND = "sign-off.recorded", "finding.recorded"
Decision = Literal["approve", "reject"]
Severity = Literal["low", "medium", "high"]


class SignOffRequest(Spec):
    policy_id: Id
    standard: Name
    decision: Decision
    comment: Text
    conditions: list[Text] = Field(default=[], max_length=20)
    evidence: Digest | None = None
    """The review's `evidence` as you read it. If it has changed since, nothing is recorded."""
    overrule: bool = False
    """With an approval: also set aside other validators' rejections."""

    @model_validator(mode="after")
    def _overrules_by_approving(self) -> Self:
        if self.overrule and self.decision != "approve":
            raise ValueError("Only an approval can overrule")
        return self


class FindingRequest(Spec):
    policy_id: Id
    standard: Name
    text: Text
    severity: Severity = "medium"


class SignOff(Spec):
    by: str
    at: datetime
    decision: Decision
    comment: str
    conditions: list[str]
    evidence: Digest
    overrule: bool


class ShownSignOff(SignOff):
    status: Literal["stands", "lapsed", "replaced", "overruled"]


class Finding(Spec):
    by: str
    at: datetime
    text: str
    severity: Severity


class Review(Spec):
    policy_id: Id
    standard: str
    evidence: Digest
    """Of the reports and labels that the gate now rests on."""
    approvals: int
    approvals_needed: int
    sign_offs: list[ShownSignOff]
    findings: list[Finding]


def subject_of(policy: StoredPolicy, standard_id: str) -> str:
    """The name plays no part, so a renamed copy cannot shed a rejection."""
    return content_id("review", policy.team, policy.recipe, policy.policy_digest, standard_id)


def recorded[Kind: Spec](kind: type[Kind], facts: Mapping[str, object]) -> Kind:
    """From a ledger entry, whose facts also give its author's role."""
    return kind.model_validate(facts, extra="ignore")


def person(actor: str) -> str:
    """Tokens that were issued under one name are one person's. A provider's subject outlasts a name."""
    if subject := re.search(r" \((oidc:\S+)\)$", actor):
        return subject[1]
    return re.sub(r" \(token_\w+\)$", "", actor).casefold()


def standing(sign_offs: Sequence[SignOff], evidence: str) -> list[ShownSignOff]:
    """Each person's last word counts. An approval lapses with its evidence, and a rejection does not."""

    def status(each: SignOff, later: Sequence[SignOff]) -> str:
        if any(person(other.by) == person(each.by) for other in later):
            return "replaced"
        if each.decision == "reject":
            return "overruled" if any(other.overrule for other in later) else "stands"
        return "stands" if each.evidence == evidence else "lapsed"

    return [
        ShownSignOff.model_validate({**dict(each), "status": status(each, sign_offs[place + 1 :])})
        for place, each in enumerate(sign_offs)
    ]
