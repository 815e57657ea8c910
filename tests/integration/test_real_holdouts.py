"""Real loans, from one file to the gate's answer, with a scikit-learn pipeline exported to ONNX."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from cldd_core.frames.spec import SplitSpec
from cldd_core.frames.splitting import split_file
from tests.support.holdout import Bank, as_file, ok

CASES = {
    "sba-loans.csv": {
        "split": {"entity": "loan", "decided_at": "ApprovalDate"},
        "rows": "ApprovalDate < '2009-08-01'",
        "numbers": ["Term", "NoEmp", "GrAppv", "Portion"],
        "texts": [],
        "manifest": {
            "columns": {
                "id": "loan",
                "outcome": "MIS_Status",
                "decided_at": "ApprovalDate",
                "event_at": "ChgOffDate",
            },
            "bad": ["CHGOFF"],
            "good": ["P I F"],
            "period": {"end": "2009-07-31"},
            "as_of": "2014-08-31",
            "outcome_window_days": 1826,
        },
    },
    "lending-club-2019.csv": {
        "split": {"entity": "loan", "decided_at": "issue_d"},
        "rows": "loan_amnt > 0",
        "numbers": ["int_rate", "dti", "annual_inc", "fico_range_low", "revol_util"],
        "texts": ["home_ownership", "purpose"],
        "manifest": {
            "columns": {
                "id": "loan",
                "outcome": "loan_status",
                "decided_at": "issue_d",
                "amount": "loan_amnt",
            },
            "bad": ["Charged Off"],
            "good": ["Fully Paid"],
            "as_of": "2019-03-31",
            "outcome_window_days": 60,
            "accept_unresolved": 600,
        },
    },
    "card-applications.csv": {
        "split": {"seed": 0},
        "rows": "CARDHLDR == 1",
        "numbers": ["AGE", "INCOME", "MAJORDRG", "MINORDRG", "ACBINQ", "CPTAVRV", "BANKBOTH"],
        "texts": [],
        "manifest": {
            "population": "applicants",
            "columns": {"id": "row_id", "outcome": "DEFAULT", "funded": "CARDHLDR"},
            "bad": ["1"],
            "good": ["0"],
            "outcomes_final": True,
        },
    },
}


def exported(pipeline, case):
    with warnings.catch_warnings(action="ignore"):  # skl2onnx's own deprecations
        from skl2onnx import convert_sklearn
        from skl2onnx.common.data_types import FloatTensorType, StringTensorType

        types = [(name, FloatTensorType([None, 1])) for name in case["numbers"]]
        types += [(name, StringTensorType([None, 1])) for name in case["texts"]]
        return convert_sklearn(pipeline, initial_types=types, target_opset=17).SerializeToString()


@pytest.mark.parametrize(
    ("file", "max_risk", "reasons"),
    [
        ("sba-loans.csv", 0.05, ["hold:selective-risk", "hold:miscalibrated"]),  # it met the recession
        ("lending-club-2019.csv", 0.2, ["hold:selective-risk"]),  # most of its newest are still running
        ("card-applications.csv", 0.15, ["hold:unlabelled-swap-ins"]),
    ],
)
def test_an_exported_pipeline_is_judged_as_scikit_learn_would_judge_it(
    service, real_data, tmp_path, file, max_risk, reasons
):
    bank, case = Bank(service), CASES[file]
    spec, features = case["manifest"], case["numbers"] + case["texts"]
    columns = spec["columns"]
    training, _, frame = split_file(real_data / file, SplitSpec(**case["split"]), tmp_path / "parts").rows

    def labelled(path):
        table = pd.read_csv(path, dtype={columns["outcome"]: str}).query(case["rows"])
        return (
            table,
            table[columns["outcome"]].isin(spec["bad"]),
            table[columns["outcome"]].isin(spec["bad"] + spec["good"]),
        )

    table, bad, known = labelled(training)
    steps = [(make_pipeline(SimpleImputer(), StandardScaler()), case["numbers"])]
    steps += [(OneHotEncoder(handle_unknown="ignore"), case["texts"])] if case["texts"] else []
    pipeline = make_pipeline(make_column_transformer(*steps), LogisticRegression())
    pipeline.fit(table[known][features], bad[known].astype(int))
    sample = table[features].head(100).assign(pd=lambda t: pipeline.predict_proba(t)[:, 1])

    form = {key: columns[key] for key in ("id", "outcome", "decided_at", "funded") if key in columns}
    form |= {"bad": spec["bad"], "good": spec["good"]}
    with open(training, "rb") as book, open(frame, "rb") as rows:  # noqa: PTH123
        trained_on = ok(bank.developer.post("/v1/books", data=form, files=as_file(book.read())))["id"]
        manifest = {"series": "cards", "population": "funded-only", "features": features, **spec}
        sent = {"manifest": json.dumps(manifest | {"criteria": {"max_risk": max_risk}})}
        frame_id = ok(bank.validator.post("/v1/frames", data=sent, files=as_file(rows.read())))["id"]
    checkpoint = {"kind": "onnx", "trained_on": trained_on, "digest": bank.upload(exported(pipeline, case))}
    policy = bank.policy(checkpoint | {"sample_digest": bank.upload(sample)}, accept_at_or_below=0.15)
    detail = bank.detail(bank.evaluate(policy, frame_id, spend_look=True))

    table, bad, known = labelled(frame)
    if "event_at" in columns:
        bad &= ~(
            pd.to_datetime(table.ChgOffDate) > pd.to_datetime(table.ApprovalDate) + pd.Timedelta(days=1826)
        )
    scores = pipeline.predict_proba(table[features])[:, 1]
    against = np.asarray(bad | ~known)[scores <= 0.15]
    exact = binomtest(int(against.sum()), len(against), alternative="less").proportion_ci().high
    assert detail["risk"]["labelled"]["upper"] == pytest.approx(exact)
    assert detail["battery"]["auc"]["value"] == pytest.approx(
        roc_auc_score(bad[known], scores[known]), abs=1e-4
    )
    assert bank.reasons(policy) == reasons
