"""Each feature by command, over HTTP and by client, on ordinary and awkward tables, to find slow corners."""

import itertools
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from subprocess import CompletedProcess
from typing import Any

import numpy as np
import pandas as pd
from httpx2 import Response

from benchmarks.speed.measure import new_shell, seconds
from benchmarks.speed.scale import loan_table
from benchmarks.speed.service import client_of
from cldd_core.client import Client, Report
from tests.support.holdout import BOOK, CARD, manifest
from tests.support.processes import Shell
from tests.support.service import quick_standard

INTERFACES = ("command", "HTTP", "client")

_names = (f"n{number}x" for number in itertools.count())
_rng = np.random.default_rng(0)

TABLES: dict[str, Callable[[str], pd.DataFrame]] = {
    "5,000 rows": lambda name: loan_table(name, 5000),
    "600 columns": lambda name: loan_table(name, 5000, extra=594),
    "5,000 towns": lambda name: loan_table(name, 50_000).assign(
        town=[f"town {number}" for number in _rng.integers(0, 5000, 50_000)]
    ),
    "0.3% bad": lambda name: loan_table(name, 50_000).assign(
        status=np.where(_rng.random(50_000) < 0.003, "Charged Off", "Fully Paid")
    ),
}


@dataclass
class Stopwatch:
    """Is told all three ways to do a thing, and times the one of its own interface."""

    shell: Shell
    cldd: Client
    interface: str
    times: dict[str, float] = field(default_factory=dict)

    def time(
        self, feature: str, words: list[object], http: Callable[[], Any], call: Callable[[], Any]
    ) -> str:
        """Returns the ID of what was made, if it has one."""
        command = partial(self.shell.run, *words, status=(0, 1))  # 1 is an answer: held, or outside
        work, made = {"command": command, "HTTP": http, "client": call}[self.interface], []
        self.times[feature] = seconds(lambda: made.append(self._finished(work())))
        return made[0]

    def _finished(self, answer: Any) -> str:
        match answer:
            case Response(status_code=202):
                return self._finished(self.cldd.report(answer.json()["report_id"]))
            case Response(status_code=201):
                return answer.json()["id"]
            case CompletedProcess(args=[*_, "--json"]):
                return json.loads(answer.stdout)["id"]
            case Report():
                return answer.wait(progress=False).id
        return getattr(answer, "id", "")

    def post(self, path: str, **body: object) -> Callable[[], Any]:
        return partial(self.cldd.connection.post, f"/v1/{path}", json=body)

    def get(self, path: str) -> Callable[[], Any]:
        return partial(self.cldd.connection.get, f"/v1/{path}")

    def upload(self, path: str, table: pd.DataFrame, **form: str) -> Callable[[], Any]:
        """Also saves the table for a command to read."""
        table.to_csv(file := self.shell.folder / "table.csv", index=False)
        return partial(self.cldd.connection.post, f"/v1/{path}", data=form, files={"file": file.read_bytes()})

    def spec(self, content: object) -> str:
        return str(self.shell.spec("spec.json", content))


def _holdout_features(watch: Stopwatch, table: pd.DataFrame, policy: str) -> None:
    cldd, spec = watch.cldd, manifest(series=next(_names), features=["income", "region", *table.columns[6:]])
    frame = watch.time(
        "frame add",
        ["frame", "add", "table.csv", watch.spec(spec), "--json"],
        watch.upload("frames", table, manifest=json.dumps(spec)),
        partial(cldd.add_frame, table, **spec),
    )
    watch.time(
        "frame features",
        ["frame", "features", frame, "features.csv"],
        watch.get(f"frames/{frame}/features.csv"),
        partial(cldd.frame_features, frame),
    )
    labels = table[["loan", "status"]]
    watch.time(
        "frame labels",
        ["frame", "labels", frame, "table.csv", "--as-of", "2022-01-31"],
        watch.upload(f"frames/{frame}/labels", labels, as_of="2022-01-31"),
        partial(cldd.add_labels, frame, labels, "2022-01-31"),
    )
    report = watch.time(
        "evaluate",
        ["evaluate", policy, "--frame", frame, "--json"],
        watch.post("evaluations", policy_id=policy, frame_id=frame),
        partial(cldd.evaluate, policy, frame),
    )
    watch.time(
        "detail", ["detail", report], watch.get(f"reports/{report}/detail"), partial(cldd.detail, report)
    )


