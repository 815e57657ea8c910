"""A fitted estimator as a checkpoint."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from cldd_core.client.tables import TableSource
from cldd_core.errors import BadInput

if TYPE_CHECKING:
    import pandas as pd

    from cldd_core.books.spec import StoredBook


def file_order(book: StoredBook) -> list[str] | None:
    """The features as the file had them, unless a column that the team may have counted was set aside."""
    return None if any(column.set_aside for column in book.columns) else book.features


def inputs_of(estimator: Any, book: StoredBook) -> list[str] | None:
    from cldd_core.learners.estimator.reading_off import names_of

    return names_of(estimator) or file_order(book)


def bad_class_of(estimator: Any, book: StoredBook) -> object:
    """The estimator's label for the book's bad loans, or None where 1 is, or where the user must say."""
    from cldd_core.books.labels import label_key
    from cldd_core.learners.estimator.reading_off import classes_of

    bad = {label_key(value) for value in book.outcome_values.bad} if book.outcome_values else set()
    classes = classes_of(estimator)
    if classes == [0, 1] and "0" in bad:
        detail = "The book's bad loans are 0, and the estimator's may be 0 or 1."
        raise BadInput(detail, field="bad_class", remedy="Say which, with `bad_class`.")
    matching = [each for each in classes if label_key(str(each)) in bad]
    return matching[0] if len(matching) == 1 and classes != [0, 1] else None


def checkpoint_of(
    estimator: Any,
    inputs: Sequence[str] | None,
    bad_class: object,
    sample: pd.DataFrame | None,
    upload: Callable[[TableSource], str],
) -> dict[str, Any]:
    from cldd_core.learners.estimator.reading_off import classes_of, labels_of, libraries_in, width_of
    from cldd_core.policies import estimator_file

    if not classes_of(estimator):
        raise BadInput(
            "The estimator is not a fitted classifier.", field="checkpoint", remedy="Fit it first."
        )
    if not inputs or width_of(estimator) not in (None, len(inputs)):
        detail = "The estimator does not know the names of the columns that it was fitted on."
        raise BadInput(detail, field="columns", remedy="List them all, in order, as `columns`.")
    bad_label = labels_of(estimator, bad_class)[1]
    try:
        content = estimator_file.save(estimator)
    except Exception as error:  # skops lets each object's own error through
        detail = f"The estimator cannot be saved without code ({type(error).__name__}: {error})."
        raise BadInput(detail, field="checkpoint", remedy="Use a `scores` checkpoint.") from error
    with TemporaryDirectory(prefix="cldd-") as folder:
        (file := Path(folder, "model.skops")).write_bytes(content)
        checkpoint = {"kind": "estimator", "digest": upload(file), "inputs": list(inputs)}
    if sample is not None:
        rows = sample[list(inputs)].head(10_000)
        scores = estimator.predict_proba(rows)[:, classes_of(estimator).index(bad_label)]
        checkpoint["sample_digest"] = upload(rows.assign(pd=scores.astype(float)))
    libraries = libraries_in(f"{type(part).__module__}." for part in estimator_file.reachable(estimator))
    return checkpoint | {"bad_class": str(bad_label), "written_with": libraries}
