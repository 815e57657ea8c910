"""Estimators from MLflow.

They are loaded here, on the client's side, and the service never sees an address.
"""

from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cldd_core.errors import BadInput

FLAVOURS = ("sklearn", "xgboost", "lightgbm", "catboost")


def is_address(given: object) -> bool:
    return isinstance(given, str) and (":/" in given or Path(given, "MLmodel").is_file())


def loaded(estimator: Any) -> Any:
    """The estimator itself, or the one at an address such as `models:/pd/3`."""
    if not is_address(estimator):
        return estimator
    try:
        from mlflow.artifacts import download_artifacts
        from mlflow.exceptions import MlflowException
        from mlflow.models import Model
    except ImportError:
        raise BadInput("MLflow is not installed.", remedy="Run `pip install mlflow-skinny`.") from None

    try:
        with TemporaryDirectory(prefix="cldd-") as folder:
            copy = download_artifacts(estimator, dst_path=folder)
            flavour = next((name for name in FLAVOURS if name in Model.load(copy).flavors), None)
            if flavour:
                return import_module(f"mlflow.{flavour}").load_model(copy)
            detail = f"{estimator!r} has none of the flavours {', '.join(FLAVOURS)}."
            remedy = "Have its predictions judged as a `scores` checkpoint."
    except (MlflowException, OSError) as error:
        detail = f"MLflow could not load {estimator!r}: {str(error).rstrip('.')}."
        remedy = "Check the address, such as models:/NAME/VERSION, and MLFLOW_TRACKING_URI."
    raise BadInput(detail, field="recipe", remedy=remedy, code="mlflow")
