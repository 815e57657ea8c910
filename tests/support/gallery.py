"""A service that holds one small report of every kind, with awkward text wherever a user can put some."""

import json
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.monitoring.lenders import COLUMNS, extract
from tests.support.monitoring import BOOK, RED_MONTH, add_monitor, update
from tests.support.service import CONSTANT, SOUND, TINY_SWEEP, quick_standard

MARKUP, FORMULA = "<b>x</b>", "=1+1"
HIDDEN_SLICE = r"<b>$\frac{東$</b>"
"""A value of a column that is no feature, so only validators may learn of it."""


def applicants(rows, seed):
    rng = np.random.default_rng(seed)
    debt = rng.normal(size=rows).round(3)
    funded = debt + rng.normal(size=rows) < 1
    explored = ~funded & (rng.random(rows) < 0.3)
    outcome = np.where(rng.random(rows) < expit(1.3 * debt - 2.6), "bad", "good")
    decided = pd.Timestamp(f"{2020 + seed}-01-01") + pd.to_timedelta(rng.integers(0, 200, rows), "D")
    return pd.DataFrame(
        {
            "loan": [f"{seed}-{row}" for row in range(rows)],
            "customer": [f"c{seed}-{row}" for row in range(rows)],
            "decided": decided,
            "defaulted": (decided + pd.to_timedelta(rng.integers(1, 90, rows), "D"))
            .where(outcome == "bad")
            .where(funded | explored),
            "debt": debt,
            MARKUP: rng.normal(size=rows).round(3),
            "region": rng.choice(["north", "south", HIDDEN_SLICE], rows),
            "funded": funded.astype(int),
            "explored": explored.astype(int),
            "old_pd": expit(debt + rng.normal(size=rows) - 2.6).round(4),
            "status": np.where(funded | explored, outcome, ""),
        }
    )


MANIFEST = {
    "series": MARKUP,
    "population": "applicants",
    "columns": {"id": "loan", "entity": "customer", "decided_at": "decided", "outcome": "status"}
    | {"funded": "funded", "explored": "explored", "incumbent_pd": "old_pd", "event_at": "defaulted"},
    "features": ["debt"],
    "bad": ["bad"],
    "good": ["good"],
    "as_of": "2022-06-30",
    "outcome_window_days": 90,
    "explore_probability": 0.3,
    "looks": 3,
    "criteria": {"max_risk": 0.2, "slices": [{"column": "region"}]},
}


def scorecard_policy(name, book_id, threshold):
    edges = [-1.5, -1, -0.5, 0, 0.5, 1, 1.5, None]
    bands = [{"below": edge, "points": 0.65 * step - 4.9} for step, edge in enumerate(edges)]
    checkpoint = {"kind": "scorecard", "trained_on": book_id, "scale": {"kind": "log-odds"}}
    return {
        "name": name,
        "checkpoint": checkpoint | {"characteristics": [{"column": "debt", "bands": bands}]},
        "decision": {"accept_at_or_below": threshold},
    }


@dataclass
class Gallery:
    service: object
    developer: object
    validator: object
    reports: dict = field(default_factory=dict)
    """Report IDs, by kind or by what is special about them."""
    ids: dict = field(default_factory=dict)

    def run(self, name, resource, request):
        self.reports[name] = self.developer.add(resource, request)["report_id"]
        self.service.work()

    def page(self, name, user=None, **query):
        return (user or self.developer).get(f"/v1/reports/{self.reports[name]}/report.html", params=query)


def fill(service):
    gallery = Gallery(service, service.user(), service.user("validator", "risk"))
    book = gallery.ids["book"] = _add_book(gallery, seed=0)
    _add_frontiers(gallery, book)
    _add_studies(gallery, book)
    _add_test_lending(gallery, book)
    _add_holdout(gallery, book)
    _add_monitor(gallery)
    return gallery


