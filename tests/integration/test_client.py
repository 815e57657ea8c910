import html
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from starlette.testclient import TestClient

from cldd_core.client import Client
from cldd_core.client.connection import Connection
from cldd_core.client.tables import from_csv
from cldd_core.errors import BadInput, Conflict, Forbidden, JobFailed
from cldd_core.tidy import rows_csv
from tests.support.holdout import BOOK, CARD, STANDARD, loans, manifest
from tests.support.service import SOUND, TINY_SWEEP


@pytest.fixture
def client_as(service):
    def client(role):
        headers = {"Authorization": f"Bearer {service.user(role).token}"}
        return Client(Connection(TestClient(service.app, headers=headers)))

    return client


def test_importing_the_client_loads_no_numpy():
    check = "import sys, cldd_core.client; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_dataframe_gives_the_same_book_as_its_file(client_as, tmp_path):
    cldd, table = client_as("developer"), loans(rows=200)
    table[2024] = pd.Series([1, "2", None, 3.5] * 50, dtype=object)
    table.to_csv(tmp_path / "loans.csv", index=False)
    from_file = cldd.add_book(tmp_path / "loans.csv", **BOOK)
    assert cldd.add_book(table.set_index("loan"), **BOOK).id == from_file.id
    assert from_file.features == ["income", "region", "2024"]


def test_mistakes_raise_errors_that_name_the_field(client_as):
    cldd = client_as("developer")
    mistakes = {
        "outcom": lambda: cldd.add_book(loans(rows=20), outcom="status"),
        "file": lambda: cldd.add_book("missing.csv", **BOOK),
        "replicates": lambda: cldd.sweep(replicates=0),
        None: lambda: cldd.sweep(severities=[float("nan")]),
    }
    for field, call in mistakes.items():
        with pytest.raises(BadInput) as raised:
            call()
        assert raised.value.field == field
    with pytest.raises(Forbidden):
        cldd.add_standard(**STANDARD)


def test_a_report_is_typed_tabular_and_shows_in_a_notebook(service, client_as):
    cldd = client_as("developer")
    report = cldd.sweep(**TINY_SWEEP | {"severities": np.array([0, 0.4]), "stop_at_failure": False})
    report.cancel()
    with pytest.raises(JobFailed, match="cancelled"):
        report.wait()
    report.retry()
    service.work()

    rows, curve = report.rows(), report.result.worlds[0].levers[0].curve
    assert rows["holds_decision"].dtype == bool
    means = rows.groupby("severity")["declined_ece"].mean()
    assert list(means) == pytest.approx([point.figures["declined_ece"].mean for point in curve], abs=1e-6)
    assert html.escape(report.html()) in report._repr_html_()
    assert cldd.report(report.id).result.kind == "sweep"


def test_studies_and_envelope_checks(service, client_as):
    cldd = client_as("developer")
    study = cldd.study("maturity", recipe=SOUND, replicates=2)
    sweep = cldd.sweep(**TINY_SWEEP | {"replicates": 20, "applicants": 2000, "severities": [0, 0.2, 0.8]})
    service.work()
    applicants = loans().assign(approved=lambda table: table["income"] > 40)[["income", "region", "approved"]]
    check = cldd.check_envelope(sweep, cldd.add_book(applicants, funded="approved"))
    service.work()
    assert study.result.kind == "maturity"
    assert check.json()["inside"] is False


def test_from_frame_to_promotion(service, client_as):
    team, validator = client_as("developer"), client_as("validator")
    table = (
        loans().assign(loan=lambda t: ["007", "7", "NA", "=1+1", *t["loan"][4:]]).replace("south", "-south")
    )
    validator.add_standard(**STANDARD)
    frame = validator.add_frame(table, **manifest(as_of="2020-04-01"))
    assert not frame.mature
    assert validator.add_labels(frame, table[["loan", "status"]], as_of="2021-12-31").mature

    training = team.add_book(loans("t", 100, "2019-01-01"), **BOOK)
    checkpoint = {"kind": "scores", "digest": f"sha256:{'0' * 64}", "trained_on": training.id}
    policy = team.add_policy("scored", checkpoint=checkpoint, decision={"accept_at_or_below": 0.05})
    features = team.frame_features(frame)
    pd.testing.assert_frame_equal(
        features.sort_index(), table.set_index("loan")[["income", "region"]].sort_index()
    )
    verdict = team.evaluate(policy, frame, features.assign(pd=np.where(features["income"] < 30, 0.3, 0.01)))
    service.work()

    assert verdict.result.verdict == "pass"
    assert team.frame(frame).looks_left == 0
    assert validator.detail(verdict).candidates[0].risk.upper < 0.05
    assert team.gate(policy, "cards").eligible
    assert validator.promote(policy, "cards").policy_id == policy.id
    with pytest.raises(Conflict):
        validator.promote(policy, "cards")
    assert validator.roll_back(policy, "cards", "A drill.").policy_id is None
    assert validator.retire_frame(frame, "Spent.").status == "regression"
    assert validator.verify().ok


def test_previewing_and_amending_a_frame(client_as):
    validator, table = client_as("validator"), loans()
    preview = validator.preview_frame(table, **manifest())
    assert (preview.outcomes.bad, preview.problems) == ((table["status"] == "Charged Off").sum(), [])
    frame = validator.add_frame(table, **manifest())
    assert validator.amend_frame(frame, looks=3).looks_left == 3
    replacement = validator.amend_frame(frame, table[:-1])
    assert (validator.frame(frame).replaced_by, replacement.rows) == (replacement.id, len(table) - 1)


def test_lists_and_records_are_typed(service, client_as):
    admin = client_as("admin")
    book, policy = admin.add_book(loans(rows=200), **BOOK), admin.add_policy("p", SOUND)
    frame, report = admin.add_frame(loans("f"), **manifest()), admin.start("sweep", TINY_SWEEP)
    token = admin.create_token("gate", "cards")
    assert (admin.books(), admin.policies(), admin.frames()) == ([book], [admin.policy(policy)], [frame])
    assert [job.report_id for job in admin.jobs()] == [report.id]
    assert ([each.name for each in admin.standards()], admin.history()) == (["frontier"], [])
    assert admin.revoke_token(token) in admin.tokens()
    assert admin.ledger(book).entries[0].action == "book.added"
    assert admin.frame_maturity(frame).overall.bad == frame.outcomes.bad
    seen = {"at": "2022-02-01", "who": "cards", "scope": "detail"}
    assert admin.expose_frame(frame, exposures=[seen]).status == "regression"
    assert "frame.exposed" in [entry.action for entry in admin.frame_ledger(frame).entries]


def test_planning_and_choosing_a_threshold(service, client_as):
    cldd = client_as("developer")
    assert cldd.plan(0.05).loans_if_none_default == 59
    training, selection = (cldd.add_book(loans(prefix), **BOOK) for prefix in "ts")
    policy = cldd.add_policy("card", checkpoint={**CARD, "trained_on": training.id})
    chosen = cldd.choose_threshold(policy, selection, max_risk=0.03, thresholds=[0.01, 0.9])
    service.work()
    assert chosen.result.threshold == 0.01


def test_text_in_a_reports_table_comes_back_as_it_was():
    texts = ["=1+1", "'=1+1", " -x", "'plain", "plain"]
    assert list(from_csv(rows_csv([{"name": text} for text in texts]))["name"]) == texts


def test_a_long_column_that_starts_with_numbers_comes_back_all_text():
    assert set(from_csv(b"code\n" + b"7\n" * 600_000 + b"7b\n")["code"]) == {"7", "7b"}
