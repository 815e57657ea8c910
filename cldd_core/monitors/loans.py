"""A monitor's applications, row by row, and their stored form."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cldd_core.stats.arrays import Flags, Floats, Index

OPEN, GOOD, BAD, NO_NEWS = 0, 1, 2, -1
NEVER = -(10**6)

Days = NDArray[np.int32]
"""Since 1970."""

_TERMS = ("ids", "decided", "pd", "segments")


@dataclass(eq=False)
class Loans:
    ids: pa.Array
    decided: Days
    pd: Floats
    segments: NDArray[np.int16]
    """A column for each segment."""
    funded: Flags
    swap_in: Flags
    amount: Floats
    state: NDArray[np.int8]
    defaulted: Days
    dated: Flags
    """Whether `defaulted` is known well enough to teach the timing curve."""
    days_past_due: Floats
    listed: Days
    """When a file last showed it as open."""
    repeated: Days
    """When a file last showed it as open with nothing new to say."""
    vanished: Flags

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def new(cls, ids: pa.Array, decided: Days, pd: Floats, segments: NDArray[np.int16]) -> Loans:
        def filled(value: float, kind: type) -> Any:
            return np.full(len(ids), value, kind)

        return cls(
            ids,
            decided,
            pd,
            segments,
            funded=filled(True, bool),
            swap_in=filled(False, bool),
            amount=filled(np.nan, float),
            state=filled(OPEN, np.int8),
            defaulted=filled(NEVER, np.int32),
            dated=filled(False, bool),
            days_past_due=filled(0, float),
            listed=filled(NEVER, np.int32),
            repeated=filled(NEVER, np.int32),
            vanished=filled(False, bool),
        )

    @classmethod
    def joined(cls, parts: Sequence[Loans]) -> Loans:
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls)[1:])
        return cls(pa.concat_arrays([part.ids for part in parts]), *map(np.concatenate, columns))

    def take(self, rows: Index) -> Loans:
        return Loans(self.ids.take(rows), *(getattr(self, field.name)[rows] for field in fields(self)[1:]))

    def terms(self) -> bytes:
        """Stored apart from the standing, since they seldom change."""
        segments = {f"segment {place}": codes for place, codes in enumerate(self.segments.T)}
        return _packed({"ids": self.ids, "decided": self.decided, "pd": self.pd, **segments})

    def standing(self) -> bytes:
        return _packed({f.name: getattr(self, f.name) for f in fields(self) if f.name not in _TERMS})

    @classmethod
    def from_bytes(cls, terms: bytes, standing: bytes) -> Loans:
        fixed, moving = (pa.ipc.open_stream(content).read_next_batch() for content in (terms, standing))
        ids, decided, pd, *segments = fixed.columns
        return cls(
            ids,
            np.asarray(decided),
            np.asarray(pd),
            np.array([np.asarray(codes) for codes in segments], np.int16).reshape(-1, len(ids)).T,
            **{name: np.asarray(moving[name]) for name in moving.schema.names},
        )


def _packed(columns: dict[str, Any]) -> bytes:
    batch, sink = pa.record_batch(columns), pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
        writer.write_batch(batch)
    return bytes(sink.getvalue())
