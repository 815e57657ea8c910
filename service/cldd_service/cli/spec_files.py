"""Spec files: YAML, or JSON, which YAML 1.2 includes."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cldd_core.errors import BadInput

if TYPE_CHECKING:
    from cldd_core.connection import Connection

SpecFile = Annotated[
    Path, typer.Argument(metavar="SPEC", exists=True, dir_okay=False, help="A YAML or JSON file.")
]
PolicyRef = Annotated[str, typer.Argument(metavar="POLICY", help="A policy's spec file, or its ID.")]


def read_spec(path: Path) -> dict[str, Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        spec = YAML(typ="safe", pure=True).load(path)
        # Dates become text, as JSON needs; a NaN or an infinity has no place in a spec.
        plain = json.loads(json.dumps({} if spec is None else spec, default=str, allow_nan=False))
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        cause = " ".join(str(error).split("To suppress")[0].split())
        raise BadInput(
            f"This is not valid YAML or JSON: {cause}.", field=str(path), remedy="Correct it."
        ) from None
    if not isinstance(plain, dict):
        raise BadInput("A spec is a mapping.", field=str(path), remedy="Write it as `key: value` lines.")
    return plain


def is_policy_id(policy: str) -> bool:
    if Path(policy).is_file():
        return False
    if not re.fullmatch(r"policy_[0-9a-f]+", policy):
        remedy = "Give a spec file, or the ID that `cldd policy add` printed."
        raise BadInput(f"{policy!r} is neither a file nor a policy's ID.", field="POLICY", remedy=remedy)
    return True


def stored_policy_id(service: "Connection", policy: str) -> str:
    """The ID of a policy given either way. A spec file is stored first."""
    if is_policy_id(policy):
        return policy
    return str(service.post("/v1/policies", json=read_spec(Path(policy))).json()["id"])
