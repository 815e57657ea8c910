"""Freezing policies. A policy's ID is a hash of its team and its content."""

from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import canonical_bytes, content_id, digest
from cldd_core.errors import BadInput, Tampered
from cldd_core.policies.checkpoint import Checkpoint, Decision, EstimatorCheckpoint
from cldd_core.policies.spec import Policy, StoredPolicy
from cldd_core.registry import artifacts, books
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.inputs import StoredInputs
from cldd_core.store import ledger, tables
from cldd_core.store.database import Database, Now
from cldd_core.store.tables import policies

TRIAL_ROWS = 2000


def identify(tx: sa.Connection, caller: Caller, policy: Policy) -> StoredPolicy:
    """The policy as it would be stored.

    Whoever sends it, it belongs to the team that owns its training book, since a frame must be apart from
    all that team's books.
    """
    trained_on, stored = policy.checkpoint and policy.checkpoint.trained_on, tables.books
    owner = sa.select(stored.c.team).where(stored.c.id == trained_on, caller.sees(stored))
    team = tx.scalar(owner) or caller.team
    return policy.stored(_policy_id(team, canonical_bytes(policy)), team)


def add(db: Database, caller: Caller, policy: Policy) -> StoredPolicy:
    caller.require(Permission.SUBMIT)
    with db.read() as tx:
        stored, body = identify(tx, caller, policy), canonical_bytes(policy)
        same = sa.select(policies.c.id).where(policies.c.id == stored.id)
        if tx.scalar(same):
            return stored
    if policy.recipe and policy.recipe.learner.kind == "estimator":
        from cldd_core.policies.suitability import require_trainable  # loads pandas

        require_trainable(policy.recipe)
    if policy.checkpoint:
        _check(db, caller, policy.checkpoint, policy.decision)
    with ledger.locked(db) as tx:
        if tx.scalar(same) is None:
            tx.execute(policies.insert().values(id=stored.id, team=stored.team, created_at=Now(), body=body))
            caller.record(tx, "policy.added", stored.id, stored.team, name=policy.name, digest=digest(body))
    return stored


def find(tx: sa.Connection, caller: Caller, policy_id: str) -> StoredPolicy:
    return checked(caller.fetch(tx, sa.select(policies), "policy", policy_id))


def get(db: Database, caller: Caller, policy_id: str) -> StoredPolicy:
    with db.read() as tx:
        return find(tx, caller, policy_id)


def list_policies(db: Database, caller: Caller, limit: int, offset: int) -> list[StoredPolicy]:
    with db.read() as tx:
        return [checked(row) for row in caller.newest(tx, sa.select(policies), limit, offset)]


def checked(row: Any) -> StoredPolicy:
    if _policy_id(row.team, row.body) != row.id:
        raise Tampered.of(f"Policy {row.id}")
    return Policy.model_validate_json(row.body).stored(row.id, row.team)


def _check(db: Database, caller: Caller, checkpoint: Checkpoint, decision: Decision | None) -> None:
    if checkpoint.trained_on:
        books.require_visible(db, caller, [checkpoint.trained_on])
    if checkpoint.kind == "onnx":
        from cldd_core.policies.onnx_model import check_sample  # loads pandas

        model = artifacts.read(db, caller, checkpoint.digest, "checkpoint.digest")
        check_sample(
            checkpoint,
            model,
            artifacts.read(db, caller, checkpoint.sample_digest, "checkpoint.sample_digest"),
        )
    if checkpoint.kind == "estimator":
        _try_estimator(db, caller, checkpoint, decision)


def _try_estimator(
    db: Database, caller: Caller, checkpoint: EstimatorCheckpoint, decision: Decision | None
) -> None:
    """Score its sample or some of its training book, so that a model that cannot run is never frozen."""
    from cldd_core.books.special_values import as_written  # loads pandas
    from cldd_core.policies import estimator_model
    from cldd_core.policies.decisions import disallowed

    model = artifacts.read(db, caller, checkpoint.digest, "checkpoint.digest")
    if not checkpoint.trained_on:
        detail = "A fitted estimator needs the book that it was trained on."
        raise BadInput(detail, field="checkpoint.trained_on", remedy="Add it.")
    book = StoredInputs(db).book(checkpoint.trained_on)
    if checkpoint.sample_digest:
        sample = artifacts.read(db, caller, checkpoint.sample_digest, "checkpoint.sample_digest")
        estimator_model.check_sample(checkpoint, model, sample, as_written(book.features))
    else:
        estimator_model.require_same_libraries(checkpoint)
        rows = as_written(book.features[book.funded].iloc[:TRIAL_ROWS])
        barred = disallowed(decision or Decision(accept_at_or_below=1), rows)
        estimator_model.score(checkpoint, model, rows, ~barred)


def _policy_id(team: str, body: bytes) -> str:
    return content_id("policy", team, digest(body))
