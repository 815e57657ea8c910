"""Preparing policies for scoring, and refusing those that cannot be scored. Loads pandas."""

from dataclasses import dataclass, field

import pandas as pd
import sqlalchemy as sa

from cldd_core.canonical import digest
from cldd_core.errors import BadInput
from cldd_core.jobs import InMemory
from cldd_core.policies.checkpoint import UPLOADED, Decision
from cldd_core.policies.decisions import Scored, raw_scores
from cldd_core.policies.scores_file import read_scores
from cldd_core.policies.spec import ScoredPolicy, StoredPolicy
from cldd_core.registry import artifacts
from cldd_core.registry.access import Caller
from cldd_core.registry.inputs import StoredInputs
from cldd_core.stats.arrays import Floats
from cldd_core.store import blobs
from cldd_core.store.database import Database


@dataclass
class Scoring:
    db: Database
    caller: Caller
    features: pd.DataFrame
    ids: pd.Series[str] | None
    id_name: str
    _scores: dict[str, bytes] = field(default_factory=dict)

    def enter(self, policy: StoredPolicy, decision: Decision | None, scores_file: str | None) -> ScoredPolicy:
        checkpoint = policy.checkpoint
        if checkpoint is None or decision is None:
            detail = f"Policy {policy.id} has no {'decision' if checkpoint else 'checkpoint'}."
            raise BadInput(
                detail, field="policy_id", remedy="A trained model needs `checkpoint` and `decision`."
            )
        if (checkpoint.kind == "scores") != (scores_file is not None):
            detail = f"Policy {policy.id} has a checkpoint of kind {checkpoint.kind}."
            remedy = "Send no scores for it." if scores_file else "Send its scores, with --scores FILE."
            raise BadInput(detail, field="scores", remedy=remedy)
        scores = None
        if scores_file:
            if self.ids is None:
                raise BadInput(
                    "The book has no IDs to match scores by.", field="book_id", remedy="Add it with --id."
                )
            content = artifacts.read(self.db, self.caller, scores_file, "scores")
            scores = self._keep(read_scores(content, self.id_name, self.ids, checkpoint.scale))
        return ScoredPolicy(
            policy_id=policy.id,
            policy_digest=policy.policy_digest,
            checkpoint=checkpoint,
            decision=decision,
            scores_file=scores_file,
            scores=scores,
        )

    def score(self, model: ScoredPolicy) -> tuple[ScoredPolicy, Scored]:
        """Score every row before a look is charged, so that errors are free. A file's scores are kept."""
        # No access check: the files were checked when the policy was frozen, perhaps by a validator.
        stored = StoredInputs(self.db)
        if model.checkpoint.kind in UPLOADED:
            model = model.model_copy(update={"scores": self._keep(raw_scores(model, self.features, stored))})
        inputs = InMemory(blobs=self._scores) if model.scores in self._scores else stored
        return model, Scored(model, self.features, inputs)

    def _keep(self, scores: Floats) -> str:
        content = scores.astype("<f8").tobytes()
        self._scores[key := digest(content)] = content
        return key

    def store_scores(self, tx: sa.Connection) -> None:
        for content in self._scores.values():
            blobs.put(tx, content)
