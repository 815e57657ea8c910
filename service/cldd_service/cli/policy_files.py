"""Policies on the command line: an ID, or a spec file whose checkpoint may name other files."""

import hashlib
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cldd_core.errors import BadInput
from cldd_service.cli.session import Document, document
from cldd_service.cli.spec_files import keywords, read_spec

if TYPE_CHECKING:
    from cldd_core.client import Client

PolicyRef = Annotated[str, typer.Argument(metavar="POLICY", help="A policy's spec file, or its ID.")]

_DIGEST_KEYS = {"file": "digest", "sample": "sample_digest"}


def read_policy(path: Path, upload_to: Client | None = None) -> Document:
    """The spec, with the checkpoint's `file` and `sample`, which lie beside it, turned into digests."""
    spec = read_spec(path)
    checkpoint = spec.get("checkpoint")
    # The client would take text for a model's address, and MLflow may unpickle what it finds there.
    for part in ("recipe", "checkpoint"):
        if isinstance(spec.get(part), str):
            raise BadInput("It is text, where a mapping is needed.", field=part, remedy="Write out its keys.")
    for key, digest_key in _DIGEST_KEYS.items():
        if isinstance(checkpoint, dict) and key in checkpoint:
            file = path.parent / str(checkpoint.pop(key))
            with file.open("rb") as content:
                digest = "sha256:" + hashlib.file_digest(content, "sha256").hexdigest()
            if checkpoint.setdefault(digest_key, digest) != digest:
                detail = f"{file} does not have the digest that the policy gives."
                raise BadInput(detail, field=f"checkpoint.{digest_key}", remedy="Remove one of the two.")
            if upload_to and checkpoint.get("kind") in ("onnx", "estimator"):
                upload_to.add_artifact(file)
    return spec


def is_policy_id(policy: str) -> bool:
    if Path(policy).is_file():
        return False
    if not re.fullmatch(r"policy_[0-9a-f]+", policy):
        remedy = "Give a spec file, or the ID that `cldd policy add` printed."
        raise BadInput(f"{policy!r} is neither a file nor a policy's ID.", field="POLICY", remedy=remedy)
    return True


def stored_policy(client: Client, policy: str) -> Document:
    """A policy given either way. A spec file is stored first."""
    if is_policy_id(policy):
        return document(client.policy(policy))
    return document(client.add_policy(**keywords(read_policy(Path(policy), client), "name")))
