"""Whether a frame is new to a team's books, and to earlier frames. Nothing here depends on its labels."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from cldd_core.books.alignment import shared_columns
from cldd_core.books.book import Book
from cldd_core.books.matching import pairs_resemble, share_rows
from cldd_core.books.shared_keys import Keys, share_keys
from cldd_core.frames.frame import Frame
from cldd_core.frames.manifest import Manifest
from cldd_core.stats.arrays import Flags


@dataclass(frozen=True)
class KeyedRows:
    """What a team can know of a table's rows."""

    features: pd.DataFrame
    ids: Keys | None
    entities: Keys | None = None

    @classmethod
    def of(cls, table: Book | Frame, own_ids: bool = True) -> KeyedRows:
        """`own_ids` is false for a frame whose rows the service numbered."""
        ids, entities = table.ids if own_ids else None, table.entities
        return cls(
            table.features,
            None if ids is None else Keys(ids, of_rows=True),
            None if entities is None else Keys(entities, of_rows=ids is not None and entities.equals(ids)),
        )

    @classmethod
    def of_frame(cls, frame: Frame, manifest: Manifest) -> KeyedRows:
        return cls.of(frame, own_ids=manifest.columns.id is not None)


def training_faults(frame: Frame, manifest: Manifest, book_id: str, book: Book) -> list[str]:
    """Why the training book cannot be shown to be apart from the frame, shared rows aside."""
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


def overlap(frame: KeyedRows, book_id: str, book: Book) -> str | None:
    found = in_common(frame, KeyedRows.of(book))
    return found and f"The frame shares {found} with the team's book {book_id}."


def reused(frame: Frame, manifest: Manifest, earlier: Frame, earlier_manifest: Manifest) -> str | None:
    """What a frame shares with an earlier one. Borrowers may return, with new loans."""
    ours, theirs = KeyedRows.of_frame(frame, manifest), KeyedRows.of_frame(earlier, earlier_manifest)
    features, returning = [ours.features, theirs.features], None
    if frame.decided_at is not None and earlier.decided_at is not None:
        dated = zip(features, (frame.decided_at, earlier.decided_at), strict=True)
        features = [rows.assign(**{"(decided at)": days.astype(float)}) for rows, days in dated]
        if ours.entities and theirs.entities:
            known = np.asarray(pc.is_in(ours.entities.plain, theirs.entities.plain))
            returning = known & (frame.decided_at > earlier.decided_at.max())
    return in_common(KeyedRows(features[0], ours.ids), KeyedRows(features[1], theirs.ids), returning)


def in_common(first: KeyedRows, second: KeyedRows, excused: Flags | None = None) -> str | None:
    """What two tables share, in words. The `excused` rows of the first may look like the second's."""
    columns = cache(lambda: shared_columns(first.features, second.features))
    # With one side ungrouped, any key in common may be the same borrower or the same loan.
    keys = list(product((first.ids, first.entities), (second.ids, second.entities)))
    if first.entities and second.entities:
        # The loans' own IDs too, since one side may have pseudonyms or another key for its borrowers.
        keys = [(first.entities, second.entities), (first.ids, second.ids)]
    if any(a and b and share_keys(a, b, lambda *pairs: pairs_resemble(columns(), *pairs)) for a, b in keys):
        return "an entity or a loan ID" if first.entities or second.entities else "a loan ID"
    if excused is None or not excused.any():
        alike = share_rows(columns())
    else:
        alike = not excused.all() and share_rows(shared_columns(first.features[~excused], second.features))
    return "loans (more rows match in their features than chance would give)" if alike else None
