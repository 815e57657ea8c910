"""Commands that judge a trained model, choose its threshold and size its test."""

from pathlib import Path
from typing import Annotated

import typer

from cldd_core.errors import BadInput
from cldd_service.cli.frames import AsOf, show_frame
from cldd_service.cli.policy_files import PolicyRef, stored_policy
from cldd_service.cli.results import CsvFile, HtmlFile, ReportId, deliver
from cldd_service.cli.session import AsJson, Document, answer, connect, say
from cldd_service.cli.tables import figure

commands = typer.Typer()

MaxRisk = Annotated[float, typer.Option(help="The highest default rate allowed among the accepted.")]


@commands.command()
def evaluate(
    policy: PolicyRef,
    frame: Annotated[str, typer.Option(metavar="ID", help="The frame's ID.")],
    scores: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="For each `scores` checkpoint: POLICY's, then those of --with, then the incumbent's.",
        ),
    ] = None,
    others: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="POLICY", help="A further candidate for the same look."),
    ] = None,
    incumbent: Annotated[str | None, typer.Option(metavar="POLICY", help="A policy to compare with.")] = None,
    provisional: Annotated[
        bool, typer.Option("--provisional", help="For validators: figures that cost no look and cannot pass.")
    ] = False,
    as_of: AsOf = None,
    spend_look: Annotated[
        bool,
        typer.Option("--spend-look", help="Spend the look for its figures, even if it cannot be eligible."),
    ] = False,
    csv: CsvFile = None,
    html: HtmlFile = None,
    as_json: AsJson = False,
) -> None:
    """Judge a policy's checkpoint on a frame. It spends a look, unless no outcomes could give a pass."""
    client = connect(runs_job=True)
    stored = [stored_policy(client, each) for each in (policy, *(others or []), *filter(None, [incumbent]))]
    ids, files = [each["id"] for each in stored], scores or []
    scored = [each["id"] for each in stored if (each["checkpoint"] or {}).get("kind") == "scores"]
    if len(files) != len(scored):
        detail = f"Checkpoints of kind `scores`: {len(scored)}. Files given: {len(files)}."
        raise BadInput(detail, field="scores", remedy="Give --scores FILE once for each.")
    report = client.evaluate(
        ids[0],
        frame,
        dict(zip(scored, files, strict=True)),
        together_with=ids[1 : 1 + len(others or [])],
        incumbent_id=ids[-1] if incumbent else None,
        provisional=provisional,
        as_of=as_of,
        spend_look=spend_look,
    )
    deliver(report, as_json, csv, html)


@commands.command()
def rejudge(report_id: ReportId, csv: CsvFile = None, html: HtmlFile = None, as_json: AsJson = False) -> None:
    """Judge an evaluation of an earlier metric revision again, at no look. Its holds stand."""
    deliver(connect(runs_job=True).rejudge(report_id), as_json, csv, html)


@commands.command()
def detail(report_id: ReportId, as_json: AsJson = False) -> None:
    """Show the figures behind an evaluation. For validators."""
    answer(connect().detail(report_id), as_json, _show_detail)


@commands.command()
def release(report_id: ReportId, as_json: AsJson = False) -> None:
    """Let an evaluation's team read its detail. The frame is never blind again."""
    answer(connect().release(report_id), as_json, show_frame)


@commands.command()
def threshold(
    policy: PolicyRef,
    book: Annotated[str, typer.Option(metavar="ID", help="A book that the model was not trained on.")],
    max_risk: MaxRisk,
    alpha: float = 0.05,
    min_accepted: Annotated[
        int | None, typer.Option(help="Start where this many entities are accepted.")
    ] = None,
    scores: Annotated[Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False)] = None,
    csv: CsvFile = None,
    html: HtmlFile = None,
    as_json: AsJson = False,
) -> None:
    """Find the loosest threshold whose risk on a book is shown to be within a limit."""
    client = connect(runs_job=True)
    limits = {"max_risk": max_risk, "alpha": alpha, "min_accepted": min_accepted}
    report = client.choose_threshold(stored_policy(client, policy)["id"], book, scores, **limits)
    deliver(report, as_json, csv, html)


@commands.command()
def plan(
    context: typer.Context,
    max_risk: MaxRisk,
    true_rate: Annotated[
        float | None, typer.Option(help="The rate that you expect, swap-ins aside. Default: half the limit.")
    ] = None,
    alpha: float = 0.05,
    looks: int = 1,
    power: Annotated[float, typer.Option(help="The chance of passing that you want.")] = 0.8,
    loans: Annotated[
        int | None, typer.Option(help="The accepted loans that you have, swap-ins aside.")
    ] = None,
    swap_in_share: Annotated[float, typer.Option(help="The share of the accepted that is now declined.")] = 0,
    swap_in_rate: Annotated[
        float | None, typer.Option(help="Their rate. Default: twice the true rate.")
    ] = None,
    amount: Annotated[float, typer.Option(help="The mean loan.")] = 1,
    loss_given_default: float = 0.6,
    margin: Annotated[float, typer.Option(help="What a repaid loan earns, as a share of it.")] = 0.1,
    as_json: AsJson = False,
) -> None:
    """Work out the loans that a risk limit needs, and the declines to fund."""
    request = {name: value for name, value in context.params.items() if name != "as_json"}
    answer(connect().plan(**request), as_json, _show_sizing)


def _show_detail(sealed: Document) -> None:
    from cldd_core.evaluations.detail import Detail
    from cldd_core.render.evaluations import candidate
    from cldd_service.cli.pages import draw_sections

    for each in Detail.model_validate(sealed, extra="ignore").candidates:
        say(f"{each.policy_id}: {' '.join(each.reasons) or 'pass'}", *each.integrity_faults)
        draw_sections(candidate.sections(each))
        say(*(f"Note: {note}" for note in each.notes))


def _show_sizing(sizing: Document) -> None:
    why = sizing["undefined"]
    names = [name for name in sizing if name not in ("request", "undefined")]
    say(
        *(f"{name.replace('_', ' ').capitalize()}: {why.get(name) or figure(sizing[name])}" for name in names)
    )
