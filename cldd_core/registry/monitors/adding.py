"""Adding a monitor. Importing this loads pandas."""

from typing import Literal

import sqlalchemy as sa

from cldd_core.canonical import canonical_bytes, content_id, digest
from cldd_core.errors import BadInput, Forbidden
from cldd_core.gate.evidence import Excerpt, Missing
from cldd_core.monitors.binning import first_portfolio
from cldd_core.monitors.reading import outcome_states
from cldd_core.monitors.spec import Monitor, Promise, StoredMonitor, Watch
from cldd_core.registry import books, jobs, policies
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.inputs import StoredInputs
from cldd_core.registry.monitors import status
from cldd_core.registry.monitors.monitor_records import ADDED
from cldd_core.store import blobs, ledger
from cldd_core.store.database import Database, Now
from cldd_core.store.monitor_tables import monitors
from cldd_core.store.sealed import load_report

SAME_RATE = 0.0005


class ForecastRate(Excerpt):
    approval_rate: float
    cutoff: float | None
    swap_in_rate: float | None
    swap_in_low: float | None
    swap_in_high: float | None


class Forecast(Excerpt):
    kind: Literal["forecast"]
    rates: list[ForecastRate]
    focus: ForecastRate


def add(db: Database, caller: Caller, spec: Monitor) -> StoredMonitor:
    """The same spec gives the same monitor."""
    caller.require(Permission.SUBMIT)
    outcome_states(spec)
    owners = books.require_visible(db, caller, filter(None, [spec.baseline]))
    cutoffs, promise = [spec.cutoff], None
    with db.read() as tx:
        if spec.policy_id:
            policy = policies.find(tx, caller, spec.policy_id)
            owners.add(policy.team)
            cutoffs.append(policy.decision.accept_at_or_below if policy.decision else None)
        if spec.forecast_id:
            owner, rate = _forecast(tx, caller, spec.forecast_id, spec.approval_rate)
            owners.add(owner)
            cutoffs.append(rate.cutoff)
            promise = _promise(rate)
    team = _team(caller, spec.team, owners)
    watch = Watch(
        spec=spec, cutoff=next((each for each in cutoffs if each is not None), None), promise=promise
    )
    first = first_portfolio(spec, StoredInputs(db).book(spec.baseline) if spec.baseline else None)
    monitor_id, body = content_id("monitor", team, spec), canonical_bytes(watch)
    with ledger.locked(db) as tx:
        if tx.scalar(sa.select(monitors.c.id).where(monitors.c.id == monitor_id)) is None:
            blob = blobs.put(tx, first.to_bytes())
            tx.execute(
                monitors.insert().values(
                    id=monitor_id, team=team, created_at=Now(), body=body, portfolio=blob
                )
            )
            caller.record(tx, ADDED, monitor_id, team, name=spec.name, digest=digest(body), portfolio=blob)
    return status.get(db, caller, monitor_id)


def _team(caller: Caller, asked: str | None, owners: set[str]) -> str:
    if asked is None:
        return caller.team_for(owners)
    if asked != caller.team and not caller.oversees:
        raise Forbidden(
            "Only a validator may add a monitor for another team.", field="team", remedy="Remove it."
        )
    if owners - {asked}:
        detail = f"The policy, baseline or forecast does not belong to the team {asked!r}."
        raise BadInput(detail, field="team", remedy="Name the team that owns them, or remove `team`.")
    return asked


def _forecast(
    tx: sa.Connection, caller: Caller, report_id: str, asked: float | None
) -> tuple[str, ForecastRate]:
    """Its team, and the approval rate that went live."""
    job = jobs.find(tx, caller, report_id)
    forecast = Forecast.of(load_report(tx, report_id).document() if job.state == "sealed" else None)
    if isinstance(forecast, Missing):
        remedy = "Give the ID that `cldd forecast` printed."
        raise BadInput(f"{report_id} is not a sealed forecast.", field="forecast_id", remedy=remedy)
    if asked is None:
        return job.team, forecast.focus
    nearest = min(forecast.rates, key=lambda each: abs(each.approval_rate - asked))
    if abs(nearest.approval_rate - asked) > SAME_RATE:
        remedy = f"Choose from {', '.join(f'{each.approval_rate:.4g}' for each in forecast.rates)}."
        raise BadInput(
            f"The forecast has no approval rate of {asked:g}.", field="approval_rate", remedy=remedy
        )
    return job.team, nearest


def _promise(rate: ForecastRate) -> Promise:
    if rate.swap_in_rate is None or rate.swap_in_low is None or rate.swap_in_high is None:
        detail = f"The forecast has no swap-ins at an approval rate of {rate.approval_rate:.4g}."
        raise BadInput(detail, field="approval_rate", remedy="Name the rate that went live.")
    return Promise(
        approval_rate=rate.approval_rate, rate=rate.swap_in_rate, low=rate.swap_in_low, high=rate.swap_in_high
    )
