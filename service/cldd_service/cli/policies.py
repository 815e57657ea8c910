"""`cldd policy` and `cldd standard`."""

from typing import Any

import typer

from cldd_service.cli.policy_files import stored_policy
from cldd_service.cli.session import AsJson, answer, connect, say
from cldd_service.cli.spec_files import SpecFile, keywords, read_spec
from cldd_service.cli.tables import table

commands = typer.Typer()
policy = typer.Typer(help="Freeze and list policies.", no_args_is_help=True)
standard = typer.Typer(help="Publish and list standards.", no_args_is_help=True)
commands.add_typer(policy, name="policy")
commands.add_typer(standard, name="standard")


@policy.command("add")
def add_policy(spec: SpecFile, as_json: AsJson = False) -> None:
    """Freeze a policy and print its ID."""
    answer(stored_policy(connect(), str(spec)), as_json, lambda stored: say(stored["id"]))


@policy.command("list")
def list_policies(as_json: AsJson = False) -> None:
    """List the newest policies."""
    answer(connect().policies(), as_json, _show_policies)


@standard.command("add")
def add_standard(spec: SpecFile, as_json: AsJson = False) -> None:
    """Publish a standard. It can never be changed."""
    answer(
        connect().add_standard(**keywords(read_spec(spec), "name")),
        as_json,
        lambda one: _show_standards([one]),
    )


@standard.command("list")
def list_standards(as_json: AsJson = False) -> None:
    """List the newest standards."""
    answer(connect().standards(), as_json, _show_standards)


def _show_policies(policies: list[dict[str, Any]]) -> None:
    def kind(part: dict[str, Any] | None) -> str | None:
        return part["kind"] if part else None

    table(
        ["ID", "name", "team", "learner", "lever", "checkpoint"],
        (
            [p["id"], p["name"], p["team"]]
            + [kind((p["recipe"] or {}).get(part)) for part in ("learner", "lever")]
            + [kind(p["checkpoint"])]
            for p in policies
        ),
    )


def _show_standards(standards: list[dict[str, Any]]) -> None:
    for each in standards:
        say(f"{each['name']} ({each['id']})")
        if frontier := each["frontier"]:
            worlds = ", ".join(world["kind"] for world in frontier["worlds"])
            say(
                f"  Needs severity {frontier['required_severity']:g} in "
                f"{worlds}, on {frontier['replicates']} draws each.",
                f"  A recipe that holds on {each['hold_rate_needed']:.1%} of draws passes nine times in ten.",
            )
            if frontier.get("realistic_selection", True):
                say("  Needs the newly approved to be priced rightly at a realistic selection.")
        if holdout := each["holdout"]:
            say(f"  Needs a pass on the current frame of the series {holdout['series']}.")
