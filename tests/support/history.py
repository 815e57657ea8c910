"""One team's way from a book to a release, on made-up loans, which leaves a row in every table of evidence."""

from tests.support.service import CONSTANT, SOUND, TINY_SWEEP, quick_standard
from tests.support.synthetic import add_book

TEAM = "secretive-team"
POLICY_NAME = "secretive challenger"


def write_history(service):
    """Returns the IDs of what it stored, under the names that routes give their parameters."""
    developer, validator = service.user(team=TEAM), service.user("validator", "risk")
    validator.add("standards", quick_standard())
    book = add_book(developer)
    policy, sent = developer.qualify(SOUND, name=POLICY_NAME)
    held, _ = developer.qualify(CONSTANT, name="constant")
    developer.add("sweeps", {**TINY_SWEEP, "worlds": [{"kind": "book", "book_id": book}]})
    service.work()
    return {
        "book_id": book,
        "policy_id": policy,
        "held_policy_id": held,
        "report_id": sent.json()["report_id"],
        "standard": "quick",
    }
