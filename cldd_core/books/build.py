"""Make a book from a user's table."""

import re
import shlex
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from cldd_core.books import special_values
from cldd_core.books.book import Book
from cldd_core.books.cells import BLANKS, is_text
from cldd_core.books.dates import dates, decision_dates, holds_dates
from cldd_core.books.day_numbers import Times
from cldd_core.books.explored import read_test_loans
from cldd_core.books.features import Feature, Values, categories, described, read_feature, unread
from cldd_core.books.incumbent_score import read_score
from cldd_core.books.labels import flags, identifiers, outcome_values, outcomes
from cldd_core.books.leaks import GIVES_DECISION_AWAY, Screen, Screening
from cldd_core.books.numbers import amounts, share_of_numbers, weights
from cldd_core.books.protected import named_like_protected
from cldd_core.books.spec import BookSpec, BookSummary, ColumnRole, ColumnSummary, ColumnType, TableFile
from cldd_core.books.spelling import listed, name_key, quoted
from cldd_core.books.table import Table, from_frame, read_table
from cldd_core.errors import BadInput
from cldd_core.stats.arrays import Flags

_ROLES: tuple[ColumnRole, ...] = (
    "outcome",
    "funded",
    "id",
    "entity",
    "amount",
    "decided_at",
    "weight",
    "incumbent_score",
    "explored",
    "explore_probability",
)
_ROLE_TYPES: Mapping[ColumnRole, ColumnType] = {
    "id": "text",
    "entity": "text",
    "decided_at": "date",
    "weight": "number",
    "incumbent_score": "number",
    "explore_probability": "number",
}
_MAY_SHARE = ({"id", "entity"}, {"outcome", "funded"}, {"amount", "drop"}, {"amount", "keep"})
_NAMES_A_WEIGHT = re.compile(r"(sampl(e|ing)|case|freq|obs|row)?(weights?|wgt|wt)|w")


def read_book(file: TableFile, spec: BookSpec) -> tuple[Book, BookSummary]:
    """The book in a file of any format that `read_table` knows."""
    expect = [getattr(spec, role) for role in _ROLES if getattr(spec, role)]
    built = book_from(read_table(file, spec, expect=expect), spec)
    pa.default_memory_pool().release_unused()  # The file's cells, which a long-lived server would keep.
    return built


def build_book(table: pd.DataFrame, spec: BookSpec) -> tuple[Book, BookSummary]:
    """The book in a DataFrame, which is left as it is."""
    return book_from(from_frame(table, spec), spec)


