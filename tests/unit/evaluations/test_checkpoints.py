import warnings

import numpy as np
import pandas as pd
import pytest
from onnx import TensorProto, helper
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from cldd_core.errors import BadInput
from cldd_core.policies import limited, onnx_model
from cldd_core.policies.checkpoint import OnnxCheckpoint, ScorecardCheckpoint
from cldd_core.policies.scorecard import total_points
from cldd_core.policies.spec import Policy
from cldd_core.stats.metrics import auc
from tests.support.frames import BLOB, decided
from tests.support.onnx_models import constant, model, node

POINTS = {"scale": {"kind": "points", "higher_is": "safer"}}


def test_points_must_be_declared():
    points = [700, 650, 600, 550]
    found = decided(points, checkpoint=POINTS, cutoff_points=650)
    assert auc(found.pd, np.array([False, False, True, True])) == 1
    assert (found.accepted.tolist(), found.pd[2]) == ([True, True, False, False], pytest.approx(1 / 51))
    with pytest.raises(BadInput, match="no PD from 0 to 1"):
        decided(points)


@pytest.mark.parametrize(
    ("precision", "ties", "accepted"),
    [("float64", "accept", False), ("float32", "accept", True), ("float32", "decline", False)],
)
def test_the_frozen_precision_and_tie_rule_decide(precision, ties, accepted):
    found = decided([np.float32(0.1)], accept_at_or_below=0.1, precision=precision, ties=ties)
    assert found.accepted.tolist() == [accepted]


def test_a_scorecard_tells_missing_from_special_codes():
    rule = {
        "column": "age",
        "missing": -40,
        "values": {-999: -60},
        "bands": [{"below": 30, "points": 5}, {"points": 9}],
    }
    home = {"column": "home", "values": {"Own": 0}}
    card = ScorecardCheckpoint.parse({"kind": "scorecard", "base": 600, "characteristics": [rule, home]})
    features = pd.DataFrame(
        {"age": [np.nan, -999, 29, 30, 30], "home": pd.Categorical(["own"] * 4 + ["rent"])}
    )
    np.testing.assert_array_equal(total_points(card, features), [560, 540, 605, 609, np.nan])


def test_calibration_comes_before_the_threshold():
    curve = {"kind": "curve", "points": [[0, 0], [0.5, 1]]}
    assert decided([0.04, 0.06], accept_at_or_below=0.1, calibration=curve).accepted.tolist() == [True, False]
    line = {"kind": "sigmoid", "slope": 1, "intercept": np.log(3)}
    assert decided([0, 0.5, 1], accept_at_or_below=1, calibration=line).pd == pytest.approx([0, 0.75, 1])


def test_routes_and_allowed_inputs():
    found = decided(
        [0.08, 0.08, 0.01, np.nan],
        {"region": pd.Categorical(["north", "south", "north", "north"]), "age": [30, 30, 17, np.nan]},
        accept_at_or_below=0.1,
        routes=[{"column": "region", "values": ["South"], "accept_at_or_below": 0.05}],
        allowed_inputs=[{"column": "age", "min": 18}],
        on_disallowed="review",
    )
    assert (found.accepted.tolist(), found.reviewed.tolist()) == ([1, 0, 0, 0], [0, 0, 1, 1])


@pytest.mark.parametrize(
    ("fallback", "accepted", "reviewed"),
    [("decline", [1, 0, 0, 0, 0], [0, 1, 0, 0, 0]), ("accept", [1, 1, 0, 0, 0], [0, 0, 1, 1, 0])],
)
def test_overload_falls_back_and_never_splits_a_tie(fallback, accepted, reviewed):
    review = {"up_to": 0.3, "capacity": 0.4, "on_overload": fallback}
    found = decided([0.05, 0.2, 0.3, 0.3, 0.9], accept_at_or_below=0.1, review=review)
    assert (found.accepted.tolist(), found.reviewed.tolist()) == (accepted, reviewed)


def test_the_digest_covers_all_that_decides_acceptance_and_not_the_name():
    def digest(name="a", checkpoint=(), **decision):
        checkpoint = {"kind": "scores", "digest": BLOB, **dict(checkpoint)}
        spec = {"name": name, "checkpoint": checkpoint, "decision": {"accept_at_or_below": 0.1, **decision}}
        return Policy.parse(spec).acceptance_digest()

    changes = [
        {"checkpoint": POINTS},
        {"accept_at_or_below": 0.2},
        {"ties": "decline"},
        {"precision": "float32"},
        {"calibration": {"kind": "sigmoid", "slope": 2, "intercept": 0}},
        {"allowed_inputs": [{"column": "x"}]},
        {"on_disallowed": "review"},
        {"routes": [{"column": "x", "accept_at_or_below": 0}]},
        {"review": {"up_to": 0.2}},
        {"review": {"up_to": 0.2, "capacity": 0.1}},
    ]
    assert digest("renamed") == digest()
    assert len({digest(), *(digest(**change) for change in changes)}) == len(changes) + 1


def two_columns(output):
    """The first is x, and the second is 1 - x."""
    rest = node("Sub", ["one", "x"], ["rest"])
    return [constant("one", 1), rest, node("Concat", ["x", "rest"], [output], axis=1)]


