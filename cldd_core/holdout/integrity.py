"""Whether a frame is new to a team's books, and to its own series. Nothing here depends on its labels."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cldd_core.books.book import Book
from cldd_core.holdout.frame import Frame
from cldd_core.specs.manifest import Manifest


def training_faults(frame: Frame, manifest: Manifest, book_id: str, book: Book) -> list[str]:
    """Why the training book cannot be shown to be apart from the frame, shared entities aside."""
    faults = []
    if frame.entities is not None:
        if book.entities is None:
            faults.append(f"The training book {book_id} has no entity keys. Add it with --entity.")
    elif manifest.columns.id is None:
        faults.append("The frame has no entity or ID column, so it cannot be told apart from any book.")
    elif book.ids is None and book.entities is None:
        faults.append(f"The training book {book_id} has no keys. Add it with --id or --entity.")
    elif book.ids is not None and book.entities is not None and not book.ids.equals(book.entities):
        faults.append(f"The training book {book_id} groups loans by entity, and the frame names no entity.")
    if frame.decided_at is not None and book.decided_at is not None:
        last = book.decided_at.max().astype("datetime64[D]")
        if last >= frame.decided_at.min():
            faults.append(f"The training book {book_id} runs to {last}, which is not before the frame.")
    return faults


def overlap(frame: Frame, book_id: str, book: Book) -> str | None:
    return (
        f"The frame shares an entity or a loan ID with the team's book {book_id}."
        if share_entities(frame, book)
        else None
    )


def share_entities(first: Frame | Book, second: Book) -> bool:
    if first.entities is not None and second.entities is not None:
        # The loans' own IDs too, since one side may have pseudonyms or another key for its borrowers.
        return _any_shared(first.entities, second.entities) or _any_shared(first.ids, second.ids)
    # With one side ungrouped, any key in common may be the same borrower or the same loan.
    return any(_any_shared(a, b) for a in (first.ids, first.entities) for b in (second.ids, second.entities))


def reuses_rows(frame: Frame, earlier: Frame, keyed: bool) -> bool:
    """By ID where both frames have their own, and otherwise by their features' values."""
    if keyed:
        return _any_shared(frame.ids, earlier.ids)
    common = [name for name in frame.features.columns if name in earlier.features]
    if not common:
        return False
    ours, theirs = (pd.util.hash_pandas_object(f.features[common], index=False) for f in (frame, earlier))
    # Different applicants can look alike. Twins within the frame show how often that happens by chance.
    by_chance = ours.duplicated(keep=False).mean() * max(1, len(earlier) / len(frame))
    return bool(np.isin(ours, theirs).mean() > 3 * by_chance + 0.01)


def _any_shared(ours: "pd.Series[str] | None", theirs: "pd.Series[str] | None") -> bool:
    if ours is None or theirs is None:
        return False
    return bool(pc.any(pc.is_in(_key(ours), _key(theirs))).as_py())


def _key(ids: "pd.Series[str]") -> pa.Array:
    """A spreadsheet that dropped leading zeros, or a change of case, must not hide a shared borrower."""
    return pc.utf8_ltrim(pc.utf8_lower(pa.array(ids)), "0")
