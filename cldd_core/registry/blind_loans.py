"""Keeping a blind frame's loans out of what a model team can read. Loads pandas."""

from collections.abc import Collection, Iterator

from cldd_core.books.book import Book
from cldd_core.frames.frame import Frame
from cldd_core.frames.integrity import KeyedRows, overlap
from cldd_core.frames.manifest import Manifest
from cldd_core.registry.frames import frame_records
from cldd_core.registry.frames.rows import rows_of
from cldd_core.store.database import Database


def _blind(db: Database) -> Iterator[tuple[Frame, Manifest]]:
    with db.read() as tx:
        records = [frame_records.find(tx, frame_id) for frame_id in frame_records.every_id(tx)]
    return ((rows_of(db, each), each.frozen.manifest) for each in records if not each.unblinded)


def in_book(db: Database, book_id: str, book: Book) -> bool:
    return any(overlap(KeyedRows.of_frame(frame, manifest), book_id, book) for frame, manifest in _blind(db))


def among(db: Database, ids: Collection[str]) -> set[str]:
    shared = (frame.ids[frame.ids.isin(ids)] for frame, manifest in _blind(db) if manifest.columns.id)
    return {each for found in shared for each in found}
