"""Which rows of a book are one borrower's, so that no model is graded on a borrower that it saw."""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from cldd_core.books.book import Book
from cldd_core.stats.arrays import Index

KEY_COLUMNS, MOST_COLUMNS = 6, 40
SPARE_BITS = 8
"""Unrelated rows agree as well as a linked pair does for about one row in 2 ** this."""
_SAMPLE = 5000
_FOUND: WeakKeyDictionary[Book, Index] = WeakKeyDictionary()


def borrowers(book: Book) -> Index:
    """A number from 0 for each row: by the entity column or, without one, by content."""
    if book not in _FOUND:
        _FOUND[book] = (
            book.shared("borrowers", lambda: _from_content(book))
            if book.entities is None
            else _named(book.entities)
        )
    return _FOUND[book]


def repeats_note(book: Book) -> str | None:
    if book.entities is not None or not (repeats := len(book) - int(borrowers(book).max()) - 1):
        return None
    return (
        f"{repeats:,} rows are so like another that they count as the same borrower's. "
        "Name the borrower with --entity if you can."
    )


def _named(entities: pd.Series[str]) -> Index:
    """A row with a blank entity is a borrower of its own."""
    borrower, named = pd.factorize(entities)
    blank = borrower < 0
    return np.where(blank, len(named) + np.cumsum(blank) - 1, borrower)


def _from_content(book: Book) -> Index:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first, second = _linked(book.features)
    if not _default_together(book, first, second):
        return np.arange(len(book))
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(len(book), len(book)))
    return np.asarray(connected_components(links, directed=False)[1], np.intp)


def _linked(features: pd.DataFrame) -> tuple[Index, Index]:
    """Pairs of rows that agree on values too rare for chance (Fellegi and Sunter, 1969)."""
    fineness = features.iloc[:: len(features) // _SAMPLE + 1].nunique()
    names = fineness.sort_values(ascending=False, kind="stable").index[:MOST_COLUMNS]
    codes = [pd.factorize(features[name], use_na_sentinel=False)[0].astype(np.int32) for name in names]
    # How surprising it is that another row has the same value. The pair itself is not counted twice.
    bits = [-np.log2(np.maximum(np.bincount(code) - 1, 1) / len(code)).astype(np.float32) for code in codes]
    needed, links = np.log2(len(features)) + SPARE_BITS, []
    keys = codes[:KEY_COLUMNS]
    # Sorted by some columns, a borrower's rows are neighbours unless those columns changed between loans.
    orders = [keys[place : place + 2] for place in range(len(keys) - 1)] + [codes]
    for columns in orders:
        key = np.zeros(len(features), np.uint64)
        for code in columns:
            key = key * np.uint64(0x9E3779B97F4A7C15) + code.astype(np.uint64)
        order = np.argsort(key, kind="stable")
        same = np.flatnonzero(np.diff(key[order]) == 0)
        first, second = order[same], order[same + 1]
        evidence = np.zeros(len(same), np.float32)
        for code, surprise in zip(codes, bits, strict=True):
            evidence += np.where(code[first] == code[second], surprise[code[first]], 0)
        links.append((first * len(features) + second)[evidence >= needed])
    return np.divmod(np.unique(np.concatenate(links)), len(features))


def _default_together(book: Book, first: Index, second: Index) -> bool:
    """Columns that follow each other also link strangers.

    Their outcomes agree little, and a borrower's do.
    """
    known = book.known[first] & book.known[second]
    outcomes = book.bad[first[known]], book.bad[second[known]]
    if known.sum() < max(20, 0.02 * book.known.sum()) or not all(each.std() for each in outcomes):
        return False
    return bool(np.corrcoef(*outcomes)[0, 1] > 0.2 + 3 / np.sqrt(known.sum()))
