"""Promotion and rollback. Each checks and changes the slot in one transaction."""

import json
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import canonical_bytes, content_id, digest
from cldd_core.errors import Conflict, NotFound
from cldd_core.gate import packet
from cldd_core.gate.decide import decide
from cldd_core.gate.evidence import Evidence
from cldd_core.gate.sign_offs import subject_of
from cldd_core.gate.signatures import PublicKey, public_key
from cldd_core.gate.spec import GateAnswer, Promotion, PromotionRequest, RollbackRequest
from cldd_core.registry import gate, live, policies, reports, standards
from cldd_core.registry.access import Caller, Permission
from cldd_core.store import blobs, ledger, tables
from cldd_core.store.database import Database, as_datetime, now
from cldd_core.store.holdout_tables import frames, promotions
from cldd_core.store.sealed import Sealed, load_report
from cldd_core.store.secret import read_secret


def promote(db: Database, caller: Caller, request: PromotionRequest) -> Promotion:
    caller.require(Permission.PROMOTE)
    # Ask first, so that the ledger records the verdict even if the promotion is refused.
    gate.ask(db, caller, request.policy_id, request.standard)
    with ledger.locked(db) as tx:
        policy, standard = policies.find(tx, caller, request.policy_id), standards.find(tx, request.standard)
        evidence = gate.gather(tx, caller, policy, standard)
        answer = decide(evidence)
        if not answer.eligible:
            detail = f"The gate answers {', '.join(answer.reasons)}. {answer.explanations[0]}"
            raise Conflict(detail, field="policy_id", remedy="See `cldd gate`.", code="not-eligible")
        current = _require_live(tx, policy.team, standard.spec.slot, request.incumbent_id, "incumbent_id")
        if request.incumbent_id == policy.id:
            raise Conflict(
                "The policy is already live.", remedy="Nothing is left to do.", code="already-live"
            )
        record = Promotion(
            **_stamp(tx, caller),
            action="promote",
            team=policy.team,
            slot=standard.spec.slot,
            standard=request.standard,
            policy_id=policy.id,
            incumbent_id=request.incumbent_id,
            falls_back_to=current.id if current and current.policy_id else None,
            reports=answer.reports,
        )
        sealed, packet_digest = packet.seal(
            _packet(tx, record, evidence, standard.id, answer), read_secret(tx)
        )
        return _store(
            tx, caller, record.model_copy(update={"packet_digest": packet_digest}), blobs.put(tx, sealed)
        )


def roll_back(db: Database, caller: Caller, request: RollbackRequest) -> Promotion:
    """Restore what the live policy replaced. The gate is not asked: its frame may be long retired."""
    caller.require(Permission.PROMOTE)
    with ledger.locked(db) as tx:
        policy = policies.find(tx, caller, request.policy_id)
        slot = standards.find(tx, request.standard).spec.slot
        current = _require_live(tx, policy.team, slot, policy.id, "policy_id")
        restored = None
        if current and current.falls_back_to:
            restored = live.checked(
                tx, caller.fetch(tx, sa.select(promotions), "promotion", current.falls_back_to)
            )
        record = Promotion(
            **_stamp(tx, caller),
            action="rollback",
            team=policy.team,
            slot=slot,
            standard=restored.standard if restored else request.standard,
            policy_id=restored.policy_id if restored else None,
            incumbent_id=policy.id,
            falls_back_to=restored.falls_back_to if restored else None,
            reason=request.reason,
            reports=restored.reports if restored else [],
        )
        return _store(tx, caller, record, None)


def signing_key(db: Database) -> PublicKey:
    with db.read() as tx:
        return public_key(read_secret(tx))


def read_packet(db: Database, caller: Caller, promotion_id: str) -> Sealed:
    """Read a release packet. Only validators may, since it holds the slices' results."""
    caller.require(Permission.GOVERN)
    with db.read() as tx:
        row = caller.fetch(tx, sa.select(promotions), "promotion", promotion_id)
        if live.checked(tx, row).packet_digest is None:
            raise NotFound("A rollback has no packet.", field="promotion_id", remedy="Use a promotion's ID.")
        sealed = Sealed(blobs.get(tx, row.packet), row.packet)
    if evaluation := sealed.document()["content"]["evaluation"]:
        reports.record_read(db, caller, evaluation, "detail")
    return sealed


def _require_live(
    tx: sa.Connection, team: str, slot: str, expected: str | None, field: str
) -> Promotion | None:
    current = live.record_in(tx, team, slot)
    if (actual := current.policy_id if current else None) != expected:
        raise Conflict(
            f"The live policy in {slot!r} is {actual or 'none'}, and the request names {expected or 'none'}.",
            field=field,
            remedy="Check that it is the one that you mean to replace, then name it.",
            code="incumbent-changed",
        )
    return current


def _stamp(tx: sa.Connection, caller: Caller) -> dict[str, Any]:
    return {"id": content_id("promotion", ledger.head(tx)), "at": as_datetime(now(tx)), "actor": caller.actor}


def _store(tx: sa.Connection, caller: Caller, record: Promotion, blob: str | None) -> Promotion:
    body, after = canonical_bytes(record), ledger.head(tx).seq
    row = {
        "id": record.id,
        "team": record.team,
        "slot": record.slot,
        "seq": after,
        "body": body,
        "packet": blob,
    }
    tx.execute(promotions.insert().values(**row, created_at=record.at.timestamp()))
    facts = record.model_dump(include={"slot", "policy_id", "incumbent_id", "packet_digest"})
    caller.record(
        tx,
        live.RECORDED,
        record.id,
        record.team,
        kind=record.action,
        digest=digest(body),
        after=after,
        packet=blob,
        **facts,
    )
    live.note(tx, record)
    return record


def _packet(
    tx: sa.Connection, record: Promotion, evidence: Evidence, standard_id: str, answer: GateAnswer
) -> packet.Content:
    def stored(table: sa.Table, key: str) -> Any:
        return json.loads(tx.execute(sa.select(table.c.body).where(table.c.id == key)).scalar_one())

    qualification, evaluation = (
        load_report(tx, report.id).document() if report else None
        for report in (evidence.qualified, evidence.evaluated)
    )
    subjects = [
        evidence.policy.id,
        standard_id,
        subject_of(evidence.policy, standard_id),
        *answer.reports,
        *([evaluation["frame_id"]] if evaluation else []),
    ]
    entries = tx.execute(
        sa.select(tables.ledger).where(tables.ledger.c.subject.in_(subjects)).order_by("seq")
    )
    return packet.Content(
        promotion=record,
        gate=answer,
        policy=stored(tables.policies, evidence.policy.id),
        standard=stored(tables.standards, standard_id),
        qualification=qualification,
        evaluation=evaluation,
        detail=load_report(tx, evaluation["id"], "detail").document() if evaluation else None,
        frame=stored(frames, evaluation["frame_id"]) if evaluation else None,
        live_digest=evidence.frame_state.live_digest if evidence.frame_state else None,
        ledger=[{**json.loads(row.body), "hash": row.hash} for row in entries.all()],
        ledger_head=ledger.head(tx),
    )
