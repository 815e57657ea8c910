"""Small frames, books and policies with known risk, and the calls that put them through the service."""

import json

import numpy as np
import pandas as pd

from cldd_core.canonical import digest
from tests.support.service import User

# Only income matters: 640 points are a PD of 0.5% and accepted, and 510 are 31% and not.
CARD = {
    "kind": "scorecard",
    "characteristics": [{"column": "income", "bands": [{"below": 30, "points": 510}, {"points": 640}]}],
}
BOOK = {"outcome": "status", "bad": "Charged Off", "id": "loan", "entity": "customer", "decided_at": "issued"}
STANDARD = {"name": "cards", "holdout": {"series": "cards", "allow_funded_only": True}}


def loans(prefix="f", rows=1200, start="2020-01-01", seed=None, south_rate=0.005):
    """Incomes under 30 default at 30%, and the others at 0.5%, or in the south at `south_rate`.

    Each prefix has its own loans, unless `seed` says whose to copy.
    """
    rng = np.random.default_rng(seed if seed is not None else 0 if prefix == "f" else list(prefix.encode()))
    income, region = rng.uniform(10, 100, rows).round(3), rng.choice(["north", "south"], rows, p=[0.8, 0.2])
    risk = np.where(income < 30, 0.3, np.where(region == "south", south_rate, 0.005))
    return pd.DataFrame(
        {
            "loan": [f"{prefix}{number:06}" for number in range(rows)],
            "customer": [f"c{prefix}{number}" for number in range(rows)],
            "issued": pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, 90, rows), "D"),
            "income": income,
            "region": region,
            "status": np.where(rng.random(rows) < risk, "Charged Off", "Fully Paid"),
        }
    )


def manifest(**changes):
    return {
        "series": "cards",
        "population": "funded-only",
        "columns": {"id": "loan", "entity": "customer", "decided_at": "issued", "outcome": "status"},
        "features": ["income", "region"],
        "bad": ["Charged Off"],
        "good": ["Fully Paid"],
        "as_of": "2021-12-31",
        "outcome_window_days": 60,
        "criteria": {
            "max_risk": 0.05,
            "min_coverage": 0.3,
            "slices": [{"column": "region", "min_accepted": 50, "max_risk": 0.08}],
        },
        **changes,
    }


def with_columns(*dropped, **added):
    return {name: column for name, column in (manifest()["columns"] | added).items() if name not in dropped}


def as_file(content):
    return {"file": content if isinstance(content, bytes) else content.to_csv(index=False).encode()}


def ok(response):
    assert response.is_success, response.text
    return response.json()


class Bank:
    """A validator, and one team with a training book."""

    def __init__(self, service):
        self.service = service
        self.validator: User = service.user("validator", "risk")
        self.developer: User = service.user()
        self.pipeline: User = service.user("gate")
        self.validator.add("standards", STANDARD)
        self.training = self.book(loans("t", 100, "2019-01-01"))

    def book(self, table, **form):
        form = {"outcome": "status", "bad": "Charged Off", "good": "Fully Paid", "id": "loan"} | (
            form or {"entity": "customer", "decided_at": "issued"}
        )
        return ok(self.developer.post("/v1/books", data=form, files=as_file(table)))["id"]

    def send_frame(self, table=None, **changes):
        form = {"manifest": json.dumps(manifest(**changes))}
        return self.validator.post(
            "/v1/frames", data=form, files=as_file(loans() if table is None else table)
        )

    def frame(self, table=None, **changes):
        return ok(self.send_frame(table, **changes))["id"]

    def amend(self, frame, table=None, **changes):
        files = None if table is None else as_file(table)
        form = {"changes": json.dumps(changes)}
        return self.validator.post(f"/v1/frames/{frame}/amendments", data=form, files=files)

    def labels(self, frame, table, as_of="2022-01-31", **form):
        files = None if table is None else as_file(table)
        return self.validator.post(f"/v1/frames/{frame}/labels", data={"as_of": as_of, **form}, files=files)

    def upload(self, content):
        return ok(self.developer.post("/v1/artifacts", files=as_file(content)))["digest"]

    def send_policy(self, checkpoint=CARD, name="challenger", **decision):
        checkpoint = {"trained_on": self.training, **checkpoint}
        spec = {"name": name, "checkpoint": checkpoint, "decision": decision or {"accept_at_or_below": 0.05}}
        return self.developer.post("/v1/policies", json=spec)

    def policy(self, *args, **options):
        return ok(self.send_policy(*args, **options))["id"]

    def submit(self, policy, frame, by=None, **more):
        return (by or self.developer).post(
            "/v1/evaluations", json={"policy_id": policy, "frame_id": frame, **more}
        )

    def evaluate(self, policy, frame, **more):
        """Returns the verdict."""
        report_id = ok(self.submit(policy, frame, **more))["report_id"]
        self.service.work()
        return ok((more.get("by") or self.developer).get(f"/v1/reports/{report_id}"))

    def scored(self, table, cutoff, name="scored", **checkpoint):
        """A policy whose PDs are the column `pd`, and the part of a request that sends them."""
        model = {"kind": "scores", "digest": digest(name.encode()), **checkpoint}
        policy = self.policy(model, name, accept_at_or_below=cutoff)
        return policy, {"scores": {policy: self.upload(table[["loan", "pd"]])}}

    def detail(self, verdict):
        return ok(self.validator.get(f"/v1/reports/{verdict['id']}/detail"))["candidates"][0]

    def reasons(self, policy, by=None, standard="cards"):
        answer = (by or self.pipeline).gate(policy, standard)
        assert answer["eligible"] == (not answer["reasons"])
        return answer["reasons"]

    def looks_spent(self, frame):
        return ok(self.developer.get(f"/v1/frames/{frame}"))["looks_spent"]

    def promote(self, policy, incumbent=None):
        request = {"policy_id": policy, "standard": "cards", "incumbent_id": incumbent}
        return self.pipeline.post("/v1/promotions", json=request)
