"""The soak itself, and the comparison of what it sealed with an undisturbed run."""

import json
import random
import statistics
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass

import httpx2 as httpx

from cldd_core.settings import Settings
from cldd_core.store.database import sqlite_url
from cldd_migrations import backup
from tests.soak import workload
from tests.soak.faults import Faults
from tests.soak.lending import Lending
from tests.soak.watch import Watch
from tests.support.servers import eventually
from tests.support.service import InProcessService, User
from tests.support.stack import Stack

DEFAULT_LEASE_SECONDS = Settings.model_fields["lease_seconds"].default
BY_THE_CLOCK = ("sealed_at", "earlier_attempts")


@dataclass(frozen=True)
class Result:
    jobs: int
    units: int
    recoveries: list
    violations: list

    @property
    def slowest_recovery(self):
        return max(seconds for _, seconds, _ in self.recoveries)

    def __str__(self):
        by_fault = defaultdict(list)
        for name, seconds, _ in self.recoveries:
            by_fault[name].append(seconds)
        hit = sum(busy for *_, busy in self.recoveries)
        lines = [
            f"{self.jobs} jobs, {self.units} units, {len(self.recoveries)} faults ({hit} in mid-unit).",
            f"{'Seconds until work resumed':28}faults  median  slowest",
            *(
                f"{name:28}{len(each):6}{statistics.median(each):8.1f}{max(each):9.1f}"
                for name, each in sorted(by_fault.items())
            ),
        ]
        return "\n".join([*lines, *(self.violations or ["None lost, doubled or changed."])])


def soak(folder, jobs, faults, seed, seconds, lease_seconds=DEFAULT_LEASE_SECONDS):
    rng, deadline = random.Random(seed), time.monotonic() + seconds
    with closing(Stack(folder, "celery", workers=2, CLDD_LEASE_SECONDS=str(lease_seconds))) as stack:
        requests = workload.prepare(stack, rng, jobs)
        # The undisturbed run starts from a copy, so it has the same secret and makes the same draws.
        backup.write(stack.db, folder / "before.sqlite")
        watch, trouble = Watch(stack.db), Faults(stack, rng, lease_seconds)

        def wait_for(condition):
            eventually(lambda: trouble.mend() or condition(), deadline - time.monotonic())

        lending = Lending(stack.user(team="test lending"))
        with watch.running(), lending.running(), ThreadPoolExecutor(1) as client:
            sent, seen = [], {}
            for number, fault in enumerate(trouble.deck(faults), 1):
                wait_for(lambda: watch.running_jobs() <= 2 * jobs / faults)
                batch = requests[len(sent) : jobs * number // faults]
                sent.extend(client.submit(_submit_twice, stack.http, request) for request in batch)
                wait_for(lambda: watch.in_hand() or (sent[-1].done() and not watch.running_jobs()))
                time.sleep(rng.uniform(0, 0.2))
                with watch.timing(fault.__name__):
                    fault()
                _note_sealed(stack.admin, seen)
            ids = [future.result() for future in sent]
            wait_for(lambda: not watch.running_jobs())
        violations = [
            *(f"Unit {position} of {job} was done again." for job, position in watch.redone()),
            *lending.violations(),
            *_lost_or_doubled(stack.admin, ids),
            *_changed(stack.admin, ids, seen, _undisturbed(folder, requests)),
        ]
        return Result(len(ids), watch.results_stored(), watch.recoveries, violations)


def _submit_twice(http, request):
    """As a client that repeats itself, and keeps trying through an outage."""

    def accepted():
        response = request.send(http)
        assert response.status_code in (202, 503), response.text
        return response.json().get("report_id")

    (report_id,) = {eventually(accepted, ignoring=httpx.TransportError) for _ in range(2)}
    return report_id


def _note_sealed(admin, seen):
    listed = admin.get("/v1/jobs")
    for job in listed.json() if listed.is_success else ():
        if job["state"] == "sealed" and job["report_id"] not in seen:
            seen[job["report_id"]] = admin.get(f"/v1/reports/{job['report_id']}").raise_for_status().content


def _lost_or_doubled(admin, ids):
    recorded, after = Counter(), 0
    while after is not None:
        page = admin.get("/v1/ledger", params={"after": after}).json()
        recorded.update((entry["subject"], entry["action"].split(".")[1]) for entry in page["entries"])
        after = page["next"]
    for report_id in ids:
        for event in ("submitted", "sealed"):
            if recorded[report_id, event] != 1:
                yield f"{report_id} was {event} {recorded[report_id, event]} times."
    verified = admin.get("/v1/verification").json()
    yield from verified["faults"]
    if not verified["checked"].get("reports") == len(set(ids)) == len(ids):
        yield f"{len(ids)} requests gave {len(set(ids))} IDs, and these are stored: {verified['checked']}"


def _undisturbed(folder, requests):
    settings = Settings(home=folder, database_url=sqlite_url(folder / "before.sqlite"), broker_url=None)
    with closing(InProcessService(settings)) as service:
        for request in requests:
            location = request.send(service.http).headers["location"]
            service.work()
            yield User(service.http, request.token).get(location).json()


def _changed(admin, ids, seen, undisturbed):
    for report_id, expected in zip(ids, undisturbed, strict=True):
        served = admin.get(f"/v1/reports/{report_id}").content
        if served != seen.get(report_id, served):
            yield f"{report_id} changed after it was sealed."
        # The report holds its table's digest, so this compares every row too.
        got, wanted = _timeless(json.loads(served)), _timeless(expected)
        both = {key: (got.get(key), wanted.get(key)) for key in got | wanted}
        if differing := {key: pair for key, pair in both.items() if pair[0] != pair[1]}:
            yield f"{report_id} differs from an undisturbed run: {str(differing)[:600]}"


def _timeless(report):
    # A monitor's update is named after the ledger's head, which depends on what else has happened by then.
    varying = (*BY_THE_CLOCK, "id") if report["kind"] == "monitor" else BY_THE_CLOCK
    return {key: value for key, value in report.items() if key not in varying}
