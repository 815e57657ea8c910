"""Row IDs and text on their way out to a team, and back."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cldd_core.books.cells import Table
from cldd_core.books.labels import identifiers
from cldd_core.stats.arrays import Index
from cldd_core.tidy import FORMULA


def positions(table: Table, name: str, ids: pd.Series[str]) -> Index:
    """Where each of a table's IDs is among `ids`, or -1. They may be spelled as the download has them."""
    given, plain = pa.array(identifiers(table, name, unique=True)), pa.array(ids)
    found = np.asarray(pc.index_in(given, plain).fill_null(-1), np.intp)
    if (found < 0).any():
        escaped = np.asarray(pc.index_in(given, inert(plain)).fill_null(-1), np.intp)
        return escaped if (escaped >= 0).sum() > (found >= 0).sum() else found
    return found


def inert(texts: pa.Array) -> pa.Array:
    """Text that a spreadsheet will not run. Quotes already in front gain one, so two IDs never merge."""
    return pc.replace_substring_regex(texts, f"^{FORMULA}", r"'\1", max_replacements=1)
