"""Whether IDs that two tables share are the same loans or borrowers, or row numbers that merely collide."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Index = NDArray[np.intp]
Resemble = Callable[[Index, Index], bool | None]
"""Whether paired rows of the two tables are alike in content, or None if that is unclear."""

_SAMPLE = 1000


@dataclass(frozen=True)
class Keys:
    """A column of IDs."""

    written: pd.Series[str]
    of_rows: bool
    """Whether they identify the rows, and not borrowers who may have several."""

    @cached_property
    def plain(self) -> pa.Array:
        """A spreadsheet that dropped leading zeros, or a change of case, must not hide a shared borrower."""
        return pc.utf8_ltrim(pc.utf8_lower(pa.array(self.written)), "0")

    @cached_property
    def affixes(self) -> tuple[str, str]:
        """The text that the keys start with and end with, their own digits aside."""
        some = self.plain.take(np.linspace(0, len(self.plain) - 1, _SAMPLE).astype(np.intp)).to_pylist()
        before = _common_start(some)
        return before, _common_start([key[len(before) :][::-1] for key in some])[::-1]

    @cached_property
    def bare(self) -> pa.Array:
        before, after = self.affixes
        return pc.utf8_ltrim(pc.utf8_slice_codeunits(self.plain, len(before), -len(after) or None), "0")

    @property
    def numbers(self) -> NDArray[np.int64] | None:
        """None unless they could number the rows. A borrower's key does so only as a bare count."""
        counts = self.of_rows or (self.affixes in (("", ""), ("row-", "")) and self.written.is_unique)
        if not (counts and pc.all(pc.match_substring_regex(self.bare, r"^\d{0,18}$")).as_py()):
            return None
        return np.asarray(pc.utf8_lpad(self.bare, 1, "0").cast(pa.int64()))

    def extends(self, other: Keys) -> bool:
        """Whether these could be the others with something added to each, such as `v2/`."""
        (before, after), (others_before, others_after) = self.affixes, other.affixes
        return (
            self.affixes != other.affixes
            and before.endswith(others_before)
            and after.startswith(others_after)
        )


def share_keys(first: Keys, second: Keys, resemble: Resemble) -> bool:
    rows, partners = _pairs(first.plain, second.plain)
    if len(rows):
        return not _collide_by_chance(first, second, len(rows)) or resemble(rows, partners) is not False
    if first.extends(second) or second.extends(first):
        rows, partners = _pairs(first.bare, second.bare)
    return bool(len(rows) and resemble(rows, partners))


def _pairs(first: pa.Array, second: pa.Array) -> tuple[Index, Index]:
    """The rows of each side that share a key, in the order of the keys' numbers."""
    found = np.asarray(pc.index_in(first, second).fill_null(-1), np.intp)
    rows = np.flatnonzero(found >= 0)
    shared = first.take(rows)
    by = pa.table({"length": pc.utf8_length(shared), "key": shared})
    rows = rows[np.asarray(pc.sort_indices(by, [("length", "ascending"), ("key", "ascending")]), np.intp)]
    return rows, found[rows]


def _collide_by_chance(first: Keys, second: Keys, shared: int) -> bool:
    """Whether both are numbers that fill their range, and share about as many as unrelated ones would."""
    if (ours := first.numbers) is None or (theirs := second.numbers) is None:
        return False
    low, high = max(ours.min(), theirs.min()), min(ours.max(), theirs.max())
    inside = [int(((numbers >= low) & (numbers <= high)).sum()) for numbers in (ours, theirs)]
    expected = inside[0] * inside[1] / max(1, float(high - low + 1))
    return bool(expected / 2 <= shared <= 2 * expected)


def _common_start(texts: list[str]) -> str:
    alike = takewhile(lambda pair: pair[0] == pair[1], zip(min(texts), max(texts), strict=False))
    return "".join(letter for letter, _ in alike).rstrip("0123456789")
