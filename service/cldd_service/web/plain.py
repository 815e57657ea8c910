"""The service's codes in everyday words. One that is not here is shown as its own words."""

import re

_HOLDS = {
    "hold": "It did not pass the holdout",
    "hold:not-blind": "Its holdout is no longer blind",
    "hold:frame-integrity": "The holdout is not ready, or overlaps the training data",
    "hold:metric-revision": "It needs judging again",
    "hold:minority-quality": "A segment missed its limit",
    "hold:no-report": "A test is still to be run",
    "hold:frontier": "It failed the stress test",
    "hold:selective-risk": "Its bad rate is not shown to be within the limit",
    "hold:coverage": "It accepts too few",
    "hold:unlabelled-swap-ins": "The risk of new approvals is unknown",
    "hold:worse-than-incumbent": "It ranks worse than the champion",
    "hold:outside-envelope": "Your approvals are more selective than the test",
    "hold:labels-revised": "The holdout's outcomes have changed",
    "hold:swap-in-risk": "It misprices new approvals",
    "hold:too-little-data": "There is too little data",
    "hold:miscalibrated": "Its PDs are too far from the bad rates",
    "hold:ranking": "It ranks loans poorly",
    "hold:recipe-mismatch": "The trained model does not match its recipe",
    "hold:monitoring": "Its monitor is red",
    "hold:sign-off": "It lacks a validator's approval",
}

_ACTIONS = {
    "artifact.added": "File uploaded",
    "book.shared": "Book's sharing set",
    "candidate.registered": "Model entered for a holdout",
    "candidate.refused": "Model refused for a holdout",
    "experiment.added": "Test lending planned",
    "experiment.assigned": "Test loans drawn",
    "experiment.outcomes": "Test loans' outcomes added",
    "frame.added": "Holdout frozen",
    "frame.amended": "Holdout amended",
    "frame.exposed": "Holdout seen elsewhere",
    "frame.labelled": "Holdout's outcomes added",
    "frame.look": "Look spent",
    "frame.overlapped": "Holdout overlaps a book",
    "frame.read": "Holdout read",
    "frame.released": "Holdout's figures released",
    "frame.retired": "Holdout retired",
    "frame.unblinded": "Holdout no longer blind",
    "policy.added": "Policy frozen",
    "promotion.recorded": "Promotion or rollback",
    "record.named": "Name given",
    "report.released": "Detail released to the team",
    "standard.added": "Standard published",
    "state.witnessed": "State noted",
}

ENTRY_KINDS = {
    "book.": "Books",
    "policy.": "Policies",
    "standard.": "Standards",
    ".submitted": "Jobs started",
    "report.": "Reports",
    "frame.": "Holdouts",
    "frame.read": "Readings of a holdout",
    "promotion.": "Promotions and rollbacks",
    "experiment.": "Test lending",
    "token.": "Tokens",
    "state.": "The service's own checks",
}
JOB_STATES = {"running": "Running", "sealed": "Finished", "failed": "Failed", "cancelled": "Cancelled"}
FACTS = {
    "Learner": "Type of model",
    "Lever": "Reject inference",
    "Checkpoint": "Trained model",
    "Decision": "Cutoff",
}

_TOKEN = re.compile(r"(?:(.*) \()?token_([0-9a-f]+)\)?")


def hold(code: str) -> str:
    return _HOLDS.get(code) or code.removeprefix("hold:").replace("-", " ").capitalize()


def action(name: str) -> str:
    return _ACTIONS.get(name) or re.sub(r"[._-]", " ", name).replace("submitted", "started").capitalize()


def without_ids(sentence: str) -> str:
    return re.sub(r" \(token_[0-9a-f]+\)", "", sentence)


def person(actor: str) -> str:
    """A token's holder. The ledger has the token's whole ID."""
    token = _TOKEN.fullmatch(actor)
    return (token[1] or f"token {token[2][:6]}") if token else actor