def book_from(table: Table, spec: BookSpec) -> tuple[Book, BookSummary]:
    roles = {role: table.find(getattr(spec, role), role) for role in _ROLES if getattr(spec, role)}
    drop = {table.find(name, "drop") for name in spec.drop}
    keep = {table.find(name, "keep") for name in spec.keep}
    protected = {table.find(name, "protected") for name in spec.protected}
    _check_roles(table, spec, roles, drop, keep, protected)

    funded = np.ones(len(table), bool)
    if "funded" in roles:
        funded = flags(table, roles["funded"], spec.funded_values)
    explored, chance = read_test_loans(table, roles, funded)
    known, bad = np.zeros((2, len(table)), bool)
    if "outcome" in roles:
        known, bad = outcomes(
            table,
            roles["outcome"],
            funded | explored,
            bad=spec.bad,
            good=spec.good,
            unresolved=spec.unresolved,
        )
        if not known.any():
            detail = f"No funded row has a known outcome in column {quoted(roles['outcome'])}."
            raise BadInput(
                detail, field="outcome", remedy="Name another column, or leave out `outcome` and `bad`."
            )
    test_outcome = None if chance is None else np.where(known & explored, bad, np.nan)
    known, bad = known & funded, bad & funded
    ids = identifiers(table, roles["id"], unique=True) if "id" in roles else None
    entities = identifiers(table, roles["entity"]) if "entity" in roles else None
    amount = amounts(table, roles["amount"], funded) if "amount" in roles else None
    decided_at = decision_dates(table, roles["decided_at"]) if "decided_at" in roles else None
    weight = weights(table, roles["weight"]) if "weight" in roles else None
    score, reading = None, None
    if "incumbent_score" in roles:
        score, reading = read_score(table, roles["incumbent_score"], spec, funded, known, bad)

    screen = Screen(funded, known, bad, amount)
    role_of = {name: role for role, name in reversed(roles.items())}
    features: dict[str, Values] = {}
    groups: dict[str, Values] = {}
    columns = []
    special = special_values.declared(table, spec.special)
    for name in table.columns:
        role, reason = role_of.get(name, "feature"), None
        if name in protected:
            role, feature = "protected", read_feature(table, name)
            groups[name] = _attribute(name, feature)
        elif role not in ("feature", "amount"):
            blanks = frozenset({""}) if role in ("id", "entity") else BLANKS
            feature = unread(table, name, _ROLE_TYPES.get(role, "category"), blanks)
        elif name in drop:
            feature, reason = unread(table, name, _apparent_type(table, name)), "It is listed under `drop`."
        else:
            feature, reason = _candidate(table, name, screen, decided_at, kept=name in keep)
            if weight is None and name not in keep:
                _refuse_likely_weight(name, feature, known, bad, funded)
            if not reason and feature.values is not None:
                features[name] = feature.values
        codes = _part_codes(table, name, feature, features, special.get(name))
        columns.append(
            ColumnSummary(
                name=name,
                role="set-aside" if reason and role == "feature" else role,
                type=feature.type,
                missing_share=round(feature.missing_share, 8),
                distinct=feature.distinct,
                set_aside=reason,
                special_values=codes,
            )
        )
    if not features:
        aside = " ".join([f"{quoted(c.name)}: {c.set_aside}" for c in columns if c.set_aside][:10])
        remedy = "Add columns known at the time of the decision, or list one under `keep`."
        raise BadInput(f"No column is left as a feature. {aside}".strip(), field="file", remedy=remedy)

    # In order of name, so that the order of a file's columns changes no result.
    frame = pd.DataFrame({name: features[name] for name in sorted(features, key=name_key)}, copy=False)
    table.notes += named_like_protected(features)
    summary = BookSummary(
        rows=len(table),
        funded=int(funded.sum()),
        known=int(known.sum()),
        unresolved=int((funded & ~known).sum()),
        bad=int(bad.sum()),
        outcome_values=outcome_values(table, roles["outcome"], funded, spec.bad) if spec.outcome else None,
        bad_rate=None if weight is None or not known.any() else np.average(bad[known], weights=weight[known]),
        incumbent_score=reading,
        features=list(features),
        columns=columns,
        notes=list(dict.fromkeys(table.notes)),
    )
    telling = sorted((c.name for c in columns if GIVES_DECISION_AWAY in (c.set_aside or "")), key=name_key)
    book = Book(
        *(frame, funded, known, bad, ids, entities, amount, decided_at),
        telling=tuple(telling),
        weight=weight,
        incumbent_score=score,
        explore_probability=chance,
        test_outcome=test_outcome,
        protected=pd.DataFrame(dict(sorted(groups.items()))) if groups else None,
    )
    return book, summary


def _attribute(name: str, feature: Feature) -> Values:
    if (
        feature.values is None
        or feature.distinct < 2
        or (feature.type != "number" and feature.distinct > 100)
    ):
        detail = f"Column {quoted(name)} does not sort applicants into a few groups."
        raise BadInput(
            detail, field="protected", remedy="Name a column of categories, or of numbers such as age."
        )
    return feature.values


def _check_roles(
    table: Table,
    spec: BookSpec,
    roles: Mapping[ColumnRole, str],
    drop: set[str],
    keep: set[str],
    protected: set[str],
) -> None:
    if not spec.outcome and (spec.bad or spec.good or spec.unresolved or not spec.funded):
        remedy = (
            f"Name one of {listed(list(table.columns), 50)}. A batch with no outcomes needs only `funded`."
        )
        raise BadInput("No outcome column is named.", field="outcome", remedy=remedy)
    if spec.funded_values and not spec.funded:
        raise BadInput(
            "`funded_values` has no column to apply to.", field="funded", remedy="Name the column."
        )
    if (spec.incumbent_scale or spec.incumbent_higher_is) and not spec.incumbent_score:
        detail = "The score's scale or direction is given, and its column is not."
        raise BadInput(detail, field="incumbent_score", remedy="Name the column.")
    for name in table.columns:
        uses: list[str] = [role for role, column in roles.items() if column == name]
        uses += ["protected"] * (name in protected)
        uses += ["keep"] * (name in keep) + ["drop"] * (name in drop and (name in keep or not uses))
        if len(uses) > 1 and set(uses) not in _MAY_SHARE:
            detail = f"Column {quoted(name)} is named under both `{uses[0]}` and `{uses[-1]}`."
            raise BadInput(detail, field=uses[-1], remedy="Remove one of the two.")


