"""Make a frame and its first label events from a validator's table."""

import hashlib
import hmac
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cldd_core.books import conditions
from cldd_core.books.cells import Table
from cldd_core.books.dates import decision_dates
from cldd_core.books.features import Values, categories, described, read_feature
from cldd_core.books.labels import Labels, flags, identifiers, label_key
from cldd_core.books.leaks import Screen
from cldd_core.books.numbers import amounts, numbers, weights
from cldd_core.books.spelling import quoted
from cldd_core.errors import BadInput
from cldd_core.frames import file_checks, frame_checks
from cldd_core.frames.frame import Days, Frame
from cldd_core.frames.labels import BAD, GOOD, Events, States, days, good_values, read_events, read_outcomes
from cldd_core.frames.manifest import Manifest
from cldd_core.stats.arrays import Flags, Floats, Index

MAX_SLICE_VALUES = 200
_MAY_BE_FEATURES = ("amount", "decided_at", "incumbent_pd")
_LABEL_ROLES = ("outcome", "event_at", "known_at")


class Frozen(NamedTuple):
    frame: Frame
    events: Events
    written: States
    """Each row's outcome as written, whatever the window, for `problems`."""
    read_as_good: list[str]


def freeze(table: Table, manifest: Manifest, secret: bytes) -> Frozen:
    """`secret` shuffles the rows of a file that has no IDs."""
    roles = {role: table.find(name, f"columns.{role}") for role, name in manifest.columns if name}
    if manifest.review_plan:
        roles["review_plan"] = table.find(manifest.review_plan.column, "review_plan.column")
    table = _eligible(table, manifest, roles)
    decided_at = _decided(table, roles)
    funded, explored = np.ones(len(table), bool), np.zeros(len(table), bool)
    if "funded" in roles:
        funded = flags(table, roles["funded"], manifest.funded_values)
    if "explored" in roles:
        explored = _marks(table, roles["explored"]) == 1
    if "funded" in roles and (funded | explored).all() and manifest.explore_probability != 1:
        _require_every_decline_explored(table, roles, explored)
    written = read_outcomes(table, manifest, funded | explored)
    events = read_events(table, manifest, written, decided_at, manifest.as_of)
    if "funded" not in roles:
        file_checks.check_no_declines(table, manifest, roles, written == GOOD, written == BAD)
    read_as_good = good_values(table, manifest, written)

    features = _features(table, manifest, roles, decided_at)
    slices = _slices(table, manifest, roles)
    entities = identifiers(table, roles["entity"]) if "entity" in roles else None
    arrays = {
        "approved": funded & ~explored,
        "explored": explored,
        "decided_at": decided_at,
        **_numbers(table, manifest, roles, funded | explored, explored),
    }
    if "id" in roles:
        ids = identifiers(table, roles["id"], unique=True)
        order = np.asarray(pc.sort_indices(pa.array(ids)), np.intp)
        ids = ids.take(order).reset_index(drop=True)
    else:
        order = _shuffled([*features.values(), entities, *arrays.values(), events.state], secret)
        ids = "row-" + pd.Series(np.arange(1, len(table) + 1)).astype("str").str.zfill(7)

    def in_order(columns: dict[str, Any]) -> dict[str, Any]:
        # Each column is released as it is copied, so the table is never held twice.
        return {
            name: None if (values := columns.pop(name)) is None else values[order] for name in list(columns)
        }

    frame = Frame(
        ids,
        None if entities is None else entities.take(order).reset_index(drop=True),
        pd.DataFrame(in_order(features), copy=False),
        pd.DataFrame(in_order(slices), index=ids.index, copy=False),
        **in_order(arrays),
    )
    events = replace(events.take(order), row=np.arange(len(frame)))
    return Frozen(frame, events, written[order], read_as_good)


def problems(frame: Frame, manifest: Manifest, events: Events, written: States) -> list[BadInput]:
    # A column that marks every default is a leak even if few of those defaults fall inside the window.
    leak = frame_checks.leaks(frame, manifest, written)
    if not leak and (written != events.state).any():
        leak = frame_checks.leaks(frame, manifest, events.state)
    return [*filter(None, [leak]), *frame_checks.problems(frame, manifest, [events], manifest.as_of)]


def feature_values(table: Table, name: str) -> Values:
    """Numbers or categories. Dates are spelled 2024-01-31."""
    feature = read_feature(table, name)
    if feature.values is not None:
        return feature.values
    if feature.type != "date":
        return categories(table, name)
    codes, distinct = pd.factorize(days(table, name), sort=True)
    return pd.Categorical.from_codes(codes, pd.Index(np.datetime_as_string(distinct, "D"), dtype="str"))


def _eligible(table: Table, manifest: Manifest, roles: dict[str, str]) -> Table:
    keep = np.ones(len(table), bool)
    for condition in manifest.eligibility:
        name = _not_a_label(table.find(condition.column, "eligibility"), roles, "eligibility")
        keep &= (met := conditions.meets(feature_values(table, name), condition))
        _require_known_at_decision(table, manifest, roles, name, met)
    if (period := manifest.period) and (decided_at := _decided(table, roles)) is not None:
        keep &= ~(decided_at < np.datetime64(period.start, "D")) & ~(
            decided_at > np.datetime64(period.end, "D")
        )
    if not keep.any():
        raise BadInput("No row is eligible and inside the period.", field="eligibility", remedy="Widen them.")
    if not keep.all():
        table.notes.append(
            f"Left out the rows that are ineligible or outside the period ({(~keep).sum():,})."
        )
    return table.only(keep)


