"""Commands that judge a trained model, choose its threshold and size its test."""

from pathlib import Path
from typing import Annotated

import typer

from cldd_core.errors import BadInput
from cldd_service.cli.frames import AsOf, show_frame
from cldd_service.cli.jobs import ReportId
from cldd_service.cli.policy_files import PolicyRef, stored_policy, upload
from cldd_service.cli.results import CsvFile, HtmlFile, deliver, submit
from cldd_service.cli.session import AsJson, Document, answer, connect, say
from cldd_service.cli.tables import figure, table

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
    with connect(runs_job=True) as service:
        stored = [
            stored_policy(service, each) for each in (policy, *(others or []), *filter(None, [incumbent]))
        ]
        ids, files = [each["id"] for each in stored], scores or []
        scored = [each["id"] for each in stored if (each["checkpoint"] or {}).get("kind") == "scores"]
        if len(files) != len(scored):
            detail = f"Checkpoints of kind `scores`: {len(scored)}. Files given: {len(files)}."
            raise BadInput(detail, field="scores", remedy="Give --scores FILE once for each.")
        request = {
            "frame_id": frame,
            "policy_id": ids[0],
            "together_with": ids[1 : 1 + len(others or [])],
            "incumbent_id": ids[-1] if incumbent else None,
            "scores": {key: upload(service, file) for key, file in zip(scored, files, strict=True)},
            "provisional": provisional,
            "as_of": as_of,
            "spend_look": spend_look,
        }
        deliver(service, submit(service, "/v1/evaluations", request), as_json, csv, html)


@commands.command()
def rejudge(report_id: ReportId, csv: CsvFile = None, html: HtmlFile = None, as_json: AsJson = False) -> None:
    """Judge an evaluation of an earlier metric revision again, at no look. Its holds stand."""
    with connect(runs_job=True) as service:
        deliver(service, submit(service, f"/v1/reports/{report_id}/rejudge", None), as_json, csv, html)


@commands.command()
def detail(report_id: ReportId, as_json: AsJson = False) -> None:
    """Show the figures behind an evaluation. For validators."""
    with connect() as service:
        answer(service.get(f"/v1/reports/{report_id}/detail"), as_json, _show_detail)


@commands.command()
def release(report_id: ReportId, as_json: AsJson = False) -> None:
    """Let an evaluation's team read its detail. The frame is never blind again."""
    with connect() as service:
        answer(service.post(f"/v1/reports/{report_id}/release"), as_json, show_frame)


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
    with connect(runs_job=True) as service:
        request = {
            "policy_id": stored_policy(service, policy)["id"],
            "book_id": book,
            "max_risk": max_risk,
            "alpha": alpha,
            "min_accepted": min_accepted,
            "scores": upload(service, scores) if scores else None,
        }
        deliver(service, submit(service, "/v1/thresholds", request), as_json, csv, html)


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
    with connect() as service:
        answer(service.post("/v1/sizings", json=request), as_json, _show_sizing)


def show_evaluation(report: Document) -> None:
    from cldd_core.gate.reasons import REASONS

    look = f"look {report['look']} of {report['looks']}" if report["look"] else "no look charged"
    say(f"On {report['frame_id']} ({look}), at alpha {report['alpha']:.3g}:")
    for each in report["candidates"]:
        say(f"{each['verdict'].upper()} {each['policy_id']} {' '.join(each['reasons'])}".strip())
        say(*(f"  {fault}" for fault in each["integrity_faults"]))
        say(*(f"  {REASONS[code].explain()}" for code in each["reasons"]))


def show_threshold(report: Document) -> None:
    chosen = report["threshold"]
    say(f"No threshold. {report['undefined']}" if chosen is None else f"accept_at_or_below: {chosen!r}")
    table(
        ["threshold", "coverage", "rows", "bad", "unlabelled", "upper bound", "passed"],
        (
            [
                s["threshold"],
                s["coverage"],
                *(s["bound"][key] for key in ("loans", "bad", "unresolved", "upper")),
                s["passed"],
            ]
            for s in report["steps"][-5:]
        ),
    )


def _show_detail(sealed: Document) -> None:
    for each in sealed["candidates"]:
        say(f"{each['policy_id']}: {' '.join(each['reasons']) or 'pass'}", *each["integrity_faults"])
        columns = ["name", "value", "limit", "passed"]
        table(["check", *columns[1:]], ([check[column] for column in columns] for check in each["checks"]))
        if "battery" not in each:
            say("No label was read, so there are no other figures.")
            continue
        if quality := each.get("quality"):
            columns = ["name", "loans", "mean_pd", "rate", "low", "high", "error"]
            table(
                ["PD group", *columns[1:]],
                ([group[column] for column in columns] for group in quality["groups"]),
            )
        figures = {
            name: each["battery"][name] for name in ("auc", "gini", "ks", "brier", "average_precision", "ece")
        }
        for paired in each["paired"]:
            figures |= {
                f"{n} less {paired['incumbent']}": d["difference"] for n, d in paired["differences"].items()
            }
        table(
            ["figure", "value", "low", "high", ""],
            ([n, f["value"], f["low"], f["high"], f["undefined"] or ""] for n, f in figures.items()),
        )
        if settled := each["settlement"]:
            unlabelled, multiple = each["risk"]["unlabelled_swap_ins"], figure(settled["break_even_multiple"])
            declines, loss = figure(settled["declines_to_fund"]), figure(settled["expected_loss"])
            say(f"{unlabelled:,} swap-ins have no label. Break-even multiple: {multiple}.")
            cost = f"expect to lose {loss}, or {figure(settled.get('net_cost'))} net of their margin"
            say(settled["undefined"] or f"To settle it, fund {declines} declines, and {cost}.")
        say(
            *(
                f"PSI of {c['policy_id']} since {c['earlier_frame_id']}: {c['psi']:.3f}"
                for c in each["population_change"]
            )
        )
        say(*(f"Note: {note}" for note in each["notes"]))


def _show_sizing(sizing: Document) -> None:
    why = sizing["undefined"]
    names = [name for name in sizing if name not in ("request", "undefined")]
    say(
        *(f"{name.replace('_', ' ').capitalize()}: {why.get(name) or figure(sizing[name])}" for name in names)
    )
