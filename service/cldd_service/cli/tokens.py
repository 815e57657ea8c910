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
    role: Annotated[str, typer.Option(metavar="admin|validator|developer|gate")],
    team: Annotated[str, typer.Option(metavar="NAME")],
    name: Annotated[str | None, typer.Option(help="Who will hold it, for the ledger.")] = None,
    days: Annotated[float, typer.Option(help="Days until it expires; 0 for never.")] = 90,
    as_json: AsJson = False,
) -> None:
    """Print a new token. It cannot be shown again."""
    request = {"role": role, "team": team, "name": name, "expires_in_days": days or None}
    with connect() as service:
        response = service.post("/v1/tokens", json=request, repeatable=False)
    answer(response, as_json, lambda issued: say(issued["token"]))


@token.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the newest tokens, without their secrets."""
    columns = ["id", "role", "team", "name", "expires_at", "revoked_at"]
    with connect() as service:
        response = service.get("/v1/tokens")
    answer(response, as_json, partial(listing, columns))


@token.command("revoke")
def revoke_token(token_id: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Revoke a token at once."""
    with connect() as service:
        answer(service.post(f"/v1/tokens/{token_id}/revoke"), as_json, lambda t: say(f"Revoked {t['id']}."))
