"""Frames and rules for tests that need no service."""

import numpy as np
import pandas as pd

from cldd_core.books.table import from_frame
from cldd_core.canonical import digest
from cldd_core.frames.frame_checks import refuse
from cldd_core.frames.freezing import freeze, problems
from cldd_core.frames.labels import standing
from cldd_core.frames.manifest import Manifest
from cldd_core.frames.maturity import report
from cldd_core.jobs import InMemory
from cldd_core.policies.decisions import Scored
from cldd_core.policies.spec import ScoredPolicy

BLOB = digest(b"any")
UNDATED = {
    "series": "s",
    "population": "funded-only",
    "columns": {"outcome": "bad"},
    "features": ["x"],
    "bad": [1],
    "good": [0],
    "outcomes_final": True,
    "criteria": {"max_risk": 0.05},
}


class Frozen:
    def __init__(self, table, spec=UNDATED, **changes):
        self.manifest = Manifest.parse(spec | changes)
        if isinstance(table, dict):
            table = pd.DataFrame({"x": 1.0, **table})
        if isinstance(table, pd.DataFrame):
            table = from_frame(table, self.manifest)
        self.frame, events, written, _ = freeze(table, self.manifest, b"secret")
        refuse(problems(self.frame, self.manifest, events, written))
        self.batches = [events]

    def known(self, as_of=None):
        manifest = self.manifest
        return standing(self.frame, manifest, self.batches, as_of or manifest.as_of, manifest.outcomes_final)

    def outcomes(self, as_of=None):
        return report(self.frame, self.manifest, self.batches, self.known(as_of), self.frame.incumbent_pd)


def scored_policy(checkpoint=None, **decision):
    checkpoint = checkpoint or {}
    if "kind" not in checkpoint:
        checkpoint = {"kind": "scores", "digest": BLOB, **checkpoint}
    spec = {"policy_id": "p", "policy_digest": BLOB, "checkpoint": checkpoint, "scores": BLOB}
    return ScoredPolicy.parse(spec | {"decision": decision or {"accept_at_or_below": 1}})


def decided(scores, features=None, checkpoint=None, **decision):
    scores = np.asarray(scores, float)
    features = pd.DataFrame(features, index=range(len(scores)))
    scored = Scored(scored_policy(checkpoint, **decision), features, InMemory(blobs={BLOB: scores.tobytes()}))
    return scored.decide(np.ones(len(scores)))
