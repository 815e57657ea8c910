"""Gathering the gate's facts. Every look-up is by key, so its cost does not grow with the registry."""

import sqlalchemy as sa

from cldd_core.errors import Tampered
from cldd_core.gate.decide import Facts, FrontierEvidence, Missing, decide
from cldd_core.registry import jobs, policies, qualifications, reports, standards
from cldd_core.registry.access import Caller
from cldd_core.registry.standards import Published
from cldd_core.specs.gate import GateAnswer
from cldd_core.specs.policy import Policy, StoredPolicy
from cldd_core.store.database import Database


def ask(db: Database, caller: Caller, policy: str | Policy, standard: str) -> GateAnswer:
    """Answer for a stored policy's ID, or for a spec as the caller's team would store it."""
    with db.read() as tx:
        if isinstance(policy, str):
            return answer(tx, policies.find(tx, caller, policy), standard)
        return answer(tx, policies.identify(caller.team, policy), standard)


def answer(tx: sa.Connection, policy: StoredPolicy, standard: str) -> GateAnswer:
    published = standards.find(tx, standard)
    return decide(Facts(policy.id, standard, _frontier_evidence(tx, policy, published)))


def _frontier_evidence(
    tx: sa.Connection, policy: StoredPolicy, standard: Published
) -> FrontierEvidence | Missing:
    report_id = qualifications.report_id_for(policy, standard)
    job = jobs.lookup(tx, report_id)
    if job is None:
        return Missing("The recipe has no qualification under this standard. Run `cldd qualify`.")
    if job.state != "sealed":
        return Missing(f"The qualification {report_id} has no report: its job's state is {job.state}.")
    try:
        report = reports.load(tx, report_id).document()
    except Tampered as error:
        return Missing(str(error))
    return FrontierEvidence(report_id, passed=report["passed"] is True)