def _require_known_at_decision(
    table: Table, manifest: Manifest, roles: dict[str, str], name: str, met: Flags
) -> None:
    """A condition such as no arrears would take the defaults out of the frame."""
    labels = Labels(table, roles["outcome"], declared=manifest.bad)
    known, bad = ~labels.among([""]), labels.among([label_key(value) for value in manifest.bad])
    if not manifest.confirm_features and (
        reason := Screen(known, known, bad).outcome_leak(name, met.astype(float))
    ):
        detail = f"The condition on {quoted(name)} chooses rows by their outcome: {reason}."
        remedy = "Use a column that was known at the decision. If this one was, set `confirm_features: true`."
        raise BadInput(detail, field="eligibility", remedy=remedy, code="leaking-feature")


def _require_every_decline_explored(table: Table, roles: dict[str, str], explored: Flags) -> None:
    """Nothing else makes a file of loans a file of applicants. Missing declines would hide swap-ins."""
    name = roles.get("explore_probability")
    if not (name and explored.any() and (numbers(table, name)[explored] == 1).all()):
        detail = f"Column {quoted(roles['funded'])} shows no decline, so these are booked loans alone."
        remedy = "Add the declined applicants, or declare population: funded-only."
        if explored.any():
            remedy += " If every decline was funded, give each an `explore_probability` of 1."
        raise BadInput(detail, field="population", remedy=remedy)


def _decided(table: Table, roles: dict[str, str]) -> Days | None:
    return (
        decision_dates(table, roles["decided_at"]).astype("datetime64[D]") if "decided_at" in roles else None
    )


def _not_a_label(name: str, roles: dict[str, str], field: str) -> str:
    if name in (roles.get(role) for role in _LABEL_ROLES):
        detail = (
            f"Column {quoted(name)} is part of the outcome, and choosing rows by it would bias every rate."
        )
        raise BadInput(detail, field=field, remedy="Use a column that was known at the decision.")
    return name


def _features(
    table: Table, manifest: Manifest, roles: dict[str, str], decided_at: Days | None
) -> dict[str, Values]:
    features = {}
    for name in (table.find(given, "features") for given in manifest.features):
        for role in (role for role in roles if roles[role] == name and role not in _MAY_BE_FEATURES):
            detail = f"Column {quoted(name)} is the frame's `{role}`, which a model may not read."
            raise BadInput(
                detail, field="features", remedy="Take it out of `features`.", code="leaking-feature"
            )
        features[name] = feature_values(table, name)
        dated = isinstance(features[name], pd.Categorical) and read_feature(table, name).type == "date"
        if dated and decided_at is not None:
            table.refuse(
                name, days(table, name) > decided_at, "after the decision", "Take it out of `features`."
            )
    if "features_as_of" in roles and decided_at is not None:
        name = roles["features_as_of"]
        remedy = "Rebuild the features as they stood when the decision was made."
        table.refuse(
            name, ~(days(table, name) <= decided_at), "which is not on or before the decision", remedy
        )
    return features


def _slices(table: Table, manifest: Manifest, roles: dict[str, str]) -> dict[str, Values]:
    slices: dict[str, Values] = {}
    for criterion in manifest.criteria.slices:
        name = _not_a_label(table.find(criterion.column, "criteria.slices"), roles, "criteria.slices")
        slices[name] = categories(table, name)
        if criterion.values is None and described(slices[name]).distinct > MAX_SLICE_VALUES:
            detail = (
                f"Column {quoted(name)} has over {MAX_SLICE_VALUES} values, too many to judge one by one."
            )
            raise BadInput(
                detail, field="criteria.slices", remedy="Band it, or list the `values` that matter."
            )
    return slices


def _numbers(
    table: Table, manifest: Manifest, roles: dict[str, str], funded: Flags, explored: Flags
) -> dict[str, Floats]:
    found: dict[str, Floats] = {
        role: numbers(table, roles[role]) for role in ("explore_probability", "incumbent_pd") if role in roles
    }
    if "weight" in roles:
        found["weight"] = weights(table, roles["weight"])
        file_checks.check_weights(manifest, roles, found["weight"])
    if (chance := found.get("explore_probability")) is not None:
        wrong = (chance < 0) | (chance > 1) | (explored & ~(chance >= 1e-9))
        table.refuse(roles["explore_probability"], wrong, "where a chance up to 1 is needed", "Correct it.")
        # A blank could mean no chance, and then the explored loans say nothing of that decline.
        remedy = "Give the chance that it had of being explored, or 0 if it had none."
        blank = ~funded & np.isnan(chance)
        table.refuse(roles["explore_probability"], blank, "where a decline's chance is needed", remedy)
    if (pd_ := found.get("incumbent_pd")) is not None:
        table.refuse(roles["incumbent_pd"], ~((pd_ >= 0) & (pd_ <= 1)), "which is not a PD", "Give 0 to 1.")
    if "amount" in roles:
        found["amount"] = amounts(table, roles["amount"], funded)
    if "review_plan" in roles:
        found["reviewed"] = _marks(table, roles["review_plan"])
    return found


def _marks(table: Table, name: str) -> Floats:
    """A yes-or-no column as 1 and 0, with NaN for a blank."""
    filled = ~conditions.blanks(categories(table, name))
    marks = np.full(len(table), np.nan)
    if filled.any():
        marks[filled] = flags(table.only(filled), name)
    return marks


def _shuffled(columns: list[Any], secret: bytes) -> Index:
    """An order that depends on the rows and not on the file's order, and that nobody outside can undo."""
    present = {place: values for place, values in enumerate(columns) if values is not None}
    hashes = pd.util.hash_pandas_object(pd.DataFrame(present, copy=False), index=False).to_numpy()
    order = np.argsort(hashes, kind="stable")
    seed = hmac.digest(secret, hashlib.sha256(hashes[order].tobytes()).digest(), "sha256")
    return np.random.default_rng(int.from_bytes(seed)).permutation(order)
