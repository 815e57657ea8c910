"""Adding and listing books and policies."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cldd_core.client.calls import Calls, Ref, id_of, in_path
from cldd_core.client.estimators import as_recipe, is_estimator
from cldd_core.client.fitted import bad_class_of, checkpoint_of, inputs_of
from cldd_core.client.mlflow_models import loaded
from cldd_core.client.tables import TableSource
from cldd_core.errors import BadInput

if TYPE_CHECKING:
    import pandas as pd

    from cldd_core.books.spec import StoredBook
    from cldd_core.policies.spec import StoredPolicy
    from cldd_core.records.sharing import Sharing

_BOOK, _POLICY = "books.spec:StoredBook", "policies.spec:StoredPolicy"


class BookCalls(Calls):
    def add_book(self, table: TableSource, **options: Any) -> StoredBook:
        """Store a table of applicants, and say what was understood from it.

        table: One row for each applicant.
        options: Those of `cldd book add`, such as `outcome="status", bad=["Charged Off"]`.
        """
        form = {name: _form_values(value) for name, value in options.items() if value is not None}
        return self._read(_BOOK, self._upload("/v1/books", table, form))

    def share_book(self, book: Ref, teams: Sequence[str] = (), everyone: bool = False) -> Sharing:
        """Set which other teams may qualify under a standard that names a book.

        book: Its ID.
        teams, everyone: Those teams, or all. With neither, it is shared with none.
        """
        body = {"teams": teams, "everyone": everyone}
        return self._read("records.sharing:Sharing", self._post(f"/v1/books/{in_path(book)}/sharing", body))

    def books(self) -> list[StoredBook]:
        return self._get(_BOOK, "/v1/books")

    def example(self, folder: str | PathLike[str]) -> list[Path]:
        """Write a made-up lender's files, to try the service on.

        folder: Where to put them. It is made if need be, and no file with other content is overwritten.
        """
        files = {
            Path(folder, Path(name).name): text
            for name, text in self.connection.get("/v1/example").json().items()
        }
        for path, text in files.items():
            if path.exists() and path.read_bytes() != text.encode():
                raise BadInput(
                    f"{path} exists, and would be overwritten.", field="DIR", remedy="Name another folder."
                )
        Path(folder).mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            path.write_bytes(text.encode())
        return list(files)

    def add_policy(
        self,
        name: str,
        recipe: Any = None,
        *,
        trained_on: Ref | None = None,
        columns: Sequence[str] | None = None,
        bad_class: object = None,
        sample: pd.DataFrame | None = None,
        **spec: Any,
    ) -> StoredPolicy:
        """Freeze a policy.

        name: What people call it. It plays no part in any verdict.
        recipe: How it is trained: a mapping, a `Recipe`, an estimator or the address of one in MLflow.
        trained_on: The book on which that estimator was fitted. With it, it is also the checkpoint.
        columns: The estimator's columns in order, if it was not fitted on a DataFrame.
        bad_class: Its label for a bad loan, if that is neither 1 nor the book's.
        sample: Some of its inputs, on which the service must reproduce its scores.
        spec: `decision`, and a `checkpoint` that is not the recipe: a mapping, or a fitted estimator.
        """
        recipe, checkpoint = loaded(recipe), loaded(spec.pop("checkpoint", None))
        if checkpoint is None and is_estimator(recipe) and (trained_on or spec.get("decision")):
            checkpoint = recipe
        if not is_estimator(checkpoint):
            recipe = as_recipe(recipe, columns=columns, bad_class=bad_class)
            if trained_on:
                checkpoint = {**dict(checkpoint or {}), "trained_on": id_of(trained_on)}
        elif trained_on is None:
            detail = "A fitted estimator needs the book that it was trained on."
            raise BadInput(detail, field="trained_on", remedy="Pass `trained_on=book`.")
        else:
            book = self._get(_BOOK, f"/v1/books/{in_path(trained_on)}")
            columns = inputs_of(checkpoint, book) if columns is None else columns
            bad_class = bad_class_of(checkpoint, book) if bad_class is None else bad_class
            recipe = as_recipe(recipe, columns=columns, bad_class=bad_class if recipe is checkpoint else None)
            described = checkpoint_of(checkpoint, columns, bad_class, sample, self.add_artifact)
            checkpoint = described | {"trained_on": book.id}
        body = {"name": name, "recipe": recipe, "checkpoint": checkpoint, **spec}
        return self._read(_POLICY, self._post("/v1/policies", body))

    def policy(self, policy: Ref) -> StoredPolicy:
        """policy: A stored policy's ID."""
        return self._get(_POLICY, f"/v1/policies/{in_path(policy)}")

    def policies(self) -> list[StoredPolicy]:
        return self._get(_POLICY, "/v1/policies")

    def add_artifact(self, content: TableSource) -> str:
        """Store a file, and return the digest by which a policy or a request names it.

        content: An ONNX or skops model, its sample or a table of scores.
        """
        return str(self._upload("/v1/artifacts", content, {}).json()["digest"])


def _form_values(value: Any) -> list[str]:
    """Let `bad=1` stand for `bad=["1"]`."""
    several = hasattr(value, "__iter__") and not isinstance(value, str)
    return [str(each) for each in (value if several else [value])]
