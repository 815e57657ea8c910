import re

import pytest

from cldd_core.stats.streams import Streams
from cldd_core.worlds.catalog import open_world
from cldd_core.worlds.spec import FlatWorld
from tests.support.service import SOUND, quick_standard

SWEEP = {"recipe": SOUND, "worlds": [{"kind": "flat"}], "severities": [0, 0.2], "replicates": 4}


def applicants(severity, rows=1200):
    """A file of applicants and decisions, with no outcomes."""
    cohort = open_world(FlatWorld(), None).draw(rows, Streams(1))
    return cohort.features.assign(approved=cohort.funded_at(severity, 0.6)).to_csv(index=False)


def add_book(user, text):
    added = user.post("/v1/books", files={"file": ("batch.csv", text)}, data={"funded": "approved"})
    assert added.is_success, added.text
    return added.json()["id"]


def test_a_batch_is_checked_against_a_sealed_report_of_its_own_team(service):
    user, outsider = service.user(), service.user(team="mortgages")
    request = {"report_id": user.add("sweeps", SWEEP)["report_id"], "book_id": add_book(user, applicants(0))}

    def refusal(caller=user, **changes):
        return caller.post("/v1/envelope-checks", json=request | changes).json()["code"]

    assert refusal() == "not-sealed"
    service.work()
    check_id = user.add("envelope-checks", request)["report_id"]
    assert user.get(f"/v1/reports/{check_id}").json()["progress"]["total"] > 1  # so workers can share it
    service.work()

    report = user.get(f"/v1/reports/{check_id}").json()
    assert (report["kind"], report["inside"], report["request"]) == ("envelope-check", True, request)
    assert report["resembles"]["low"] == 0
    assert "propensity_auc" in user.get(f"/v1/reports/{check_id}/rows.csv").text
    assert user.add("envelope-checks", request)["report_id"] == check_id
    assert refusal(report_id=check_id) == "no-envelope"
    assert refusal(book_id=add_book(user, applicants(0, rows=50))) == "too-few-decisions"
    theirs = add_book(outsider, applicants(0))
    assert refusal(book_id=theirs) == refusal(outsider, book_id=theirs) == "not-found"


@pytest.mark.parametrize(("severity", "inside"), [(0, True), (0.6, False)])
def test_a_qualification_checks_the_standards_applicants(service, severity, inside):
    validator, developer = service.user("validator", "risk"), service.user()
    validator.add("standards", quick_standard(applicants_book=add_book(validator, applicants(severity))))
    _, sent = developer.qualify(SOUND)
    service.work()
    report = developer.get(sent.headers["location"]).json()
    assert (report["passed"], report["applicants_check"]["inside"]) == (True, inside)
    assert not any("unchecked" in note for note in report["notes"])


@pytest.mark.slow
def test_the_command_says_why_a_hard_cutoff_is_outside_and_exits_with_1(shell):
    features = open_world(FlatWorld(), None).draw(600, Streams(1)).features
    features.assign(approved=features["utilisation"] < 0.5).to_csv(shell.folder / "batch.csv", index=False)
    book = shell.json("book", "add", "batch.csv", "--funded", "approved")["id"]
    swept = shell.run("sweep", shell.spec("sweep.json", SWEEP | {"compare": [{"kind": "anchor"}]})).stdout
    checked = shell.run("envelope", "check", swept.split()[1], book, status=1).stdout
    assert re.search(r"Up to severity.*\n.*\nflat +0\.2 ", swept)
    assert "Label cost" in swept
    for said in (
        "OUTSIDE",
        "low_propensity_share is",
        "more predictable than even those simulated at severity 1",
    ):
        assert said in checked
