"""`cldd mlflow-alias`: let the gate decide whether a model version gets an alias."""

from typing import Annotated

import typer

from cldd_core.errors import BadInput, Conflict, Unavailable
from cldd_service.cli.gate import require_eligible
from cldd_service.cli.policy_files import PolicyRef
from cldd_service.cli.session import AsJson, Document, Standard, connect, printable

PREFIX = "cldd_"  # Unity Catalog refuses a dot in a tag's key
FIRST_PREFIX = "cldd."
"""What release 0.1.0 wrote, and told teams to write. Such a tag still binds its version to a policy."""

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

    facts = {name: gate[name] for name in ("policy_id", "standard", "decision")}
    facts["reports"] = ",".join(gate["reports"])
    try:
        registry = MlflowClient()
        held = registry.get_model_version(model, version).tags
        for prefix in (PREFIX, FIRST_PREFIX):
            if (tagged := held.get(f"{prefix}policy_id", gate["policy_id"])) != gate["policy_id"]:
                remedy = "Ask the gate about that policy, or name the version that this one describes."
                raise Conflict(
                    f"Version {version} is tagged as policy {tagged}.", field="--version", remedy=remedy
                )
        # The tags come first, so that the alias never points at a version without its evidence.
        for name, value in facts.items():
            registry.set_model_version_tag(model, version, PREFIX + name, value)
            if FIRST_PREFIX + name in held:  # or it would go stale
                registry.set_model_version_tag(model, version, FIRST_PREFIX + name, value)
        registry.set_registered_model_alias(model, alias, version)
    except MlflowException as error:
        kind = BadInput if error.get_http_status_code() < 500 else Unavailable  # type: ignore[no-untyped-call]
        remedy = "Check MLFLOW_TRACKING_URI, the model, its version and the alias."
        raise kind(f"MLflow refused: {error.message.rstrip('.')}.", remedy=remedy, code="mlflow") from None
