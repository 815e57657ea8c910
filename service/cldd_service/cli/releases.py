"""Commands that put a policy live, take it back, and show the record."""

from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cldd_core.errors import Conflict
from cldd_service.cli.evidence import ask_gate, show_gate
from cldd_service.cli.policy_files import PolicyRef, is_policy_id
from cldd_service.cli.session import HELD, AsJson, Document, Standard, answer, connect, say
from cldd_service.cli.tables import listing

commands = typer.Typer()


@commands.command()
def promote(
    policy: PolicyRef,
    standard: Standard,
    incumbent: Annotated[
        str | None, typer.Option(metavar="ID", help="The live policy, if there is one.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Put an eligible policy live in place of the incumbent. Exit status 1 if it is held."""
    with connect() as service:
        gate = ask_gate(service, policy, standard)
        if not gate.json()["eligible"]:
            answer(gate, as_json, show_gate)
            raise typer.Exit(HELD)
        # A gate token cannot store a policy, but the gate has just said which ID the spec has.
        request = {"policy_id": gate.json()["policy_id"], "standard": standard, "incumbent_id": incumbent}
        try:
            answer(service.post("/v1/promotions", json=request, repeatable=False), as_json, _show_promotion)
        except Conflict as error:
            if error.code != "not-eligible":
                raise
            answer(ask_gate(service, policy, standard), as_json, show_gate)
            raise typer.Exit(HELD) from None


@commands.command()
def rollback(
    policy: PolicyRef,
    standard: Standard,
    reason: Annotated[str, typer.Option(metavar="TEXT")],
    as_json: AsJson = False,
) -> None:
    """Take the live policy back, and restore the one that it replaced."""
    with connect() as service:
        policy_id = (
            policy if is_policy_id(policy) else ask_gate(service, policy, standard).json()["policy_id"]
        )
        request = {"policy_id": policy_id, "standard": standard, "reason": reason}
        answer(service.post("/v1/rollbacks", json=request, repeatable=False), as_json, _show_promotion)


@commands.command()
def history(
    on: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="Only what was live at this time, or as this day ended (UTC)."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List promotions and rollbacks, newest first."""
    columns = ["id", "at", "action", "team", "slot", "policy_id"]
    at = f"{on}T23:59:59.999Z" if on and len(on) == len(str(date.max)) else on
    with connect() as service:
        response = service.get("/v1/promotions/live", at=at) if at else service.get("/v1/promotions")
    answer(response, as_json, partial(listing, columns))


@commands.command()
def packet(
    promotion_id: Annotated[str, typer.Argument(metavar="ID", help="The promotion's ID.")],
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The file to write.")],
) -> None:
    """Export a release packet, which `cldd verify FILE` checks offline. For validators."""
    with connect() as service:
        file.write_bytes(service.get(f"/v1/promotions/{promotion_id}/packet").content)


def _show_promotion(record: Document) -> None:
    say(f"Promotion {record['id']}" if record["action"] == "promote" else f"Rollback {record['id']}")
    live, replaced = (record[key] or "nothing" for key in ("policy_id", "incumbent_id"))
    say(f"Live in {record['slot']}: {live}, in place of {replaced}.")
    if record["packet_digest"]:
        say(f"Packet digest: {record['packet_digest']}")
