"""No one row, lost or edited with the triggers off, turns a hold into eligibility or goes unnoticed."""

import pytest

from cldd_core.canonical import canonical_bytes, content_id, digest
from cldd_core.gate.standard import Standard
from cldd_core.registry.frames import frame_records
from cldd_core.store.holdout_tables import artifacts, candidates, frames, promotions
from cldd_core.store.tables import jobs, ledger, policies, standards
from tests.support.holdout import Bank, loans, ok
from tests.support.tampering import faults, stored, tamper


def newest_entry(bank, action):
    found = stored(bank.service, ledger.select().where(ledger.c.action == action).order_by(-ledger.c.seq))
    return ledger.c.seq == found.seq


def lose_the_retirement(bank, frame):
    ok(bank.validator.post(f"/v1/frames/{frame}/retire", json={"reason": "Emailed."}))
    return ledger.delete().where(newest_entry(bank, frame_records.UNBLINDED))


def misfile_the_revision(bank, frame):
    ok(bank.labels(frame, loans()[:40].assign(status="Charged Off")))
    return ledger.update().where(newest_entry(bank, frame_records.LABELLED)).values(subject="elsewhere")


def lose_the_overlap(bank, frame):
    bank.book(loans()[:100])
    return ledger.delete().where(newest_entry(bank, frame_records.OVERLAPPED))


def lose_the_successor(bank, frame):
    return frames.delete().where(frames.c.id == bank.frame(loans("g", seed=1)))


@pytest.mark.parametrize(
    "undo", [lose_the_retirement, misfile_the_revision, lose_the_overlap, lose_the_successor]
)
def test_eligibility_does_not_return_when_the_row_that_withdrew_it_is_lost(service, undo):
    bank = Bank(service)
    frame, policy = bank.frame(), bank.policy()
    bank.evaluate(policy, frame)
    assert bank.reasons(policy) == []
    statement = undo(bank, frame)
    assert bank.reasons(policy)

    tamper(service, statement)
    answer = bank.pipeline.gate(policy, "cards")
    assert answer["reasons"] == ["hold:no-report"]
    assert "cldd verify" in answer["explanations"][0]
    assert bank.promote(policy).json()["code"] == "not-eligible"


def test_a_change_that_commits_while_the_gate_reads_is_not_taken_for_tampering(service, monkeypatch):
    bank = Bank(service)
    frame, policy = bank.frame(), bank.policy()
    bank.evaluate(policy, frame)
    newest = frame_records.newest

    def retired_meanwhile(tx, series):
        monkeypatch.undo()
        ok(bank.validator.post(f"/v1/frames/{frame}/retire", json={"reason": "Emailed."}))
        return newest(tx, series)

    monkeypatch.setattr(frame_records, "newest", retired_meanwhile)
    assert bank.reasons(policy) == ["hold:not-blind"]


@pytest.mark.parametrize("table", [promotions, policies], ids=str)
def test_a_lost_incumbent_does_not_excuse_a_challenger_from_the_comparison(service, table):
    bank = Bank(service)
    frame, live, challenger = bank.frame(), bank.policy(), bank.policy(accept_at_or_below=0.04)
    paired = {"series": "cards", "allow_funded_only": True, "require_paired": True}
    bank.validator.add("standards", {"name": "paired", "holdout": paired})
    bank.evaluate(live, frame, together_with=[challenger])
    promotion = ok(bank.promote(live))["id"]
    assert bank.reasons(challenger, standard="paired") == ["hold:worse-than-incumbent"]

    tamper(service, table.delete().where(table.c.id.in_([promotion, live])))
    assert bank.reasons(challenger, standard="paired") == ["hold:no-report"]


def test_a_standard_swapped_for_a_laxer_one_of_the_same_name_is_refused(service):
    bank = Bank(service)
    bank.validator.add("standards", {"name": "strict", "holdout": {"series": "cards"}})
    policy = bank.policy()
    bank.evaluate(policy, bank.frame())
    assert bank.reasons(policy, standard="strict") == ["hold:unlabelled-swap-ins"]

    lax = canonical_bytes(Standard(name="strict", holdout={"series": "cards", "allow_funded_only": True}))
    swap = standards.update().where(standards.c.name == "strict")
    tamper(service, swap.values(body=lax, id=content_id("standard", digest(lax))))
    assert bank.pipeline.gate(policy, "strict").get("code") == "evidence-altered"


def test_a_pass_ends_the_looks_whatever_its_job_says(service):
    bank = Bank(service)
    frame = bank.frame(looks=3)
    bank.evaluate(bank.policy(), frame)
    tamper(service, jobs.update().values(state="failed"))
    assert bank.submit(bank.policy(accept_at_or_below=0.04), frame).json().get("code") == "looks-spent"


def test_verification_finds_an_edit_to_any_column_that_files_the_evidence(used_service):
    validator, unnoticed = used_service.user("validator"), []
    edits = [
        *((table.c.team, "outsiders") for table in (policies, artifacts, candidates, promotions, jobs)),
        (standards.c.name, "renamed"),
        (candidates.c.seq, 0),
        (promotions.c.created_at, 0),
        (jobs.c.kind, "threshold"),
        (jobs.c.state, "failed"),
    ]
    for column, value in edits:
        table = column.table
        row = stored(used_service, table.select())._asdict()
        tamper(used_service, table.update().where(table.c.id == row["id"]).values({column.name: value}))
        if not faults(validator):
            unnoticed.append(str(column))
        tamper(used_service, table.update().where(table.c.id == row["id"]).values(row))
    assert (unnoticed, faults(validator)) == ([], "")
