"""A first standard and policy for a new book, to run as they are and then edit."""

import json
from pathlib import Path

import typer

from cldd_core.errors import BadInput

FILES = {
    Path("standard.yaml"): """\
# What a release must show. Once added, a standard never changes: give an edited one a new name.
name: {name}
frontier:
  worlds: [{{kind: book, book_id: {book_id}}}]
  required_severity: 0.2  # 0 is approval by coin flip; 1 is approval by true risk
  replicates: 50
""",
    Path("policy.yaml"): """\
# How your challenger is trained. Change this to match your own model.
name: challenger
recipe:
  learner:
    kind: sklearn-gbm
    params: {{max_iter: 40, learning_rate: 0.12, l2_regularization: 20, max_features: 0.5}}
  calibration: none
  lever: {{kind: parcelling, multiple: 1.3}}
""",
}


def require_room() -> None:
    for path in FILES:
        if path.exists():
            remedy = "Move it, or run the command in another folder."
            raise BadInput(f"{path} exists, and would be overwritten.", field="--starter", remedy=remedy)


def write(name: str, book_id: str) -> None:
    for path, template in FILES.items():
        path.write_text(template.format(name=json.dumps(name), book_id=book_id))
    typer.echo(f"Wrote standard.yaml, a standard named {name!r}, and policy.yaml.", err=True)
