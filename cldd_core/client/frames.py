"""Freezing, labelling and retiring frames. Only `frame`, `frames` and the downloads are open to teams."""

from __future__ import annotations

from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from cldd_core.client.calls import Calls, Ref, as_json, in_path
from cldd_core.client.tables import TableSource, from_csv

if TYPE_CHECKING:
    import pandas as pd

    from cldd_core.frames.spec import FrameMaturity, FramePreview, StoredFrame
    from cldd_core.records.ledger import LedgerPage

_FRAME = "frames.spec:StoredFrame"


class FrameCalls(Calls):
    def add_frame(self, table: TableSource, **manifest: Any) -> StoredFrame:
        """Freeze a holdout as the newest of its series.

        table: Its loans, or its applicants.
        manifest: The manifest's keys.
        """
        return self._read(_FRAME, self._upload("/v1/frames", table, {"manifest": as_json(manifest)}))

    def preview_frame(self, table: TableSource, **manifest: Any) -> FramePreview:
        """How the loans would count and why, and what `add_frame` would refuse. Nothing is stored.

        table, manifest: As for `add_frame`.
        """
        sent = self._upload("/v1/frame-previews", table, {"manifest": as_json(manifest)})
        return self._read("frames.spec:FramePreview", sent)

    def amend_frame(self, frame: Ref, table: TableSource | None = None, **changes: Any) -> StoredFrame:
        """Correct a frame that nobody has looked at, or confirm something about a blind one.

        frame: The frame.
        table: Rows to freeze in its place, under a new ID.
        changes: Keys of the manifest, each replaced whole.
        """
        return self._read(
            _FRAME, self._upload(_at(frame, "/amendments"), table, {"changes": as_json(changes)})
        )

    def frame(self, frame: Ref) -> StoredFrame:
        """frame: The frame whose status, maturity and looks to read."""
        return self._get(_FRAME, _at(frame))

    def frames(self) -> list[StoredFrame]:
        return self._get(_FRAME, "/v1/frames")

    def frame_features(self, frame: Ref) -> pd.DataFrame:
        """The features with no labels, indexed by the rows' IDs. The ledger records the download.

        frame: The frame to score.
        """
        return from_csv(self.frame_features_csv(frame), ids_first=True)

    def frame_features_csv(self, frame: Ref) -> bytes:
        """frame: As for `frame_features`."""
        return self.connection.get(_at(frame, "/features.csv")).content

    def add_labels(
        self, frame: Ref, table: TableSource | None = None, as_of: date | str | None = None, **flags: bool
    ) -> StoredFrame:
        """Add late or corrected outcomes.

        frame: The frame.
        table: IDs, outcomes and any label dates. Other rows keep theirs.
        as_of: The day up to which the outcomes are known.
        flags: `outcomes_final=True` attests that an undated frame is complete.
        """
        day = as_of.date() if isinstance(as_of, datetime) else as_of
        form = {name: str(value) for name, value in {"as_of": day, **flags}.items() if value}
        return self._read(_FRAME, self._upload(_at(frame, "/labels"), table, form))

    def frame_maturity(self, frame: Ref, as_of: date | str | None = None) -> FrameMaturity:
        """The outcomes as they were known on a day.

        frame: The frame.
        as_of: The day. By default the latest.
        """
        return self._get("frames.spec:FrameMaturity", _at(frame, "/maturity"), as_of=as_of)

    def frame_ledger(self, frame: Ref, after: int = 0) -> LedgerPage:
        """Who has seen how much of a frame.

        frame: The frame.
        after: The number of the entry to start after.
        """
        return self._get("records.ledger:LedgerPage", _at(frame, "/ledger"), after=after)

    def expose_frame(self, frame: Ref, **spec: Any) -> StoredFrame:
        """Record disclosures that happened elsewhere.

        frame: The frame, which is never blind again.
        spec: `exposures`, a list of when, to whom and what.
        """
        return self._read(_FRAME, self._post(_at(frame, "/exposures"), spec))

    def retire_frame(self, frame: Ref, reason: str) -> StoredFrame:
        """Keep a frame for diagnosis only.

        frame: The frame, which is never blind again.
        reason: For the ledger.
        """
        return self._read(_FRAME, self._post(_at(frame, "/retire"), {"reason": reason}))


def _at(frame: Ref, part: str = "") -> str:
    return f"/v1/frames/{in_path(frame)}{part}"
