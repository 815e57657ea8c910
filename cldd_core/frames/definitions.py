"""Whether a training book and a frame mean the same by a default."""

from cldd_core.books.labels import label_key
from cldd_core.books.spec import BookSummary
from cldd_core.books.spelling import listed, name_key, quoted
from cldd_core.frames.manifest import Manifest


def difference(book: BookSummary, manifest: Manifest) -> str | None:
    """Both definitions, if they differ. A bad value that never occurs in the book is no difference."""
    column = next((each.name for each in book.columns if each.role == "outcome"), None)
    values, frames_bad = book.outcome_values, {label_key(value) for value in manifest.bad}
    same = column is not None and name_key(column) == name_key(manifest.columns.outcome)
    if values:
        same &= all(label_key(value) in frames_bad for value in values.bad)
        same &= not any(label_key(value) in frames_bad for value in values.not_bad)
    if same:
        return None
    in_book = f"a default is in {quoted(column)}" if column else "there are no outcomes"
    if values:
        in_book += (
            f", as {listed(values.bad) or 'no value'} and not as {listed(values.not_bad) or 'any other'}"
        )
    window = f", within {manifest.outcome_window_days} days" if manifest.outcome_window_days else ""
    return (
        f"In the book {in_book}. "
        f"In the frame it is in {quoted(manifest.columns.outcome)}, as {listed(manifest.bad)}{window}."
    )
