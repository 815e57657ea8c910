"""Reading a stored frame's rows and labels. Loads pandas."""

from cldd_core.frames.frame import Frame
from cldd_core.frames.labels import Events
from cldd_core.registry.frames.frame_records import Record
from cldd_core.registry.inputs import StoredInputs
from cldd_core.store.database import Database


def load(db: Database, record: Record) -> tuple[Frame, list[Events]]:
    inputs = StoredInputs(db)
    return rows_of(db, record), [Events.from_bytes(inputs.blob(blob)) for blob in record.labels.blobs]


def rows_of(db: Database, record: Record) -> Frame:
    return Frame.from_bytes(StoredInputs(db).blob(record.rows_blob))
