"""Commands that ask the gate, put a policy live, take it back, and show the record."""

from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cldd_core.errors import Conflict
from cldd_service.cli.policy_files import PolicyRef, is_policy_id, read_policy
from cldd_service.cli.session import HELD, AsJson, Document, Standard, answer, connect, document, say
from cldd_service.cli.tables import listing

if TYPE_CHECKING:
    from cldd_core.client import Client

commands = typer.Typer()


@commands.command()
def gate(policy: PolicyRef, standard: Standard, as_json: AsJson = False) -> None:
    """Ask whether a policy is eligible. Exit status 0 if so, 1 if it is held."""
    require_eligible(connect(), policy, standard, as_json)


def show_gate(gate: Document) -> None:
    say(gate["decision"], f"  Policy {gate['policy_id']} under the standard {gate['standard']}.")
    say(*(f"  {reason}: {why}" for reason, why in zip(gate["reasons"], gate["explanations"], strict=True)))
    if gate["reports"]:
        say(f"  Evidence: {', '.join(gate['evidence'])} ({', '.join(gate['reports'])}).")
    say(*(f"  Note: {note}" for note in gate["notes"]))


def require_eligible(client: Client, policy: str, standard: str, as_json: bool) -> Document:
    """Print the gate's answer, and exit unless it is eligible."""
    found = answer(ask_gate(client, policy, standard), as_json, show_gate)
    if found["eligible"] is not True:
        raise typer.Exit(HELD)
    return found


def ask_gate(client: Client, policy: str, standard: str) -> Document:
    return document(client.gate(policy if is_policy_id(policy) else read_policy(Path(policy)), standard))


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
    client = connect()
    gate = ask_gate(client, policy, standard)
    if not gate["eligible"]:
        answer(gate, as_json, show_gate)
        raise typer.Exit(HELD)
    # A gate token cannot store a policy, but the gate has just said which ID the spec has.
    try:
        answer(client.promote(gate["policy_id"], standard, incumbent), as_json, _show_promotion)
    except Conflict as error:
        if error.code != "not-eligible":
            raise
        answer(ask_gate(client, policy, standard), as_json, show_gate)
        raise typer.Exit(HELD) from None


@commands.command()
def rollback(
    policy: PolicyRef,
    standard: Standard,
    reason: Annotated[str, typer.Option(metavar="TEXT")],
    as_json: AsJson = False,
) -> None:
    """Take the live policy back, and restore the one that it replaced."""
    client = connect()
    policy_id = policy if is_policy_id(policy) else ask_gate(client, policy, standard)["policy_id"]
    answer(client.roll_back(policy_id, standard, reason), as_json, _show_promotion)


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
    answer(connect().history(at), as_json, partial(listing, columns))


@commands.command()
def packet(
    promotion_id: Annotated[str, typer.Argument(metavar="ID", help="The promotion's ID.")],
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The file to write.")],
) -> None:
    """Export a release packet, which `cldd verify FILE` checks offline. For validators."""
    file.write_bytes(connect().packet(promotion_id))


def _show_promotion(record: Document) -> None:
    say(f"Promotion {record['id']}" if record["action"] == "promote" else f"Rollback {record['id']}")
    live, replaced = (record[key] or "nothing" for key in ("policy_id", "incumbent_id"))
    say(f"Live in {record['slot']}: {live}, in place of {replaced}.")
    if record["packet_digest"]:
        say(f"Packet digest: {record['packet_digest']}")
