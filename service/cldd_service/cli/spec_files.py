"""Spec files: YAML, or JSON, which YAML 1.2 includes."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from cldd_core.errors import BadInput

SpecFile = Annotated[
    Path, typer.Argument(metavar="SPEC", exists=True, dir_okay=False, help="A YAML or JSON file.")
]


def read_spec(path: Path) -> dict[str, Any]:
    return _mapping(path, str(path))


def keywords(spec: dict[str, Any], needed: str | None = None) -> dict[str, Any]:
    """Turn a spec into a client method's keyword arguments, raising service errors for bad keys."""
    if needed and needed not in spec:
        raise BadInput("Field required.", field=needed, remedy="Add it.", code="invalid-spec")
    for key in spec.keys() & {"self", "table", "frame"}:
        raise BadInput("No such key.", field=key, remedy="Remove it.", code="invalid-spec")
    return spec


def read_setting(setting: str) -> dict[str, Any]:
    """`KEY=VALUE`, where the value is YAML."""
    key, equals, value = setting.partition("=")
    if not equals:
        raise BadInput(f"{setting!r} has no value.", field="--set", remedy="Write it as KEY=VALUE.")
    return _mapping(f"{key}: {value}", "--set")


def _mapping(source: Path | str, field: str) -> dict[str, Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        spec = YAML(typ="safe", pure=True).load(source)
        # Dates become text, as JSON needs; a NaN or an infinity has no place in a spec.
        plain = json.loads(json.dumps(spec, default=str, allow_nan=False))
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        cause = " ".join(str(error).split("To suppress")[0].split())
        raise BadInput(
            f"This is not valid YAML or JSON: {cause}.", field=field, remedy="Correct it."
        ) from None
    if plain is None:
        remedy = "Write its `key: value` lines, or `{}` to take every default."
        raise BadInput("The spec is empty.", field=field, remedy=remedy, code="invalid-spec")
    if not isinstance(plain, dict):
        raise BadInput("A spec is a mapping.", field=field, remedy="Write it as `key: value` lines.")
    return plain
