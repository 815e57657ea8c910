"""`cldd mlflow-alias`: let the gate decide whether a model version gets an alias."""

from typing import Annotated

import typer

from cldd_core.errors import BadInput, Conflict, Unavailable
from cldd_service.cli.gate import require_eligible
from cldd_service.cli.policy_files import PolicyRef
from cldd_service.cli.session import AsJson, Document, Standard, connect, printable

POLICY_TAG = "cldd.policy_id"

commands = typer.Typer()


@commands.command("mlflow-alias")
def mlflow_alias(
    policy: PolicyRef,
    standard: Standard,
    model: Annotated[str, typer.Option(help="The registered model's name.")],
    version: Annotated[int, typer.Option(min=1, help="The version that the policy describes.")],
    alias: Annotated[str, typer.Option(help="The alias to move.")] = "champion",
    as_json: AsJson = False,
) -> None:
    """Move an MLflow alias, only if the gate says eligible.

    MLFLOW_TRACKING_URI names the registry. On a hold, nothing changes and the exit status is 1.
    """
    gate = require_eligible(connect(), policy, standard, as_json)
    _tag_and_move(gate, model, str(version), alias)
    typer.echo(printable(f"{model}@{alias} is now version {version}."), err=True)


def _tag_and_move(gate: Document, model: str, version: str, alias: str) -> None:
    try:
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException
    except ImportError:
        raise BadInput("MLflow is not installed.", remedy="Run `pip install mlflow-skinny`.") from None

    tags = {POLICY_TAG: gate["policy_id"], "cldd.standard": gate["standard"]}
    tags |= {"cldd.decision": gate["decision"], "cldd.reports": ",".join(gate["reports"])}
    try:
        registry = MlflowClient()
        tagged = registry.get_model_version(model, version).tags.get(POLICY_TAG, gate["policy_id"])
        if tagged != gate["policy_id"]:
            remedy = "Ask the gate about that policy, or name the version that this one describes."
            raise Conflict(
                f"Version {version} is tagged as policy {tagged}.", field="--version", remedy=remedy
            )
        # The tags come first, so that the alias never points at a version without its evidence.
        for key, value in tags.items():
            registry.set_model_version_tag(model, version, key, value)
        registry.set_registered_model_alias(model, alias, version)
    except MlflowException as error:
        kind = BadInput if error.get_http_status_code() < 500 else Unavailable  # type: ignore[no-untyped-call]
        remedy = "Check MLFLOW_TRACKING_URI, the model, its version and the alias."
        raise kind(f"MLflow refused: {error.message.rstrip('.')}.", remedy=remedy, code="mlflow") from None
