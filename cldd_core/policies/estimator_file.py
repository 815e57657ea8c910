"""A fitted estimator as a skops file, which holds data and the names of classes, and no code."""

import copy
import hashlib
import io
import json
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import sklearn
import skops.io

from cldd_core.learners.estimator import allowed
from cldd_core.policies.limited import Refusal

SCHEMA = "schema.json"
_ALSO_FITTED = frozenset(
    {allowed.FROZEN, "sklearn.isotonic.IsotonicRegression", "sklearn.preprocessing.LabelBinarizer"}
    | {"sklearn.preprocessing.LabelEncoder", "sklearn.dummy.DummyRegressor"}
)
_INNER = frozenset(
    """collections.OrderedDict functools.partial lightgbm.Booster numpy.dtype optbinning.BinningTable
    optbinning.PWBinningTable scipy.interpolate._bsplines.BSpline scipy.interpolate._bsplines._BSpline
    sklearn.calibration._CalibratedClassifier sklearn.calibration._SigmoidCalibration
    sklearn.calibration._TemperatureScaling sklearn.ensemble.TreePredictor sklearn.ensemble._BinMapper
    sklearn.gaussian_process.ConstantKernel sklearn.gaussian_process.Product sklearn.gaussian_process.RBF
    sklearn.gaussian_process._BinaryGaussianProcessClassifierLaplace sklearn.impute._ImputerTriplet
    sklearn.metrics.EuclideanDistance64 sklearn.metrics.ManhattanDistance64 sklearn.metrics._PassthroughScorer
    sklearn.metrics._Scorer sklearn.metrics.accuracy_score sklearn.metrics.average_precision_score
    sklearn.metrics.balanced_accuracy_score sklearn.metrics.brier_score_loss sklearn.metrics.f1_score
    sklearn.metrics.log_loss sklearn.metrics.precision_score sklearn.metrics.recall_score
    sklearn.metrics.roc_auc_score sklearn.metrics._CurveScorer sklearn.neighbors.BallTree
    sklearn.neighbors.KDTree sklearn.neural_network.AdamOptimizer sklearn.neural_network.SGDOptimizer
    sklearn.tree.Tree sklearn.utils.Bunch sklearn.utils.check_array sklearn.utils.MetadataRequest
    sklearn.utils.MethodMetadataRequest xgboost.Booster""".split()  # noqa: SIM905
)
"""What the allowed classes hold once they are fitted."""


def save(estimator: Any) -> bytes:
    """The same estimator gives the same bytes, and so the same policy."""
    estimator = copy.deepcopy(estimator)
    output = sklearn.get_config()["transform_output"]
    for part in reachable(estimator):
        if type(part).__module__.startswith("optbinning."):
            _drop_pandas(part)
        elif output != "default" and hasattr(part, "set_output"):  # the service has no such global setting
            vars(part).setdefault("_sklearn_output_config", {"transform": output})
    return _without_addresses(skops.io.dumps(estimator))


def load(content: bytes) -> Any:
    """Only for the limited process: a file of allowed types can still crash the library that reads it."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        states = list(_states(json.loads(archive.read(SCHEMA))))
    untrusted = skops.io.get_untrusted_types(data=content)
    # skops trusts all of scikit-learn's estimators, some of which open files.
    names = {f"{state['__module__']}.{state['__class__']}" for state in states}
    refused = {name for name in names if name.startswith("sklearn.")}.union(untrusted)
    refused = {name for name in refused if not _may_hold(name)}
    # A booster's constructor takes files and hosts, so only its state may be restored.
    called = (
        state
        for state in states
        if state["__loader__"] in ("ConstructorFromReduceNode", "TypeNode", "FunctionNode")
    )
    refused |= {
        name
        for state in called
        if (name := f"{state['__module__']}.{state['__class__']}").startswith(
            ("lightgbm.", "xgboost.", "catboost.")
        )
    }
    if refused:
        raise Refusal(
            f"It holds {', '.join(sorted(refused))}, which the service does not load. "
            f"An operator can add an installed class to {allowed.SETTING}."
        )
    return skops.io.loads(content, trusted=untrusted)


def reachable(root: Any) -> Iterator[Any]:
    """Each object inside an estimator, once."""
    pending, seen = [root], set()
    while pending:
        if id(value := pending.pop()) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, dict | list | tuple):
            pending += value.values() if isinstance(value, dict) else value
        elif hasattr(value, "__dict__") and not callable(value) and not isinstance(value, pd.DataFrame):
            yield value
            pending += vars(value).values()


def _may_hold(qualified: str) -> bool:
    name = allowed.public_name(*qualified.rsplit(".", 1))
    listed = _INNER | _ALSO_FITTED | allowed.FUNCTIONS | allowed.TYPES
    return allowed.is_allowed(name) or name in listed or name.startswith("sklearn._loss.")


def _drop_pandas(part: Any) -> None:
    """skops cannot write pandas objects.

    OptBinning's tables are only for display, and it scores with arrays.
    """
    for name, value in vars(part).items():
        if isinstance(value, pd.DataFrame):
            setattr(part, name, None)
        elif isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
            setattr(part, name, np.asarray(value, object))


def _states(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and isinstance(value.get("__loader__"), str):
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _states(inner)


def _without_addresses(content: bytes) -> bytes:
    """skops names parts by their addresses in memory, and stamps them with the time."""
    files = {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        schema = json.loads(archive.read(SCHEMA))
        for state in _states(schema):
            state.pop("__id__", None)
            if "file" in state:
                part = archive.read(state["file"])
                state["file"] = f"{hashlib.sha256(part).hexdigest()[:32]}.{state['file'].rpartition('.')[2]}"
                files[state["file"]] = part
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, part in {SCHEMA: json.dumps(schema).encode(), **files}.items():
            archive.writestr(zipfile.ZipInfo(name), part, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