def _refuse_likely_weight(name: str, feature: Feature, known: Flags, bad: Flags, funded: Flags) -> None:
    """A book whose good loans or declines were sampled gives wrong rates unless its weights are used."""
    values = feature.values
    if not (isinstance(values, np.ndarray) and 2 <= feature.distinct <= 200 and (values > 0).all()):
        return
    named = _NAMES_A_WEIGHT.fullmatch(name_key(name))
    for whole, sampled, who in ((known & bad, known & ~bad, "good loans"), (funded, ~funded, "declines")):
        if not (whole.any() and sampled.any()):
            continue
        multiple = values[sampled].mean() / values[whole].mean()
        one_in_several = (values[whole] == 1).all() and not np.ptp(values[sampled]) and multiple > 2
        if (named and abs(np.log(multiple)) > 0.4) or (one_in_several and who == "good loans"):
            raise BadInput(
                f"Column {quoted(name)} looks like a sampling weight: it is {multiple:.3g} times as high for "
                f"{who} as for the rest.",
                field="weight",
                remedy=f"Name it with `--weight {name}`. If it is no weight, list it under `drop` or `keep`.",
                code="likely-weight",
            )


def _part_codes(
    table: Table, name: str, feature: Feature, features: dict[str, Values], declared: list[float] | None
) -> list[float]:
    """Give a feature's declared codes levels of their own. Returns those, and others that look like codes."""
    values = features.get(name)
    if not (isinstance(values, np.ndarray) and feature.type == "number"):
        if declared:
            detail = f"Column {quoted(name)} is not a feature of numbers."
            raise BadInput(detail, field="special", remedy="Take it out of `special`.")
        return []
    if declared:
        features |= special_values.parted(name, values, declared)
        table.notes.append(
            f"Column {quoted(name)}: {', '.join(special_values.spelled(declared))} are levels of the feature "
            f"{quoted(name + special_values.SUFFIX)}, and blank among its numbers."
        )
        values = np.asarray(features[name])
    if found := special_values.find(values):
        codes = ",".join(special_values.spelled(found))
        table.notes.append(
            f"Column {quoted(name)} has special values, far from its others, "
            f"on {np.isin(values, found).sum():,} "
            f"rows: {codes.replace(',', ', ')}. They were read as numbers. If they are codes, "
            f"declare them with "
            f"`--special {shlex.quote(f'{name}={codes}')}`."
        )
    return sorted([*(declared or ()), *found])


def _apparent_type(table: Table, name: str) -> ColumnType:
    if holds_dates(table, name):
        return "date"
    return "text" if is_text(table.columns[name]) and share_of_numbers(table, name) < 0.5 else "number"


def _candidate(
    table: Table, name: str, screen: Screen, decided_at: Times | None, *, kept: bool
) -> tuple[Feature, str | None]:
    """A column as a feature, and the reason if it should not be one."""
    feature = read_feature(table, name)
    if feature.type == "date":
        feature, verdict = _dated(table, name, feature, screen, decided_at, kept=kept)
    else:
        verdict = screen.judge(name, feature)
    if verdict.cutoff:
        table.notes.append(
            f"Column {quoted(name)} all but settles who was funded, as a cutoff would, and is a feature."
            " List it under `drop` if it was not known before the decision."
        )
    if not (kept and verdict.set_aside):
        return feature, verdict.set_aside
    table.notes.append(f"Column {quoted(name)} is a feature because `keep` lists it. {verdict.set_aside}")
    return (described(categories(table, name)) if feature.values is None else feature), None


def _dated(
    table: Table, name: str, feature: Feature, screen: Screen, decided_at: Times | None, *, kept: bool
) -> tuple[Feature, Screening]:
    """A date as the days from it to the decision, or with no decision date, as days since 1970."""
    undated = Screening(
        "It is a date, and without `decided_at` nothing shows that it came before the decision."
    )
    if decided_at is None and not kept:
        return feature, undated
    day = dates(table, name).astype("datetime64[D]")
    gap = day - np.datetime64(0, "D") if decided_at is None else decided_at.astype("datetime64[D]") - day
    days = gap / np.timedelta64(1, "D")
    feature = Feature("date", feature.missing_share, feature.distinct, days)
    if decided_at is None:
        return feature, undated
    if later := int((days < 0).sum()):
        return feature, Screening(f"It is a date that follows the decision on {later:,} of the rows.")
    verdict = screen.judge(name, described(days))
    if not verdict.set_aside:
        table.notes.append(f"Column {quoted(name)} was read as the number of days before the decision.")
    return feature, verdict
