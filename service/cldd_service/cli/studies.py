"""Running a study, and its report as a terminal shows it."""

from collections.abc import Iterable

import typer

from cldd_service.cli.results import CsvFile, HtmlFile, deliver, submit
from cldd_service.cli.session import HELD, AsJson, Document, connect, say
from cldd_service.cli.spec_files import SpecFile, read_spec
from cldd_service.cli.tables import table

commands = typer.Typer()


@commands.command()
def study(spec: SpecFile, csv: CsvFile = None, html: HtmlFile = None, as_json: AsJson = False) -> None:
    """Run a counterfactual, feedback, surface, maturity or fidelity study."""
    request = read_spec(spec)
    with connect(runs_job=True) as service:
        report_id = submit(service, "/v1/studies", request)
        report = deliver(service, report_id, as_json, csv, html)
    if report.get("passed") is False:
        raise typer.Exit(HELD)


def show_study(report: Document) -> None:
    say(report["summary"])
    _SHOWN[report["kind"]](report)
    say(*(f"{one['name']}: {one['verdict']}. {one['reason']}" for one in report["hypotheses"]))


def _counterfactual(report: Document) -> None:
    errors = [
        point | {"gap": point["gap"]["band"], "better_in": point["gap"]["positive"]}
        for point in report["errors"]
    ]
    _show(errors, "severity", "slice", "no_effect", "naive", "g_computation", "gap", "better_in")
    _show(report["checks"], "check", "severity", "estimator", "passed", "replicates")


def _feedback(report: Document) -> None:
    def spelt(counts: list[Document]) -> str:
        return ", ".join(f"{count['generation'] or 'never'} (x{count['replicates']})" for count in counts)

    alarms = ["first_alarm", *(["first_dial_alarm"] if report["request"]["envelope"] else [])]
    arms = [arm | {alarm: spelt(arm[alarm]) for alarm in alarms} for arm in report["arms"]]
    _show(arms, "severity", "arm", "exploration_rate", "book_profit", *alarms)
    contrasts = [one | one["difference"] | {"contrast": one["label"]} for one in report["contrasts"]]
    _show(contrasts, "severity", "contrast", "median", "positive", "negative")


def _surface(report: Document) -> None:
    _show(report["frontiers"], "world", "strength", "rule", "median", "certified")
    gaps = [cell for cell in report["cells"] if cell["counterfactual_gap"]]
    _show(gaps, "world", "strength", "severity", "counterfactual_gap")


def _maturity(report: Document) -> None:
    _show(report["points"], "severity", "lag", "view", "prevalence", "average_precision")
    _show(
        report["resolution"], "severity", "lag", "resolved_share", "prevalence_at_least", "prevalence_at_most"
    )


def _fidelity(report: Document) -> None:
    failed = [check for check in report["checks"] if not check["passed"]]
    _show(failed, "column", "statistic", "level", "book", "world", "tolerance")


def _show(points: Iterable[Document], *keys: str) -> None:
    """A table of these keys, with a band shown as its mean."""
    rows = [[p[key]["mean"] if isinstance(p[key], dict) else p[key] for key in keys] for p in points]
    if rows:
        table([key.replace("_", " ") for key in keys], rows)


_SHOWN = {
    "counterfactual": _counterfactual,
    "feedback": _feedback,
    "surface": _surface,
    "maturity": _maturity,
    "fidelity": _fidelity,
}
