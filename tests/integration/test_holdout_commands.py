"""The commands that the example story leaves out, run in this process against a service."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from starlette.testclient import TestClient
from typer.testing import CliRunner

from cldd_core.client.connection import Connection
from cldd_service.cli import app
from tests.support.holdout import STANDARD, loans, manifest
from tests.support.onnx_models import constant, model, node

BOOK = "--outcome status --bad Charged_Off --id loan --entity customer --decided-at issued"


@pytest.fixture
def cldd(service, tmp_path, monkeypatch):
    def connection():
        http = TestClient(service.app, headers={"Authorization": f"Bearer {token}"})
        http.event_hooks["response"].append(lambda _: service.work())
        return Connection(http)

    def run(line, status=0):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout

    token = service.user("admin").token
    monkeypatch.setattr(Connection, "from_environment", connection)
    monkeypatch.chdir(tmp_path)
    return run


def first_id(text):
    return re.search(r"[a-z]+_[0-9a-f]{24}", text)[0]


def spec(name, content):
    Path(name).write_text(json.dumps(content))
    return name


def test_from_one_file_to_a_promotion_and_back(cldd):
    loans(rows=6000).to_csv("all.csv", index=False)
    assert "frame.csv" in cldd("frame split all.csv --entity customer --decided-at issued --out .")
    training, selection = (
        first_id(cldd(f"book add {part}.csv {BOOK}")) for part in ("training", "selection")
    )
    slip = spec("slip", manifest(good=["Fully Paid", "Default"]))
    assert "confirm_outcome_values: true" in cldd(f"frame preview frame.csv {slip}", status=2)
    counts = re.search(r"Loans: \d+ bad.*", cldd(f"frame preview frame.csv {spec('manifest', manifest())}"))[
        0
    ]
    added = cldd(f"frame add frame.csv {spec('draft', manifest(features=['income'], looks=2))}")
    assert counts in added
    assert "Looks left: 3 of 3" in cldd(f"frame amend {first_id(added)} --set looks=3")
    frame = first_id(cldd(f"frame amend {first_id(added)} manifest --set looks=1 --file frame.csv"))
    cldd(f"standard add {spec('standard', STANDARD)}")
    assert frame in cldd("frame list")
    assert "PROVISIONAL" in cldd(f"frame maturity {frame} --as-of 2020-04-01")
    assert "Loans if none default: 59" in cldd("plan --max-risk 0.05")

    # The ONNX model gives the true PDs. The scores file, of the same, stands for any other model.
    constants = [constant("edge", 30), constant("high", 0.3), constant("low", 0.005)]
    steps = [node("Less", ["x", "edge"], ["poor"]), node("Where", ["poor", "high", "low"], ["out"])]
    Path("model.onnx").write_bytes(model([*constants, *steps]))
    Path("sample.csv").write_text("income,pd\n29,0.3\n60,0.005\n")
    onnx = {"kind": "onnx", "file": "model.onnx", "sample": "sample.csv", "inputs": ["income"]}
    for name, checkpoint in (("new", onnx), ("old", {"kind": "scores", "file": "model.onnx"})):
        checkpoint = checkpoint | {"trained_on": training}
        spec(name, {"name": name, "checkpoint": checkpoint, "decision": {"accept_at_or_below": 0.1}})
    cldd(f"frame features {frame} features.csv")
    for source, scores in (("features.csv", "scores.csv"), ("selection.csv", "selection-scores.csv")):
        pd.read_csv(source).assign(pd=lambda t: 0.005 + 0.295 * (t.income < 30)).to_csv(scores)
    chosen = cldd(f"threshold old --book {selection} --max-risk 0.05 --scores selection-scores.csv")
    assert float(re.search(r"accept_at_or_below: (.+)", chosen)[1]) == 0.005

    assert cldd("promote new --standard cards", status=1).startswith("hold:no-report")
    verdict = cldd(f"evaluate new --with old --frame {frame} --scores scores.csv")
    assert verdict.count("PASS") == 2
    for flag, shows_slices in (("", True), ("--shareable", False)):
        cldd(f"report {first_id(verdict)} --html page.html {flag}")
        assert ("south" in Path("page.html").read_text()) == shows_slices
    old = json.loads(cldd("promote old --standard cards --json"))["policy_id"]
    cldd(f"promote new --standard cards --incumbent {old}")
    assert f"Live in cards: {old}" in cldd("rollback new --standard cards --reason Drift")
    assert [record["policy_id"] for record in json.loads(cldd("history --on 2999-01-01 --json"))] == [old]
    assert cldd("history").count("promotion_") == 3

    cldd(f"release {first_id(verdict)}")
    assert "Regression" in cldd(f"frame show {frame}")
