"""The service's codes in everyday words. One that is not here is shown as its own words."""

import re

from cldd_core.policies.checkpoint import Decision
from cldd_core.render import words
from cldd_core.render.validation.summary import HOLDS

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
    "policy.forecast": "Forecast asked for",
    "promotion.recorded": "Promotion or rollback",
    "record.named": "Name given",
    "report.released": "Detail released to the team",
    "sign-off.recorded": "Sign-off",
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
    "sign-off.": "Sign-offs",
    "finding.": "Findings",
    "monitor.": "Monitors",
    "token.": "Tokens",
    "state.": "The service's own checks",
}
SIGN_OFFS = {
    "lapsed": "It has lapsed, since the evidence changed.",
    "replaced": "A later decision replaced it.",
    "overruled": "It was overruled.",
}
NEXT_STEPS = {
    "forecast": "Lend to some of the swap-ins at random, to learn their real bad rate.",
    "readout": "Add outcomes as they arrive, and read it out again.",
    "monitor": "Send the next extract in a month. A validator reviews a red result.",
}
JOB_STATES = {"running": "Running", "sealed": "Finished", "failed": "Failed", "cancelled": "Cancelled"}
FACTS = {"Learner": "Type of model", "Lever": "Reject inference", "Checkpoint": "Trained model"}

_TOKEN = re.compile(r"(?:(.*) \()?token_([0-9a-f]+)\)?")


def hold(code: str) -> str:
    return HOLDS.get(code.removeprefix("hold:"), ["It did not pass one of its tests."])[0]


def action(name: str) -> str:
    return _ACTIONS.get(name) or re.sub(r"[._-]", " ", name).replace("submitted", "started").capitalize()


def cutoff(rule: Decision) -> str:
    return words.sentences(
        f"Accept at a score of {rule.cutoff_points:g} or safer."
        if rule.accept_at_or_below is None
        else f"Accept at a PD of {words.limit(rule.accept_at_or_below)} or below.",
        f"Review those up to {words.limit(rule.review.up_to)}." if rule.review else None,
        f"It has another cutoff for {words.plural(len(rule.routes), 'segment')}." if rule.routes else None,
    )


def without_ids(sentence: str) -> str:
    return re.sub(r" \(token_[0-9a-f]+\)", "", sentence)


def person(actor: str) -> str:
    """A token's holder. The ledger has the token's whole ID."""
    token = _TOKEN.fullmatch(actor)
    return (token[1] or f"token {token[2][:6]}") if token else actor
