"""A lender's own book, from upload to the gate's answer."""

from tests.support.lenders import LINEAR, OPTIONS, QUICK, STACKED, lender


def standard_on(service, table, **changes):
    developer = service.user()
    added = developer.post(
        "/v1/books", data=OPTIONS | changes, files={"file": table.to_csv(index=False).encode()}
    )
    frontier = {"worlds": [{"kind": "book", "book_id": added.json()["id"]}], **QUICK, "attempts": 2}
    service.user("validator").add("standards", {"name": "quick", "frontier": frontier})
    return developer


def test_a_hold_gives_figures_and_a_way_to_pass(any_service):
    developer = standard_on(any_service, lender()[0])
    (plain, sent), (stacked, _) = developer.qualify(LINEAR), developer.qualify(STACKED)
    any_service.work()
    held, passed = developer.gate(plain), developer.gate(stacked)
    assert held["reasons"] == ["hold:swap-in-risk"]
    assert "Expect about" in held["explanations"][0]
    assert "lever: {kind: incumbent-score" in held["explanations"][0]
    assert passed["eligible"]
    assert "forecast" in passed["notes"][0]
    assert "your own decisions" in developer.get(f"/v1/reports/{sent.json()['report_id']}/report.html").text


def test_a_book_with_too_few_defaults_costs_no_attempt(service):
    developer = standard_on(service, lender(1500, level=-3.6)[0], incumbent_higher_is="safer")
    policies = [
        developer.qualify(LINEAR | {"learner": {"kind": "logistic", "params": {"C": c}}}) for c in (1, 2, 3)
    ]
    assert [sent.status_code for _, sent in policies] == [202] * 3
    service.work()
    answer = developer.gate(policies[0][0])
    assert answer["reasons"] == ["hold:too-little-data"]
    assert "more loans" in answer["explanations"][0]
    assert service.user("validator").get("/v1/verification").json()["faults"] == []
