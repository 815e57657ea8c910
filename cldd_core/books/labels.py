"""Read the columns that say who a row is, whether it was funded and how the loan ended."""

import difflib
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cldd_core.books.cells import PLACEHOLDERS, Table, as_text
from cldd_core.books.spec import OutcomeValues
from cldd_core.books.spelling import fold, listed, quoted, tidy
from cldd_core.errors import BadInput

YES = ("1", "yes", "y", "t", "funded", "approved", "approve", "accepted", "accept", "booked")
NO = ("0", "no", "n", "f", "unfunded", "notfunded", "declined", "decline", "rejected", "reject", "denied")
# What an outcome's value reads like, in the form of `label_key`.
READS_BAD = re.compile(
    r"chargedoff|chargeoff|chgoff|(in)?default(ed)?|writtenoff|writeoff|bad|loss|bankrupt(cy)?|npl|stage3"
    r"|nonperforming|nonaccrual|(in)?collections?|repossess(ed|ion)|foreclos(ed|ure)|(dpd)?(90|120|180)(\+|dpd).*"
)
READS_GOOD = re.compile(r"(fully)?(re)?paid(off|infull)?|pif|good|current|performing")
READS_OPEN = re.compile(
    r"current|open|active|pending|unknown|unresolved|ongoing|running|issued|ingraceperiod|late.*"
)
READS_UNFUNDED = re.compile(r"declined|rejected|denied|nottakenup|ntu|withdrawn|notfunded")
_MAX_LABELS = 1_000

Mask = NDArray[np.bool_]


def label_key(value: str) -> str:
    """`Charged Off` is `charged_off`, and `1` is `1.0` and `TRUE`."""
    key = re.sub(r"[ _]|(?<=[a-z])[-.]", "", fold(value))
    key = re.sub(r"^\+?(-?)0*(\d+)(?:[.,]0*)?(?:e\+?0+)?$", r"\1\2", key)
    return {"true": "1", "false": "0"}.get(key, key)


class Labels:
    """A column of a few repeated values, seen on some of its rows."""

    def __init__(self, table: Table, name: str, rows: Mask | None = None, declared: Sequence[str] = ()):
        distinct, self._codes = table.distinct(name)
        if len(distinct) > _MAX_LABELS:
            detail = (
                f"Column {quoted(name)} has over {_MAX_LABELS:,} different values, so they are not labels."
            )
            raise BadInput(detail, field=name, remedy="Name a column with a few repeated values.")
        blanks = table.blanks(PLACEHOLDERS) - {fold(value) for value in declared}
        texts = distinct.to_pylist()
        self._keys = ["" if fold(text) in blanks else label_key(text) for text in texts]
        counts = np.bincount(self._codes if rows is None else self._codes[rows], minlength=len(texts))
        self.seen: dict[str, str] = {}
        """The commonest spelling under each key, blanks aside, commonest first."""
        for index in np.argsort(-counts, kind="stable"):
            if counts[index] and self._keys[index]:
                self.seen.setdefault(self._keys[index], tidy(texts[index]))

    def among(self, keys: Sequence[str]) -> Mask:
        return np.isin(self._keys, keys)[self._codes]

    def spelled(self, keys: Sequence[str] | None = None) -> str:
        return listed([text for key, text in self.seen.items() if keys is None or key in keys], 20) or "none"


def flags(table: Table, name: str, yes: Sequence[str] = (), option: str = "funded_values") -> Mask:
    """A yes-or-no column with no blanks. `yes` lists the values for yes, if they are not the usual."""
    labels = Labels(table, name, declared=yes)
    table.refuse(name, labels.among([""]), "where a decision is needed", "Fill it in, or remove the row.")
    if yes:
        _check_declared(table, name, labels, {option: yes})
        return labels.among([label_key(value) for value in yes])
    remedy = f"List the values that mean yes under `{option}`. The column has {labels.spelled()}."
    table.refuse(name, ~labels.among(YES + NO), "which is neither yes nor no", remedy)
    return labels.among(YES)


