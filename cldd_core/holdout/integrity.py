"""Whether a frame is new to a team's books, and to earlier frames. Nothing here depends on its labels."""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cldd_core.books.alignment import SharedColumn, shared_columns
from cldd_core.books.book import Book
from cldd_core.books.matching import pairs_resemble, share_rows
from cldd_core.holdout.frame import Frame
from cldd_core.specs.manifest import Manifest
from cldd_core.stats.arrays import Index


@dataclass(frozen=True)
class Rows:
    """What a team can know of a table's rows."""

    features: pd.DataFrame
    ids: "pd.Series[str] | None"
    entities: "pd.Series[str] | None" = None

    @classmethod
    def of_book(cls, book: Book) -> "Rows":
        return cls(book.features, book.ids, book.entities)

    @classmethod
    def of_frame(cls, frame: Frame, manifest: Manifest) -> "Rows":
        return cls(frame.features, frame.ids if manifest.columns.id else None, frame.entities)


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


def overlap(frame: Frame, manifest: Manifest, book_id: str, book: Book) -> str | None:
    found = in_common(Rows.of_frame(frame, manifest), Rows.of_book(book))
    return found and f"The frame shares {found} with the team's book {book_id}."


def reused(frame: Frame, manifest: Manifest, earlier: Frame, earlier_manifest: Manifest) -> str | None:
    """What a frame shares with an earlier one. Borrowers may return, with new loans."""
    ours, theirs = Rows.of_frame(frame, manifest), Rows.of_frame(earlier, earlier_manifest)
    features = [ours.features, theirs.features]
    new = np.ones(len(frame), bool)
    if frame.decided_at is not None and earlier.decided_at is not None:
        features = [
            rows.assign(**{"(decided at)": days.astype(float)})
            for rows, days in zip(features, (frame.decided_at, earlier.decided_at), strict=True)
        ]
        if frame.entities is not None and earlier.entities is not None:
            returning = np.asarray(pc.is_in(_key(frame.entities), _key(earlier.entities)))
            new = ~(returning & (frame.decided_at > earlier.decided_at.max()))
    comparison = _Comparison(Rows(features[0], ours.ids), Rows(features[1], theirs.ids))
    if comparison.same_keys(ours.ids, theirs.ids):
        return "loan IDs"
    columns = (
        comparison.columns
        if new.all()
        else shared_columns(features[0][new], features[1])
        if new.any()
        else []
    )
    return _SAME_CONTENT if share_rows(columns) else None


_SAME_CONTENT = "loans (under other IDs, more rows match in their features than chance would give)"


def in_common(first: Rows, second: Rows) -> str | None:
    """What two tables share, in words."""
    comparison = _Comparison(first, second)
    if first.entities is not None and second.entities is not None:
        # The loans' own IDs too, since one side may have pseudonyms or another key for its borrowers.
        keys = [(first.entities, second.entities), (first.ids, second.ids)]
    else:
        # With one side ungrouped, any key in common may be the same borrower or the same loan.
        keys = [(a, b) for a in (first.ids, first.entities) for b in (second.ids, second.entities)]
    if any(comparison.same_keys(ours, theirs) for ours, theirs in keys):
        return "an entity or a loan ID"
    return _SAME_CONTENT if share_rows(comparison.columns) else None


@dataclass(frozen=True)
class _Comparison:
    first: Rows
    second: Rows

    @cached_property
    def columns(self) -> list[SharedColumn]:
        return shared_columns(self.first.features, self.second.features)

    def same_keys(self, ours: "pd.Series[str] | None", theirs: "pd.Series[str] | None") -> bool:
        if ours is None or theirs is None:
            return False
        keys = _key(ours), _key(theirs)
        if len((pairs := _pairs(*keys))[0]):
            numbered = _may_number_rows(ours, self.first) and _may_number_rows(theirs, self.second)
            if not (numbered and _collide_by_chance(*keys, len(pairs[0]))):
                return True
            return pairs_resemble(self.columns, *pairs) is not False
        # The same IDs with something added to each, such as `v2/`.
        (before, bare, after), (other_before, other_bare, other_after) = map(_without_affixes, keys)
        extended = any(
            a.endswith(b) and c.startswith(d) and (a, c) != (b, d)
            for a, b, c, d in (
                (before, other_before, after, other_after),
                (other_before, before, other_after, after),
            )
        )
        return (
            extended
            and len((pairs := _pairs(bare, other_bare))[0]) > 0
            and bool(pairs_resemble(self.columns, *pairs))
        )


def _key(ids: "pd.Series[str]") -> pa.Array:
    """A spreadsheet that dropped leading zeros, or a change of case, must not hide a shared borrower."""
    return pc.utf8_ltrim(pc.utf8_lower(pa.array(ids)), "0")


def _pairs(ours: pa.Array, theirs: pa.Array) -> tuple[Index, Index]:
    """The rows of each side that share a key, in the order of the keys' numbers."""
    found = np.asarray(pc.index_in(ours, theirs).fill_null(-1), np.intp)
    rows = np.flatnonzero(found >= 0)
    shared = ours.take(rows)
    by = pa.table({"length": pc.utf8_length(shared), "key": shared})
    rows = rows[np.asarray(pc.sort_indices(by, [("length", "ascending"), ("key", "ascending")]), np.intp)]
    return rows, found[rows]


def _without_affixes(keys: pa.Array) -> tuple[str, pa.Array, str]:
    """The text that all the keys start with, what is left of each, and the text that they all end with."""

    def common_start(texts: pa.Array) -> str:
        ends = pc.min_max(texts).as_py()
        return "".join(
            a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(*ends.values(), strict=False))
        )

    before = common_start(keys).rstrip("0123456789")
    rest = pc.utf8_slice_codeunits(keys, len(before))
    after = common_start(pc.utf8_reverse(rest)).rstrip("0123456789")[::-1]
    return before, pc.utf8_ltrim(pc.utf8_slice_codeunits(rest, 0, -len(after)) if after else rest, "0"), after


def _may_number_rows(keys: "pd.Series[str]", rows: Rows) -> bool:
    """A borrower's key is taken at its word, unless it is the loan's ID or a bare count of the rows."""
    if rows.ids is not None and keys.equals(rows.ids):
        return True
    return bool(keys.is_unique and keys.str.fullmatch(r"(row-)?\d+").all())


def _collide_by_chance(ours: pa.Array, theirs: pa.Array, shared: int) -> bool:
    """Whether both are numbers that fill their range, and share about as many as unrelated ones would."""
    bare = [_without_affixes(keys)[1] for keys in (ours, theirs)]
    if not all(pc.all(pc.match_substring_regex(keys, r"^\d{0,18}$")).as_py() for keys in bare):
        return False
    numbers = [np.asarray(pc.utf8_lpad(keys, 1, "0").cast(pa.int64())) for keys in bare]
    low, high = max(each.min() for each in numbers), min(each.max() for each in numbers)
    first, second = (int(((each >= low) & (each <= high)).sum()) for each in numbers)
    expected = first * second / (high - low + 1)
    return bool(expected / 2 <= shared <= 2 * expected)
