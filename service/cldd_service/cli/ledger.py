"""Commands that list the ledger, and verify it or a packet."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cldd_core.errors import BadInput
from cldd_service.cli.session import HELD, AsJson, answer, connect, say
from cldd_service.cli.tables import listing

commands = typer.Typer()


@commands.command()
def ledger(
    subject: Annotated[str | None, typer.Option(metavar="ID", help="Only entries about this ID.")] = None,
    after: Annotated[int, typer.Option(metavar="SEQ", help="Start after this entry.")] = 0,
    as_json: AsJson = False,
) -> None:
    """List the ledger's entries, oldest first."""
    answer(connect().ledger(subject, after), as_json, _show_ledger)


@commands.command()
def verify(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]", exists=True, dir_okay=False, help="A release packet, to check offline."
        ),
    ] = None,
    digest: Annotated[
        str | None, typer.Option(metavar="HASH", help="The digest that the packet must have.")
    ] = None,
    key: Annotated[str | None, typer.Option(metavar="HEX", help="The key that must have signed it.")] = None,
    head: Annotated[
        str | None, typer.Option(metavar="SEQ:HASH", help="A head that an earlier run printed.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check the ledger and all reports, or one packet. Exit status 1 if anything was altered."""
    if (file and head) or ((digest or key) and not file):
        raise BadInput(
            "--head is for the ledger, and --digest and --key for a packet.", remedy="Leave one out."
        )
    if file:
        raise typer.Exit(0 if _verify_packet(file, digest, key, as_json) else HELD)
    response = connect().verify(head)
    if not answer(response, as_json, _show_verification)["ok"]:
        raise typer.Exit(HELD)


@commands.command("public-key")
def public_key(as_json: AsJson = False) -> None:
    """Print the key with which the service signs release packets."""
    answer(connect().public_key(), as_json, lambda key: say(key["public_key"]))


def _verify_packet(file: Path, digest: str | None, key: str | None, as_json: bool) -> bool:
    from cldd_core.gate import packet

    result = packet.verify(file.read_bytes(), digest, key)
    if as_json:
        typer.echo(result.model_dump_json())
    elif result.ok and (promotion := result.promotion):
        say(f"Intact. Policy {promotion.policy_id} met {promotion.standard} on {promotion.at:%F}.")
        say(
            f"Digest: {result.digest}",
            f"Signed by: {result.signed_by or 'nobody'}",
            *(
                []
                if digest or key
                else ["Anyone could have made it: pass --key or --digest to rule that out."]
            ),
        )
    else:
        say("ALTERED.", *result.faults)
    return result.ok


def _show_ledger(page: dict[str, Any]) -> None:
    listing(["seq", "at", "actor", "action", "subject"], page["entries"])
    if page["next"]:
        say(f"There are more: add --after {page['next']}.")


def _show_verification(result: dict[str, Any]) -> None:
    counts = ", ".join(f"{name} {count:,}" for name, count in result["checked"].items())
    say(f"{'Intact' if result['ok'] else 'ALTERED'}. Checked: {counts}.", *result["faults"])
    say(f"Head: {result['head']['seq']}:{result['head']['hash']}")
