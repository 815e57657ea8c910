"""One team's way from a book to a release, on made-up loans. It leaves a row in every table of evidence."""

import json

from tests.support.holdout import CARD, as_file, loans, manifest, ok
from tests.support.monitoring import add_monitor, send
from tests.support.service import CONSTANT, SOUND, TINY_SWEEP, quick_standard
from tests.support.synthetic import add_book

TEAM = "secretive-team"
POLICY_NAME = "secretive challenger"
RELEASE = {**quick_standard("release"), "holdout": {"series": "cards", "allow_funded_only": True}}
# CARD is one step in income, as these trees find it.
STUMPS = SOUND | {
    "learner": {"kind": "lightgbm", "params": {"n_estimators": 30, "max_depth": 1, "learning_rate": 0.2}}
}


def write_history(service):
    """Returns the IDs of what it stored, under the names that routes give their parameters."""
    developer, validator = service.user(team=TEAM), service.user("validator", "risk")
    for standard in (quick_standard(), RELEASE):
        validator.add("standards", standard)
    ids = _qualify(developer) | _evaluate(developer, validator)
    ids["monitor_id"] = add_monitor(developer, name=POLICY_NAME)
    ok(send(developer, ids["monitor_id"], 0))
    terms = {"cutoff": 0.2, "expected_bad_rate": 0.1, "typical_amount": 900, "eligible_per_month": 50}
    experiment = developer.add(
        "experiments", {"name": POLICY_NAME, "budget": 1e5, "outcome_window_days": 90, **terms}
    )
    ids["experiment_id"] = experiment["id"]
    developer.add(f"experiments/{experiment['id']}/assignments", {"id": "A1", "pd": 0.1, "amount": 900})
    service.work()
    pipeline = service.user("gate", TEAM)
    assert pipeline.gate(ids["released_policy_id"], "release")["eligible"]
    promotion = pipeline.add("promotions", {"policy_id": ids["released_policy_id"], "standard": "release"})
    return {**ids, "promotion_id": promotion["id"], "standard": "quick"}


def _qualify(developer):
    book = add_book(developer, count=1000)
    developer.add("sweeps", {**TINY_SWEEP, "worlds": [{"kind": "book", "book_id": book}]})
    policy, sent = developer.qualify(SOUND, name=POLICY_NAME)
    held, _ = developer.qualify(CONSTANT, name="constant")
    return {
        "book_id": book,
        "policy_id": policy,
        "held_policy_id": held,
        "report_id": sent.json()["report_id"],
    }


def _evaluate(developer, validator):
    columns = {"outcome": "status", "id": "loan", "entity": "customer", "decided_at": "issued"}
    form = {**columns, "bad": "Charged Off", "good": "Fully Paid"}
    training = ok(developer.post("/v1/books", data=form, files=as_file(loans("t", 1000, "2019-01-01"))))["id"]
    frame = ok(
        validator.post("/v1/frames", data={"manifest": json.dumps(manifest())}, files=as_file(loans()))
    )["id"]
    artifact = ok(developer.post("/v1/artifacts", files=as_file(b"loan,pd\nf000000,0.1\n")))["digest"]
    model = {"checkpoint": {"trained_on": training, **CARD}, "decision": {"accept_at_or_below": 0.05}}
    policy = developer.add("policies", {"name": POLICY_NAME, "recipe": STUMPS, **model})["id"]
    developer.add("qualifications", {"policy_id": policy, "standard": "release"})
    evaluation = developer.add("evaluations", {"policy_id": policy, "frame_id": frame})["report_id"]
    return {
        "frame_id": frame,
        "released_policy_id": policy,
        "evaluation_id": evaluation,
        "artifact": artifact,
    }
