"""`cldd forecast` and `cldd experiment`."""

import csv
import io
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cldd_core.errors import BadInput
from cldd_service.cli.books import TableFile
from cldd_service.cli.policy_files import stored_policy
from cldd_service.cli.results import CsvFile, HtmlFile, deliver
from cldd_service.cli.session import AsJson, Document, answer, connect, document, say
from cldd_service.cli.spec_files import SpecFile, keywords, read_spec
from cldd_service.cli.tables import table

if TYPE_CHECKING:
    from cldd_core.client import Client

commands = typer.Typer()
experiment = typer.Typer(help="Fund some declines at random, to learn their risk.", no_args_is_help=True)
commands.add_typer(experiment, name="experiment")

ExperimentId = Annotated[str, typer.Argument(metavar="ID", help="The experiment's ID.")]
Out = Annotated[Path, typer.Option(dir_okay=False, help="The CSV file to write.")]


@commands.command(context_settings={"allow_extra_args": True})
def forecast(
    context: typer.Context,
    book: Annotated[str | None, typer.Option(metavar="ID", help="A book with declines.")] = None,
    standard: Annotated[
        str | None, typer.Option(metavar="NAME", help="Instead, this standard's book.")
    ] = None,
    scores: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Each ID and its `pd`.")
    ] = None,
    policy: Annotated[
        str | None, typer.Option("--policy", metavar="POLICY", help="Instead, a policy.")
    ] = None,
    approval_rate: Annotated[
        list[str] | None, typer.Option(metavar="R...", help="Shares, such as 0.7.")
    ] = None,
    max_risk: Annotated[float | None, typer.Option(help="The most that the book's bad rate may be.")] = None,
    margin: Annotated[float, typer.Option(help="What a good loan earns, as a share of it.")] = 0.1,
    loss_given_default: Annotated[float, typer.Option(help="What a bad loan loses.")] = 0.6,
    segment: Annotated[str | None, typer.Option(metavar="COL", help="Break it down by this feature.")] = None,
    experiment: Annotated[str | None, typer.Option(metavar="ID", help="Use these test loans.")] = None,
    confirm_out_of_sample: Annotated[
        bool, typer.Option("--confirm-out-of-sample", help="No score saw its own loan, though they look so.")
    ] = False,
    csv: CsvFile = None,
    html: HtmlFile = None,
    as_json: AsJson = False,
) -> None:
    """Forecast the bad rate and profit of a challenger's cutoffs."""
    if (book is None) == (standard is None):
        raise BadInput("One book is needed.", field="--book", remedy="Give --book ID, or --standard NAME.")
    client = connect(runs_job=True)
    report = client.forecast(
        book or _book_of(client, standard or ""),
        scores,
        policy and stored_policy(client, policy)["id"],
        approval_rates=[*(approval_rate or []), *context.args],
        max_risk=max_risk,
        economics={"margin": margin, "loss_given_default": loss_given_default},
        segment=segment,
        experiment_id=experiment,
        confirm_out_of_sample=confirm_out_of_sample,
    )
    deliver(report, as_json, csv, html)


def _book_of(client: Client, standard: str) -> str:
    worlds = (document(client.standard(standard))["frontier"] or {}).get("worlds", [])
    if len(named := {world["book_id"] for world in worlds if "book_id" in world}) != 1:
        raise BadInput(
            f"The standard names {len(named)} books.", field="--standard", remedy="Give --book ID."
        )
    return str(named.pop())


@experiment.command("add")
def add_experiment(spec: SpecFile, as_json: AsJson = False) -> None:
    """Freeze who is eligible, the budget, the chances and the question, and show what to expect."""
    answer(connect().add_experiment(**keywords(read_spec(spec), "name")), as_json, _show)


@experiment.command("show")
def show_experiment(experiment_id: ExperimentId, as_json: AsJson = False) -> None:
    """Show an experiment's terms, and how much of its budget is spent."""
    answer(connect().experiment(experiment_id), as_json, _show)


@experiment.command("list")
def list_experiments(as_json: AsJson = False) -> None:
    """List the newest experiments."""

    def show(found: list[Document]) -> None:
        rows = (
            [e["id"], e["spec"]["name"], e["progress"]["funded"], e["progress"]["spent"], e["spec"]["budget"]]
            for e in found
        )
        table(["ID", "name", "loans", "spent", "budget"], rows)

    answer(connect().experiments(), as_json, show)


@experiment.command()
def assign(experiment_id: ExperimentId, file: TableFile, out: Out, as_json: AsJson = False) -> None:
    """Say which of these declines to fund. Asking again gives the same answers."""
    out.write_bytes(content := connect().assign_csv(experiment_id, file))
    fund = [row["fund"] == "true" for row in csv.DictReader(io.StringIO(content.decode()))]
    counts = {"assigned": len(fund), "funded": sum(fund), "out": str(out)}
    answer(counts, as_json, lambda _: say(f"Fund {sum(fund):,} of {len(fund):,}. Wrote {out}."))


@experiment.command()
def outcomes(
    experiment_id: ExperimentId,
    file: TableFile,
    as_of: Annotated[str, typer.Option(metavar="DATE", help="The day up to which they are known.")],
    as_json: AsJson = False,
) -> None:
    """Add or correct the test loans' outcomes."""
    added = connect().add_outcomes(experiment_id, file, as_of)
    answer(
        added, as_json, lambda each: say(*(f"{kind}: {count:,}" for kind, count in each["counts"].items()))
    )


@experiment.command()
def readout(
    experiment_id: ExperimentId, csv: CsvFile = None, html: HtmlFile = None, as_json: AsJson = False
) -> None:
    """Expand, stop or continue. It is valid however often you ask."""
    deliver(connect(runs_job=True).readout(experiment_id), as_json, csv, html)


@experiment.command()
def merge(experiment_id: ExperimentId, file: TableFile, out: Out, as_json: AsJson = False) -> None:
    """Add the test loans, their chances and their outcomes to your applications, for a book or a frame."""
    out.write_bytes(connect().merge_test_loans(experiment_id, file))
    answer({"out": str(out)}, as_json, lambda _: say(f"Wrote {out}."))


def _show(document: Document) -> None:
    from cldd_core.experiments.spec import StoredExperiment
    from cldd_core.render.experiments import plan_facts

    stored = StoredExperiment.model_validate(document, extra="ignore")
    say(f"Experiment {stored.id}", *(f"  {name}: {text}" for name, text in plan_facts(stored)))
    done = stored.progress
    say(f"So far: {done.funded:,} loans for {done.spent:,.0f}.{' The budget has run out.' * done.closed}")
