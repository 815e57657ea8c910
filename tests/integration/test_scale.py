"""The everyday calls do the same work however many reports are stored. Counted in SQLite's own steps."""

from collections import Counter

import sqlalchemy as sa

from tests.support.history import TEAM
from tests.support.service import TINY_SWEEP

STORED = 100_000
COPIES = f"WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < {STORED})"
FILL = (
    "INSERT INTO jobs (id, team, kind, state, created_at, total, done, plan, runtime) "
    "SELECT 'r' || n, :team, 'sweep', 'sealed', n, 1, 1, x'', 'old' FROM copy",
    "INSERT INTO reports (id, body, rows_csv) SELECT 'r' || n, x'', x'' FROM copy",
    "INSERT INTO ledger (seq, hash, team, action, subject, body) "
    "SELECT -n, '', :team, 'report.sealed', 'r' || n, x'' FROM copy",
)


def test_gate_poll_submission_and_queue_do_not_slow_with_the_registry(used_service, history):
    service, ids = used_service, history.ids
    user, steps = service.user(team=TEAM), Counter()

    def count_steps(seed):
        calls = {
            "gate": lambda: user.get(
                "/v1/gate", params={"policy": ids["released_policy_id"], "standard": "release"}
            ),
            "poll": lambda: user.get(f"/v1/reports/{ids['report_id']}"),
            "list": lambda: user.get("/v1/jobs", params={"limit": 3}),
            "submit": lambda: user.post("/v1/sweeps", json={**TINY_SWEEP, "replicates": 1, "seed": seed}),
        }
        counted = {}
        for name, call in {**calls, "work": service.work}.items():
            steps.clear()
            response = call()
            assert response is None or response.is_success, response.text
            counted[name] = steps.total()
        return counted

    def watch(connection, *_):
        connection.set_progress_handler(lambda: steps.update("."), 1)

    sa.event.listen(service.db.engine, "checkout", watch)
    count_steps(0)  # a first question to the gate is also recorded
    few = count_steps(1)
    with service.db.write() as tx:
        tx.connection.set_progress_handler(None, 1)
        for statement in FILL:
            tx.execute(sa.text(f"{COPIES} {statement}"), {"team": TEAM})
    many = count_steps(2)
    assert min(few.values()) > 0
    assert {name: many[name] for name in few if many[name] > 1.2 * few[name]} == {}
