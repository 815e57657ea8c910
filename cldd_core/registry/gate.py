"""Gathering the gate's evidence. Every look-up is by key, so its cost does not grow with the registry."""

from functools import lru_cache
from typing import cast

import sqlalchemy as sa

from cldd_core.canonical import content_id
from cldd_core.errors import Tampered
from cldd_core.gate.decide import decide
from cldd_core.gate.evidence import (
    DetailExcerpt,
    Evaluation,
    Evidence,
    Excerpt,
    Holdout,
    Missing,
    Qualification,
    Refused,
)
from cldd_core.gate.sign_offs import SIGNED, SignOff, recorded, subject_of
from cldd_core.gate.spec import GateAnswer
from cldd_core.gate.standard import HoldoutRequirement
from cldd_core.policies.spec import Policy, StoredPolicy
from cldd_core.registry import jobs, live, policies, reports, standards
from cldd_core.registry.access import Caller
from cldd_core.registry.frames import candidates, frame_records
from cldd_core.registry.frontier import qualifications
from cldd_core.registry.monitors.holds import red_monitors
from cldd_core.registry.standards import Published
from cldd_core.store import events, ledger
from cldd_core.store.database import Database
from cldd_core.store.holdout_tables import gate_readers
from cldd_core.store.sealed import Sealed, load_report

_HAS_READ = sa.select(gate_readers.c.id).where(gate_readers.c.id == sa.bindparam("id"))


def ask(db: Database, caller: Caller, policy: str | Policy, standard: str) -> GateAnswer:
    """Answer for a stored policy's ID, or for a spec as the caller would store it."""
    with db.read() as tx:
        stored = (
            policies.find(tx, caller, policy)
            if isinstance(policy, str)
            else policies.identify(tx, caller, policy)
        )
        evidence = gather(tx, caller, stored, standards.find(tx, standard))
    if evidence.frame_state and evidence.evaluated:
        _record_first_read(db, caller, evidence.frame_state, evidence.evaluated)
    return decide(evidence)


def gather(tx: sa.Connection, caller: Caller, policy: StoredPolicy, standard: Published) -> Evidence:
    spec = standard.spec
    try:
        holdout = _holdout(tx, caller, policy, spec.holdout) if spec.holdout else None
    except Tampered as error:
        holdout = Missing(str(error))
    qualification = _qualification(tx, policy, standard) if spec.frontier else None
    signed = (recorded(SignOff, facts) for facts in events.every(tx, subject_of(policy, standard.id), SIGNED))
    return Evidence(
        policy, spec, qualification, holdout, tuple(red_monitors(tx, policy)), sign_offs=tuple(signed)
    )


def _qualification(tx: sa.Connection, policy: StoredPolicy, standard: Published) -> Qualification | Missing:
    if policy.recipe is None:
        return Missing("The standard asks for a qualification, and the policy has no recipe.")
    absent = "The recipe has no qualification under this standard. Run `cldd qualify`."
    found = _sealed(tx, Qualification, qualifications.report_id_for(policy, standard), policy.team, absent)
    if found == Missing(absent) and qualifications.paid_for(tx, policy, standard):
        return Missing(
            "The recipe was not qualified at a realistic selection. Run `cldd qualify` again, "
            "which costs no attempt."
        )
    return found


def _holdout(
    tx: sa.Connection, caller: Caller, policy: StoredPolicy, asked: HoldoutRequirement
) -> Holdout | Missing:
    counting = frame_records.counting(tx, asked.series)
    if counting is None:
        return Missing(
            f"The series {asked.series!r} has no frame. A validator adds one with `cldd frame add`."
        )
    record = counting.record
    evaluation, figures = _evaluation(tx, policy, record.frozen.id), None
    if isinstance(evaluation, Evaluation) and (
        asked.sets_limits or (caller.oversees and evaluation.looks > 1)
    ):
        figures = _parsed(DetailExcerpt, load_report(tx, evaluation.id, "detail"))
    overlaps = (each["fault"] for each in counting.overlaps if each["of"] == policy.team)
    serving = live.policy_in(tx, policy.team, asked.series)
    return Holdout(
        record.frozen,
        record.labels,
        blind=record.unblinded is None,
        evaluation=evaluation,
        figures=figures,
        for_validator=caller.oversees,
        overlap=next(overlaps, None),
        live_digest=serving.policy_digest if serving else None,
    )


def _evaluation(tx: sa.Connection, policy: StoredPolicy, frame_id: str) -> Evaluation | Refused | Missing:
    if not policy.policy_digest:
        return Missing("The standard asks for an evaluation, which needs a checkpoint and a decision.")
    report_id = candidates.newest_report(tx, policy.team, frame_id, policy.policy_digest)
    if not report_id and (faults := candidates.refusal(tx, policy.team, frame_id, policy.policy_digest)):
        return Refused(faults)
    absent = f"The policy has no evaluation on {frame_id}, the frame that counts. Run `cldd evaluate`."
    return _sealed(tx, Evaluation, report_id, policy.team, absent)


def _sealed[Read: Excerpt](
    tx: sa.Connection, kind: type[Read], report_id: str | None, team: str, absent: str
) -> Read | Missing:
    job = jobs.lookup(tx, report_id) if report_id else None
    if job is None or job.team != team:
        return Missing(absent)
    if job.state != "sealed":
        return Missing(f"The {job.kind} {report_id} has no report: its job's state is {job.state}.")
    try:
        return _parsed(kind, load_report(tx, job.report_id))
    except Tampered as error:
        return Missing(str(error))


def _parsed[Read: Excerpt](kind: type[Read], sealed: Sealed) -> Read | Missing:
    return cast("Read | Missing", _excerpt(kind, sealed))


@lru_cache(maxsize=32)
def _excerpt(kind: type[Excerpt], sealed: Sealed) -> Excerpt | Missing:
    """A report is read and checked against the ledger every time. Only the parsing of those bytes is kept."""
    return kind.of(sealed.document())


def _record_first_read(db: Database, caller: Caller, holdout: Holdout, evaluation: Evaluation) -> None:
    """A pipeline may ask every minute. It learns the verdict once, so that is what the ledger records."""
    reader = {"id": content_id("reader", caller.actor, evaluation.id)}
    with db.read() as tx:
        if tx.scalar(_HAS_READ, reader):
            return
    with ledger.locked(db) as tx:
        if not tx.scalar(_HAS_READ, reader):
            tx.execute(gate_readers.insert(), reader)
            facts = reports.read_facts(evaluation.model_dump())
            frame_records.record_read(tx, caller, holdout.frame, "verdict", **facts)
