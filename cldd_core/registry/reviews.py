"""Recording findings and sign-offs. They are ledger entries and nothing else."""

import json

import sqlalchemy as sa

from cldd_core.errors import Conflict, Forbidden
from cldd_core.gate.evidence import Evidence
from cldd_core.gate.sign_offs import (
    FOUND,
    SIGNED,
    Finding,
    FindingRequest,
    Review,
    SignOffRequest,
    person,
    recorded,
    subject_of,
)
from cldd_core.registry import gate, policies, standards
from cldd_core.registry.access import Caller, Permission
from cldd_core.store import events, ledger, tables
from cldd_core.store.database import Database, as_datetime, now

_SUBMISSIONS = ("policy.added", "qualification.submitted", "evaluation.submitted")
_NAMES = {"policy_id", "standard"}


def get(db: Database, caller: Caller, policy_id: str, standard: str) -> Review:
    with db.read() as tx:
        return _shown(tx, *_gather(tx, caller, policy_id, standard))


def sign_off(db: Database, caller: Caller, request: SignOffRequest) -> Review:
    caller.require(Permission.GOVERN)
    with ledger.locked(db) as tx:
        evidence, subject = _gather(tx, caller, request.policy_id, request.standard)
        if request.evidence not in (None, evidence.digest):
            detail = "The evidence has changed since you read it."
            raise Conflict(detail, field="evidence", remedy="Read the report again.", code="evidence-changed")
        if request.decision == "approve" and person(caller.actor) in _submitters(tx, evidence):
            detail = "You submitted this policy or its evidence, so you cannot approve it."
            raise Forbidden(
                detail, remedy="Ask another validator, with a token of their own.", code="own-submission"
            )
        said = {**request.model_dump(exclude=_NAMES), "by": caller.actor, "evidence": evidence.digest}
        if not any(
            each.status == "stands" and each.model_dump(include=set(said)) == said
            for each in evidence.reviewed
        ):
            names = request.model_dump(include=_NAMES)
            caller.record(tx, SIGNED, subject, evidence.policy.team, at=as_datetime(now(tx)), **said, **names)
        return _shown(tx, *_gather(tx, caller, request.policy_id, request.standard))


def add_finding(db: Database, caller: Caller, request: FindingRequest) -> Review:
    caller.require(Permission.GOVERN)
    with ledger.locked(db) as tx:
        evidence, subject = _gather(tx, caller, request.policy_id, request.standard)
        said = {**dict(request), "by": caller.actor}
        if not any(said.items() <= facts.items() for facts in events.every(tx, subject, FOUND)):
            caller.record(tx, FOUND, subject, evidence.policy.team, at=as_datetime(now(tx)), **said)
        return _shown(tx, evidence, subject)


def _gather(tx: sa.Connection, caller: Caller, policy_id: str, standard: str) -> tuple[Evidence, str]:
    policy, published = policies.find(tx, caller, policy_id), standards.find(tx, standard)
    return gate.gather(tx, caller, policy, published), subject_of(policy, published.id)


def _submitters(tx: sa.Connection, evidence: Evidence) -> set[str]:
    chain = tables.ledger.c
    subjects = [each.id for each in (evidence.policy, evidence.qualified, evidence.evaluated) if each]
    bodies = tx.scalars(
        sa.select(chain.body).where(chain.subject.in_(subjects), chain.action.in_(_SUBMISSIONS))
    )
    return {person(json.loads(body)["actor"]) for body in bodies}


def _shown(tx: sa.Connection, evidence: Evidence, subject: str) -> Review:
    return Review(
        policy_id=evidence.policy.id,
        standard=evidence.standard.name,
        evidence=evidence.digest,
        approvals=evidence.approvals,
        approvals_needed=evidence.standard.sign_offs,
        sign_offs=evidence.reviewed,
        findings=[recorded(Finding, facts) for facts in events.every(tx, subject, FOUND)],
    )
