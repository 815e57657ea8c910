"""Prometheus metrics. No label holds a team's name or an ID."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric

from cldd_core.store import counts
from cldd_core.store.database import Database
from cldd_core.store.failures import Outage

SECONDS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300)


class Metrics:
    def __init__(self, db: Database) -> None:
        self._db, self._registry = db, CollectorRegistry()
        self._requests = Counter(
            "cldd_http_requests", "Requests answered.", ["method", "route", "status"], registry=self._registry
        )
        self._seconds = Histogram(
            "cldd_http_request_seconds",
            "Time to answer.",
            ["method", "route"],
            buckets=SECONDS,
            registry=self._registry,
        )
        ProcessCollector(registry=self._registry)
        self._registry.register(self)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)

    def exposition(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        """Read from the database at each scrape, so they cover every worker and outlast a restart."""
        try:
            with self._db.read() as tx:
                now = counts.take(tx)
        except Outage:
            now = None
        yield GaugeMetricFamily("cldd_database_up", "1 if the database answered.", int(now is not None))
        if now is None:
            return
        for name, meaning, label, by_state in (
            ("jobs", "Jobs", "state", now.jobs),
            ("units", "Queued units", "state", now.units),
            ("monitors", "Monitors", "status", now.monitors),
            ("webhook_messages", "Undelivered messages", "state", now.webhook_messages),
        ):
            family = GaugeMetricFamily(f"cldd_{name}", f"{meaning}, by {label}.", labels=[label])
            for state, count in by_state.items():
                family.add_metric([state], count)
            yield family
        yield GaugeMetricFamily("cldd_oldest_running_job_seconds", "Its age.", now.oldest_running_seconds)
        yield GaugeMetricFamily(
            "cldd_stalest_monitor_seconds", "Since its last update.", now.stalest_monitor_seconds
        )
        yield GaugeMetricFamily("cldd_ledger_entries", "The length of the ledger.", now.ledger_entries)
