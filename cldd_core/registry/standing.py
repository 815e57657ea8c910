"""Where policies stand: the gate's answers under the standards that they have been tested for."""

from collections.abc import Sequence

import sqlalchemy as sa

from cldd_core.gate.spec import GateAnswer
from cldd_core.policies.spec import StoredPolicy
from cldd_core.registry import gate, standards
from cldd_core.registry.access import Caller
from cldd_core.registry.frontier import qualifications
from cldd_core.registry.standards import Published
from cldd_core.store.database import Database
from cldd_core.store.holdout_tables import candidates, frames
from cldd_core.store.tables import jobs


def answers(db: Database, caller: Caller, policies: Sequence[StoredPolicy]) -> dict[str, list[GateAnswer]]:
    """By policy ID, eligible first. A standard for which a policy has no evidence says nothing of it."""
    with db.read() as tx:
        published = standards.every(tx)
        tested = {policy.id: _tested_for(tx, policy, published) for policy in policies}
    return {
        policy_id: sorted(
            (gate.ask(db, caller, policy_id, name) for name in names),
            key=lambda answer: (not answer.eligible, -len(answer.reports)),
        )
        for policy_id, names in tested.items()
    }


def _tested_for(tx: sa.Connection, policy: StoredPolicy, published: Sequence[Published]) -> list[str]:
    own = (candidates.c.team == policy.team, candidates.c.policy_digest == policy.policy_digest)
    series = set(tx.scalars(sa.select(frames.c.series).join(candidates).where(*own)))
    asking = {
        report_id: standard.id
        for standard in published
        if policy.recipe and standard.spec.frontier
        for report_id in qualifications.report_ids_ever(policy, standard)
    }
    qualified = {asking[found] for found in tx.scalars(sa.select(jobs.c.id).where(jobs.c.id.in_(asking)))}
    return [
        standard.spec.name
        for standard in published
        if standard.id in qualified or (standard.spec.holdout and standard.spec.holdout.series in series)
    ]
