"""A request that works, for each route that takes a body. A value such as $POLICY_ID is a shell variable."""

import json
import re
from typing import Any

_RECIPE = {"learner": {"kind": "logistic"}, "lever": {"kind": "naive"}}
_POLICY = {"name": "challenger", "recipe": _RECIPE}
_MANIFEST = {
    "series": "instalment-loans",
    "population": "funded-only",
    "columns": {"id": "loan", "decided_at": "issued", "outcome": "status"},
    "features": ["income", "region"],
    "bad": ["Charged Off"],
    "as_of": "2025-12-31",
    "outcome_window_days": 365,
    "criteria": {"max_risk": 0.05},
}
_FRAME = {"file": "@holdout.csv", "manifest": json.dumps(_MANIFEST)}

BODIES: dict[str, dict[str, Any]] = {
    "/v1/books/{book_id}/sharing": {"teams": ["loans"]},
    "/v1/policies": _POLICY,
    "/v1/standards": {"name": "cards-2027", "frontier": {"worlds": [{"kind": "flat"}]}},
    "/v1/sweeps": {"recipe": _RECIPE, "worlds": [{"kind": "flat"}], "replicates": 5},
    "/v1/studies": {"kind": "feedback", "recipe": _RECIPE, "replicates": 5},
    "/v1/qualifications": {"policy_id": "$POLICY_ID", "standard": "$STANDARD"},
    "/v1/envelope-checks": {"report_id": "$REPORT_ID", "book_id": "$BOOK_ID"},
    "/v1/evaluations": {"policy_id": "$POLICY_ID", "frame_id": "$FRAME_ID"},
    "/v1/thresholds": {"policy_id": "$POLICY_ID", "book_id": "$BOOK_ID", "max_risk": 0.05},
    "/v1/sizings": {"max_risk": 0.05, "true_rate": 0.03},
    "/v1/gate": {"policy": _POLICY, "standard": "$STANDARD"},
    "/v1/promotions": {"policy_id": "$POLICY_ID", "standard": "$STANDARD"},
    "/v1/rollbacks": {"policy_id": "$POLICY_ID", "standard": "$STANDARD", "reason": "Early arrears rose."},
    "/v1/forecasts": {"book_id": "$BOOK_ID", "policy_id": "$POLICY_ID", "approval_rates": [0.85]},
    "/v1/experiments": {
        "name": "near misses",
        "budget": 500_000,
        "outcome_window_days": 365,
        "cutoff": 0.2,
        "expected_bad_rate": 0.12,
        "typical_amount": 5000,
        "eligible_per_month": 400,
    },
    "/v1/experiments/{experiment_id}/assignments": {"id": "A-1042", "pd": 0.11, "amount": 4000},
    "/v1/readouts": {"experiment_id": "$EXPERIMENT_ID"},
    "/v1/findings": {"policy_id": "$POLICY_ID", "standard": "$STANDARD", "text": "Few thin files."},
    "/v1/sign-offs": {
        "policy_id": "$POLICY_ID",
        "standard": "$STANDARD",
        "decision": "approve",
        "comment": "Fit for use.",
    },
    "/v1/monitors": {
        "name": "cards-live",
        "columns": {
            "id": "loan",
            "decided_at": "issued",
            "pd": "pd",
            "outcome": "status",
            "event_at": "defaulted",
        },
        "features": ["income"],
        "bad": ["bad"],
        "good": ["good"],
        "unresolved": ["current"],
        "outcome_window_days": 365,
    },
    "/v1/monitors/{monitor_id}/batches": {
        "as_of": "2026-06-30",
        "rows": [
            {
                "loan": "L1",
                "issued": "2026-06-02",
                "pd": 0.04,
                "status": "current",
                "defaulted": None,
                "income": 41_000,
            }
        ],
    },
    "/v1/monitors/{monitor_id}/clear": {"reason": "The cutoff has been tightened."},
    "/v1/monitors/{monitor_id}/retire": {"reason": "The model was replaced."},
    "/v1/tokens": {"role": "developer", "team": "cards", "name": "nightly build"},
    "/v1/frames/{frame_id}/exposures": {
        "exposures": [{"at": "2026-01-15", "who": "cards team", "scope": "detail"}]
    },
    "/v1/frames/{frame_id}/retire": {"reason": "A later vintage has matured."},
}
FORMS: dict[str, dict[str, str]] = {
    "/v1/books": {
        "file": "@loans.csv",
        "id": "loan",
        "outcome": "status",
        "bad": "Charged Off",
        "funded": "approved",
    },
    "/v1/artifacts": {"file": "@scores.csv"},
    "/v1/experiments/{experiment_id}/assignments.csv": {"file": "@declines.csv"},
    "/v1/experiments/{experiment_id}/outcomes": {"file": "@test-loans.csv", "as_of": "2026-06-30"},
    "/v1/experiments/{experiment_id}/merged.csv": {"file": "@declines.csv"},
    "/v1/monitors/{monitor_id}/updates": {"file": "@june.csv", "as_of": "2026-06-30"},
    "/v1/frames": _FRAME,
    "/v1/frame-previews": _FRAME,
    "/v1/frames/{frame_id}/amendments": {"changes": json.dumps({"confirm_as_of": True})},
    "/v1/frames/{frame_id}/labels": {"file": "@outcomes.csv", "as_of": "2026-06-30"},
}


def curl(path: str) -> str | None:
    """The command that posts a route's example."""
    address = re.sub(r"\{(\w+)\}", lambda part: f"${part[1].upper()}", path)
    start = f'curl "$CLDD_URL{address}" -H "Authorization: Bearer $CLDD_TOKEN"'
    if path in FORMS:
        return " \\\n  ".join([start, *(f"-F '{key}={value}'" for key, value in FORMS[path].items())])
    if path in BODIES:
        return f"{start} --json @- <<END\n{json.dumps(BODIES[path])}\nEND"
    return None
