"""`cldd token`."""

from functools import partial
from typing import Annotated

import typer

from cldd_service.cli.session import AsJson, answer, connect, say
from cldd_service.cli.tables import listing

commands = typer.Typer()
token = typer.Typer(help="Create, list and revoke bearer tokens.", no_args_is_help=True)
commands.add_typer(token, name="token")


@token.command("create")
def create_token(
    role: Annotated[str, typer.Option(metavar="admin|validator|developer|gate|auditor")],
    team: Annotated[str, typer.Option(metavar="NAME")],
    name: Annotated[str | None, typer.Option(help="Who will hold it, for the ledger.")] = None,
    days: Annotated[float, typer.Option(help="Days until it expires; 0 for never.")] = 90,
    as_json: AsJson = False,
) -> None:
    """Print a new token. It cannot be shown again."""
    answer(
        connect().create_token(role, team, name, days or None), as_json, lambda issued: say(issued["token"])
    )


@token.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the newest tokens, without their secrets."""
    columns = ["id", "role", "team", "name", "expires_at", "revoked_at"]
    answer(connect().tokens(), as_json, partial(listing, columns))


@token.command("revoke")
def revoke_token(token_id: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Revoke a token at once."""
    answer(connect().revoke_token(token_id), as_json, lambda t: say(f"Revoked {t['id']}."))
