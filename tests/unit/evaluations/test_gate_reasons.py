import pytest

from cldd_core.gate.decide import UNCHECKED_SELECTION, decide
from cldd_core.gate.evidence import Evidence, Qualification
from cldd_core.gate.standard import Standard
from cldd_core.policies.spec import Policy

POLICY = Policy.parse({"name": "p", "recipe": {}}).stored("policy", "team")


@pytest.mark.parametrize(
    ("book", "check", "reasons"),
    [
        (None, None, []),
        ("book", {"inside": True}, []),
        ("book", {"inside": False}, ["hold:outside-envelope"]),
        ("book", {"inside": None}, ["hold:outside-envelope"]),
        ("book", None, ["hold:outside-envelope"]),
    ],
)
def test_a_named_book_of_applicants_must_be_shown_to_be_inside(book, check, reasons):
    standard = Standard.parse({"name": "s", "frontier": {"applicants_book": book}})
    report = Qualification.of({"id": "report", "passed": True, "applicants_check": check})
    answer = decide(Evidence(POLICY, standard, report))
    assert (answer.reasons, answer.notes) == (reasons, [] if book else [UNCHECKED_SELECTION])


@pytest.mark.parametrize("asks", [{"frontier": {}}, {"holdout": {"series": "s"}}])
def test_no_facts_are_a_hold(asks):
    assert decide(Evidence(POLICY, Standard.parse({"name": "s", **asks}))).reasons == ["hold:no-report"]