def _add_book(gallery, seed):
    table = applicants(2000, seed).drop(columns=["explored", "old_pd", "region", "defaulted"])
    meaning = {"outcome": "status", "bad": "bad", "funded": "funded", "id": "loan", "entity": "customer"}
    file = {"file": table.to_csv(index=False).encode()}
    return gallery.developer.post("/v1/books", files=file, data=meaning | {"decided_at": "decided"}).json()[
        "id"
    ]


def _add_frontiers(gallery, book):
    gallery.validator.add("standards", quick_standard(MARKUP))
    for name, title, recipe in (("qualification", MARKUP, SOUND), ("failed", FORMULA, CONSTANT)):
        policy = gallery.ids[title] = gallery.developer.add("policies", {"name": title, "recipe": recipe})[
            "id"
        ]
        gallery.run(name, "qualifications", {"policy_id": policy, "standard": MARKUP})
    gallery.run("sweep", "sweeps", TINY_SWEEP | {"compare": [{"kind": "ipw"}]})
    gallery.run(
        "envelope-check", "envelope-checks", {"report_id": gallery.reports["qualification"], "book_id": book}
    )


def _add_studies(gallery, book):
    small = {"replicates": 2, "applicants": 500, "recipe": SOUND}
    arms = {"figure": "book_profit", "plus": {"arm": "retrained"}, "minus": {"arm": "frozen"}}
    studies = {
        "counterfactual": small | {"query_count": 30, "severities": [0.4]},
        "feedback": small
        | {"generations": 3, "hypotheses": [{"name": MARKUP, "direction": "negative", **arms}]},
        "surface": small
        | {"strengths": [0, 1], "severities": [0, 0.4], "gap_severities": [0.4], "query_count": 30},
        "maturity": small,
        "fidelity": {"book_id": book},
    }
    for kind, study in studies.items():
        gallery.run(kind, "studies", {"kind": kind, **study})


def _add_test_lending(gallery, book):
    gallery.run(
        "forecast", "forecasts", {"book_id": book, "policy_id": gallery.ids[MARKUP], "segment": MARKUP}
    )
    terms = {"name": MARKUP, "budget": 1e5, "outcome_window_days": 90, "typical_amount": 1000}
    planned = gallery.developer.add("experiments", terms | {"forecast_id": gallery.reports["forecast"]})
    gallery.ids["experiment"] = planned["id"]
    gallery.run("readout", "readouts", {"experiment_id": planned["id"]})


def _add_monitor(gallery):
    columns = COLUMNS | {"funded": "funded", "swap_in": "swapped", "days_past_due": "late"}
    spec = {"name": MARKUP, "columns": columns, "features": ["ratio", MARKUP], "segments": [FORMULA]}
    monitor = add_monitor(gallery.developer, cutoff=0.2, **spec)
    rows = extract(BOOK, RED_MONTH).eval("swapped = pd > 0.15").eval("funded = pd < 0.25").assign(late=0)
    rows[MARKUP] = rows[FORMULA] = rows.region.replace("west", MARKUP)
    gallery.reports["monitor"] = update(gallery.service, gallery.developer, monitor, RED_MONTH, rows)["id"]


def _add_holdout(gallery, book):
    upload = {"files": {"file": applicants(3000, seed=1).to_csv(index=False).encode()}}
    added = gallery.validator.post("/v1/frames", data={"manifest": json.dumps(MANIFEST)}, **upload)
    assert added.is_success, added.text
    frame = gallery.ids["frame"] = added.json()["id"]
    gallery.validator.add("standards", {"name": "holdout", "holdout": {"series": MARKUP}})
    for name, threshold in (("held", 0), ("evaluation", 0.1)):
        policy = gallery.ids[name] = gallery.developer.add(
            "policies", scorecard_policy(name, book, threshold)
        )["id"]
        gallery.run(name, "evaluations", {"frame_id": frame, "policy_id": policy, "spend_look": True})
    gallery.run(
        "threshold",
        "thresholds",
        {"policy_id": policy, "book_id": _add_book(gallery, seed=2), "max_risk": 0.06},
    )
    gallery.validator.add("promotions", {"policy_id": policy, "standard": "holdout"})