def checkpoint(**options):
    return OnnxCheckpoint(kind="onnx", digest=BLOB, sample_digest=BLOB, **options)


def scores(content, **options):
    features = pd.DataFrame({"x": [0.25, 0.5]})
    return onnx_model.score(checkpoint(**options), content, b"", features, np.ones(2, bool)).tolist()


def test_the_pd_is_that_of_the_declared_bad_class():
    matrix = model(two_columns("out"))
    assert scores(matrix, classes=["bad", "good"], bad_class="bad") == [0.25, 0.5]
    with pytest.raises(BadInput, match="Name them"):
        scores(matrix)
    number = helper.make_tensor_type_proto(TensorProto.FLOAT, [])
    maps = helper.make_sequence_type_proto(helper.make_map_type_proto(TensorProto.STRING, number))
    zipped = node("ZipMap", ["both"], ["out"], domain="ai.onnx.ml", classlabels_strings=["paid", "lost"])
    assert scores(
        model([*two_columns("both"), zipped], helper.make_value_info("out", maps)), bad_class="lost"
    ) == [0.75, 0.5]


def test_categories_reach_a_model_in_its_own_spelling():
    table = {"keys_strings": ["north", " far  south"], "values_floats": [0.25, 0.5], "default_float": 1.0}
    lookup = model(
        [node("LabelEncoder", ["x"], ["out"], domain="ai.onnx.ml", **table)], reads=TensorProto.STRING
    )
    features = pd.DataFrame({"x": pd.Categorical(["NORTH", "Far south", "east", None])})
    sample = b"x,pd\nnorth,0.25\n,1\n"
    assert onnx_model.score(checkpoint(), lookup, sample, features, np.ones(4, bool)).tolist() == [
        0.25,
        0.5,
        1,
        1,
    ]


def test_blank_categories_score_as_in_the_original_once_the_sample_has_one():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.choice(np.array(["own", "rent", np.nan], object), 300)})
    original = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    table["pd"] = original.fit(table, table.x.isna() | (rng.random(300) < 0.1)).predict_proba(table)[:, 1]
    with warnings.catch_warnings(action="ignore"):  # skl2onnx's own deprecations
        from skl2onnx import convert_sklearn
        from skl2onnx.common.data_types import StringTensorType

        exported = convert_sklearn(
            original, initial_types=[("x", StringTensorType([None, 1]))], target_opset=17
        )

    def scored(sample, allowed):
        files = exported.SerializeToString(), sample.to_csv(index=False).encode()
        return onnx_model.score(checkpoint(), *files, table[["x"]].astype("category"), allowed)

    everyone, filled = np.ones(300, bool), table.x.notna().to_numpy()
    assert scored(table, everyone) == pytest.approx(table.pd, abs=1e-5)
    assert scored(table[filled], filled)[filled] == pytest.approx(table.pd[filled], abs=1e-5)
    with pytest.raises(BadInput, match="blank in 'x' and none of its sample's are"):
        scored(table[filled], everyone)


def test_a_model_that_does_not_reproduce_its_sample_is_refused_by_row():
    with pytest.raises(
        BadInput, match=r"On line 3 of the sample the model gives 0\.2, and the sample says 0\.21"
    ):
        onnx_model.check_sample(
            checkpoint(), model([node("Identity", ["x"], ["out"])]), b"x,pd\n0.1,0.1\n0.2,0.21\n"
        )


def test_a_model_with_external_data_is_refused():
    outside = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[1], data_location=TensorProto.EXTERNAL)
    outside.external_data.add(key="location", value="weights.bin")
    with pytest.raises(BadInput, match="data in other files"):
        scores(model([node("Mul", ["x", "w"], ["out"])], initializers=[outside]))


def test_a_model_past_its_memory_is_refused(monkeypatch):
    monkeypatch.setattr(limited, "MEMORY_BYTES", 400 * 2**20)
    wide = [constant("shape", [2, 60_000_000], np.int64), node("Expand", ["x", "shape"], ["wide"])]
    with pytest.raises(BadInput, match=r"(?i)alloc|MiB"):
        scores(model([*wide, node("ReduceMax", ["wide"], ["out"], axes=[1])]))


def test_a_model_past_its_time_is_stopped(monkeypatch):
    monkeypatch.setattr(limited, "BASE_SECONDS", 1)
    kinds = {"turn": TensorProto.INT64, "go": TensorProto.BOOL, "v": TensorProto.FLOAT}
    ins = [
        helper.make_tensor_value_info(name, kind, None if name == "v" else []) for name, kind in kinds.items()
    ]
    outs = [helper.make_tensor_value_info(f"{name}2", kinds[name], None) for name in ("go", "v")]
    body = helper.make_graph([node("Identity", [n], [f"{n}2"]) for n in ("go", "v")], "body", ins, outs)
    loop = node("Loop", ["turns", "yes", "x"], ["out"], body=body)
    with pytest.raises(BadInput, match="ran past 1 s"):
        scores(model([constant("turns", 10**12, np.int64), constant("yes", True, bool), loop]))
