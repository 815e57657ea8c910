"""Where a validator's work on a team's records is filed, and so who can read it."""

from tests.support.holdout import CARD, Bank, as_file, loans, ok
from tests.support.service import TINY_SWEEP
from tests.support.synthetic import add_book


def test_a_validators_colleagues_do_not_see_its_jobs_on_another_teams_records(service):
    bank, colleague = Bank(service), service.user(team="risk")
    applicants = as_file(loans("a").assign(funded=lambda table: table.index % 2))
    form = {"outcome": "status", "bad": "Charged Off", "funded": "funded", "id": "loan"}
    book, own_book = (
        add_book(bank.developer),
        ok(colleague.post("/v1/books", data=form, files=applicants))["id"],
    )
    selection, policy = bank.book(loans("s")), bank.policy()
    report = bank.developer.add("sweeps", TINY_SWEEP)["report_id"]
    service.work()

    def sweep_of(book_id):
        return {**TINY_SWEEP, "worlds": [{"kind": "book", "book_id": book_id}]}

    started = [
        bank.validator.add("sweeps", sweep_of(book)),
        bank.validator.add("thresholds", {"policy_id": policy, "book_id": selection, "max_risk": 0.05}),
        bank.validator.add("envelope-checks", {"report_id": report, "book_id": own_book}),
    ]
    for job in started:
        path = f"/v1/reports/{job['report_id']}"
        assert [user.get(path).status_code for user in (colleague, bank.validator)] == [404, 202]
        assert job["report_id"] not in colleague.get("/v1/ledger").text
    own = bank.validator.add("sweeps", sweep_of(own_book))
    assert ok(colleague.get("/v1/jobs")) == [own]


def test_a_policy_that_a_validator_sends_belongs_to_the_team_that_trained_it(service):
    """Filed under the validator's team, it would spend the look and escape the team's other books."""
    bank = Bank(service)
    frame = bank.frame()
    bank.book(loans()[:100])
    checkpoint = {"trained_on": bank.training, **CARD}
    spec = {"name": "challenger", "checkpoint": checkpoint, "decision": {"accept_at_or_below": 0.05}}
    policy = bank.validator.add("policies", spec)["id"]
    assert bank.submit(policy, frame, by=bank.validator).json()["code"] == "frame-integrity"

    for user in (bank.validator, bank.pipeline):
        answer = user.add("gate", {"policy": spec, "standard": "cards"})
        assert (answer["policy_id"], answer["reasons"]) == (policy, ["hold:frame-integrity"])
    assert ok(service.user(team="risk").get("/v1/policies")) == []