def _book_features(watch: Stopwatch, table: pd.DataFrame, policy: str) -> None:
    cldd, form = watch.cldd, {**BOOK, "funded": "approved"}
    approved = _rng.random(len(table)) < 0.85
    table = table.assign(approved=approved.astype(int), status=table["status"].where(approved))
    options = itertools.chain(*((f"--{key.replace('_', '-')}", value) for key, value in form.items()))
    book = watch.time(
        "book add",
        ["book", "add", "table.csv", *options, "--json"],
        watch.upload("books", table, **form),
        partial(cldd.add_book, table, **form),
    )
    watch.time(
        "threshold",
        ["threshold", policy, "--book", book, "--max-risk", 0.05],
        watch.post("thresholds", policy_id=policy, book_id=book, max_risk=0.05),
        partial(cldd.choose_threshold, policy, book, max_risk=0.05),
    )
    world = {"kind": "book", "book_id": book}
    sweep = {"worlds": [world], "replicates": 4, "severities": [0, 0.4], "stop_at_failure": False}
    report = watch.time(
        "sweep",
        ["sweep", watch.spec(sweep), "--json"],
        watch.post("sweeps", **sweep),
        partial(cldd.sweep, **sweep),
    )
    watch.time(
        "report --html",
        ["report", report, "--html", "page.html"],
        watch.get(f"reports/{report}/report.html"),
        cldd.report(report).wait(progress=False).html,
    )
    standard = cldd.add_standard(**quick_standard(next(_names), worlds=[world])).name
    watch.time(
        "qualify",
        ["qualify", policy, "--standard", standard],
        watch.post("qualifications", policy_id=policy, standard=standard),
        partial(cldd.qualify, policy, standard),
    )
    watch.time(
        "envelope check",
        ["envelope", "check", report, book],
        watch.post("envelope-checks", report_id=report, book_id=book),
        partial(cldd.check_envelope, report, book),
    )
    small = {"world": world, "replicates": 2, "applicants": 1000}
    for kind, study in {
        "fidelity": {"book_id": book},
        "maturity": small,
        "feedback": {**small, "generations": 4},
    }.items():
        watch.time(
            f"study {kind}",
            ["study", watch.spec({"kind": kind, **study})],
            watch.post("studies", kind=kind, **study),
            partial(cldd.study, kind, **study),
        )


def _times(
    shell: Shell, training: str, make: Callable[[str], pd.DataFrame], interface: str
) -> dict[str, float]:
    """Seconds for each feature, on tables that the service has not seen."""
    watch = Stopwatch(shell, client_of(shell), interface)
    rule = {"checkpoint": {**CARD, "trained_on": training}, "decision": {"accept_at_or_below": 0.05}}
    policy = watch.cldd.add_policy(next(_names), recipe={}, **rule).id
    _holdout_features(watch, make(next(_names)), policy)
    _book_features(watch, make(next(_names)), policy)
    return watch.times


def interfaces() -> Iterator[str]:
    with new_shell() as shell:
        shell.serve()
        training = client_of(shell).add_book(loan_table("t", 2000, "2019-01-01"), **BOOK).id
        run = partial(_times, shell, training)
        features = run(TABLES["5,000 rows"], "client")  # so that no later step pays for imports
        times = [[run(make, interface) for interface in INTERFACES] for make in TABLES.values()]
    yield f"\n| Seconds: {' / '.join(INTERFACES)} | {' | '.join(TABLES)} |\n{'|---' * (len(TABLES) + 1)}|"
    for feature in features:
        cells = (" / ".join(f"{taken[feature]:.2g}" for taken in table) for table in times)
        yield f"| `{feature}` | {' | '.join(cells)} |"