def outcomes(
    table: Table,
    name: str,
    funded: Mask,
    *,
    bad: Sequence[str],
    good: Sequence[str] = (),
    unresolved: Sequence[str] = (),
) -> tuple[Mask, Mask]:
    """Which rows have a known outcome, and which of those are bad. A decline has none."""
    labels = Labels(table, name, funded, [*bad, *good])
    has = f"Column {quoted(name)} has the values {labels.spelled()}."
    if not bad:
        raise BadInput(has, field="bad", remedy="Say which of them mean a default, under `bad`.")
    others = _check_declared(table, name, labels, {"bad": bad, "good": good, "unresolved": unresolved})
    good_keys = [label_key(value) for value in good]
    if others and not good:
        # With several values, the one left over may as well be `Current` as `Fully Paid`.
        doubtful = any(words.fullmatch(others[0]) for words in (READS_OPEN, READS_BAD, READS_UNFUNDED))
        if len(others) > 1 or (len(labels.seen) > 2 and not unresolved) or doubtful:
            rarest = table.where(int((labels.among(others[-1:]) & funded).argmax()))
            detail = (
                f"{has} It is not clear what {labels.spelled(others)} mean (the last is first on {rarest})."
            )
            raise BadInput(detail, field="good", remedy="Say which are `good` and which `unresolved`.")
        good_keys = others
        table.notes.append(f"Outcome {labels.spelled(others)} was read as good.")
    elif others and unresolved:
        remedy = "Correct it, or list it under `bad`, `good` or `unresolved`."
        table.refuse(name, labels.among(others) & funded, "which was not declared", remedy)
    elif others:
        table.notes.append(f"Outcomes {labels.spelled(others)} were read as unresolved.")

    is_bad = labels.among([label_key(value) for value in bad])
    resolved = is_bad | labels.among(good_keys)
    if ignored := int((resolved & ~funded).sum()):
        table.notes.append(f"Ignored the outcome on rows that were not funded ({ignored:,}).")
    return resolved & funded, is_bad & funded


def outcome_values(table: Table, name: str, funded: Mask, bad: Sequence[str]) -> OutcomeValues:
    seen, bad_keys = Labels(table, name, funded, bad).seen, {label_key(value) for value in bad}
    return OutcomeValues(
        bad=[seen[key] for key in sorted(seen.keys() & bad_keys)],
        not_bad=[seen[key] for key in sorted(seen.keys() - bad_keys)],
    )


def identifiers(table: Table, name: str, *, unique: bool = False) -> pd.Series[str]:
    """IDs as text, so that `007`, `7` and `NA` are three of them."""
    column = table.columns[name]
    if pa.types.is_floating(column.type):
        rounded = np.abs(column.to_numpy()) >= 2.0**53
        table.refuse(name, rounded, "which is too long to be exact as a float", "Store the IDs as text.")
    # Not by `distinct`: IDs seldom repeat, and hashing a million of them is slower than reading them.
    cells = pc.utf8_trim_whitespace(pc.utf8_normalize(as_text(column.combine_chunks()).fill_null(""), "NFC"))
    # A program that held whole numbers as floats writes all of them with `.0`.
    if pc.all(pc.match_substring_regex(cells, r"^(\d+\.0)?$")).as_py():
        cells = pc.utf8_slice_codeunits(cells, 0, -2)
    for pattern, problem, remedy in (
        (r"^$", "where an ID is needed", "Fill it in, or remove the row."),
        (r"[\x00-\x1f\x7f]", "which holds a control character", "Remove the character."),
        (r"^\d[.,]\d+[eE]\+\d+$", "an ID that a spreadsheet has rounded", "Export the IDs again as text."),
    ):
        table.refuse(name, np.asarray(pc.match_substring_regex(cells, pattern)), problem, remedy)
    ids: pd.Series[str] = pd.Series(cells, dtype="str")
    if unique and (repeated := ids.duplicated().to_numpy()).any():
        first = table.where(int((ids == ids.iloc[int(repeated.argmax())]).to_numpy().argmax()))
        remedy = "Give each row its own ID. A borrower with several rows goes under `entity`."
        table.refuse(name, repeated, f"the same ID as on {first}", remedy)
    return ids


def _check_declared(table: Table, name: str, labels: Labels, declared: dict[str, Sequence[str]]) -> list[str]:
    """Refuse values declared twice or mistyped. Returns the keys seen but not declared."""
    options: dict[str, str] = {}
    for option, values in declared.items():
        for value in values:
            if options.setdefault(label_key(value), option) != option:
                detail = f"{quoted(value)} is also listed under `{options[label_key(value)]}`."
                raise BadInput(detail, field=option, remedy="List each value once.")
    others = [key for key in labels.seen if key not in options]
    for option, values in declared.items():
        absent = [value for value in values if label_key(value) not in labels.seen]
        for value in absent:
            detail = f"{quoted(value)} does not occur in column {quoted(name)}."
            mistyped = difflib.get_close_matches(label_key(value), others, cutoff=0.85)
            if mistyped or (others and len(absent) == len(values) and option != "unresolved"):
                raise BadInput(detail, field=option, remedy=f"Choose from {labels.spelled()}.")
            table.notes.append(detail)
    return others
