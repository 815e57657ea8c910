"""Gathering the gate's facts. Every look-up is by key, so its cost does not grow with the registry."""

from functools import lru_cache

import sqlalchemy as sa

from cldd_core.canonical import content_id
from cldd_core.errors import Tampered
from cldd_core.gate.decide import Facts, Holdout, Missing, Report, decide
from cldd_core.registry import (
    candidates,
    frame_records,
    jobs,
    live,
    policies,
    qualifications,
    reports,
    standards,
)
from cldd_core.registry.access import Caller
from cldd_core.registry.standards import Published
from cldd_core.specs.gate import GateAnswer
from cldd_core.specs.policy import Policy, StoredPolicy
from cldd_core.store import ledger
from cldd_core.store.database import Database
from cldd_core.store.holdout_tables import gate_readers

_HAS_READ = sa.select(gate_readers.c.id).where(gate_readers.c.id == sa.bindparam("id"))
# A report is read and checked against the ledger every time. Only the parsing of those bytes is kept.
_parsed = lru_cache(maxsize=32)(reports.Sealed.document)


def ask(db: Database, caller: Caller, policy: str | Policy, standard: str) -> GateAnswer:
    """Answer for a stored policy's ID, or for a spec as the caller would store it."""
    with db.read() as tx:
        stored = (
            policies.find(tx, caller, policy)
            if isinstance(policy, str)
            else policies.identify(tx, caller, policy)
        )
        facts = gather(tx, caller, stored, standards.find(tx, standard))
    if isinstance(facts.holdout, Holdout) and isinstance(facts.holdout.evaluation, dict):
        _record_first_read(db, caller, facts.holdout, facts.holdout.evaluation)
    return decide(facts)


def gather(tx: sa.Connection, caller: Caller, policy: StoredPolicy, standard: Published) -> Facts:
    spec = standard.spec
    try:
        holdout = _holdout(tx, caller, policy, spec.holdout.series) if spec.holdout else None
    except Tampered as error:
        holdout = Missing(str(error))
    return Facts(policy, spec, _qualification(tx, policy, standard) if spec.frontier else None, holdout)


def _qualification(tx: sa.Connection, policy: StoredPolicy, standard: Published) -> Report | Missing:
    if policy.recipe is None:
        return Missing("The standard asks for a qualification, and the policy has no recipe.")
    absent = "The recipe has no qualification under this standard. Run `cldd qualify`."
    return _sealed(tx, qualifications.report_id_for(policy, standard), policy.team, absent)


def _holdout(tx: sa.Connection, caller: Caller, policy: StoredPolicy, series: str) -> Holdout | Missing:
    counting = frame_records.counting(tx, series)
    if counting is None:
        return Missing(f"The series {series!r} has no frame. A validator adds one with `cldd frame add`.")
    record, frame = counting.record, counting.record.frozen
    evaluation: Report | Missing = Missing(
        "The standard asks for an evaluation, which needs a checkpoint and a decision."
    )
    if policy.policy_digest:
        absent = f"The policy has no evaluation on {frame.id}, the series' newest frame. Run `cldd evaluate`."
        evaluation = _sealed(
            tx, candidates.newest_report(tx, policy.team, frame.id, policy.policy_digest), policy.team, absent
        )
    detail = None
    if caller.oversees and isinstance(evaluation, dict) and evaluation["looks"] > 1:
        detail = reports.load(tx, evaluation["id"], "detail").document()
    overlaps = (each["fault"] for each in counting.overlaps if each["of"] == policy.team)
    serving = live.policy_in(tx, policy.team, series)
    return Holdout(
        frame,
        record.labels,
        blind=record.unblinded is None,
        evaluation=evaluation,
        detail=detail,
        overlap=next(overlaps, None),
        live_digest=serving.policy_digest if serving else None,
    )


def _sealed(tx: sa.Connection, report_id: str | None, team: str, absent: str) -> Report | Missing:
    job = jobs.lookup(tx, report_id) if report_id else None
    if job is None or job.team != team:
        return Missing(absent)
    if job.state != "sealed":
        return Missing(f"The {job.kind} {report_id} has no report: its job's state is {job.state}.")
    try:
        return _parsed(reports.load(tx, job.report_id))
    except Tampered as error:
        return Missing(str(error))


def _record_first_read(db: Database, caller: Caller, holdout: Holdout, evaluation: Report) -> None:
    """A pipeline may ask every minute. It learns the verdict once, so that is what the ledger records."""
    reader = {"id": content_id("reader", caller.actor, evaluation["id"])}
    with db.read() as tx:
        if tx.scalar(_HAS_READ, reader):
            return
    with ledger.locked(db) as tx:
        if not tx.scalar(_HAS_READ, reader):
            tx.execute(gate_readers.insert(), reader)
            frame_records.record_read(tx, caller, holdout.frame, "verdict", **reports.read_facts(evaluation))
