"""A first standard and policy for a new book, to run as they are and then edit."""

import json
from pathlib import Path

import typer

from cldd_core.errors import BadInput
from cldd_core.policies.starter import starter_recipe
from cldd_service.cli.session import Document

STANDARD, POLICY = Path("standard.yaml"), Path("policy.yaml")


def require_room() -> None:
    for path in (STANDARD, POLICY):
        if path.exists():
            remedy = "Move it, or run the command in another folder."
            raise BadInput(f"{path} exists, and would be overwritten.", field="--starter", remedy=remedy)


def write(name: str, book: Document) -> None:
    recipe = [f"  {key}: {json.dumps(part).replace('"', '')}" for key, part in starter_recipe(book).items()]
    STANDARD.write_text(
        "# What a release must show. Once added, a standard never changes: give an edited one a new name.\n"
        f"name: {json.dumps(name)}\n"
        "frontier:\n"
        f"  worlds: [{{kind: book, book_id: {book['id']}}}]\n"
        "  severities: [0, 0.2]  # simulated selections to report on; add more, up to 1, for a longer curve\n"
        "  approval_rate: null  # what the challenger will approve; by default ten points more "
        "than the lender\n"
    )
    heading = "# How your challenger is trained. Change this to match your own model."
    POLICY.write_text("\n".join([heading, "name: challenger", "recipe:", *recipe, ""]))
    typer.echo(f"Wrote {STANDARD}, a standard named {name!r}, and {POLICY}.", err=True)
