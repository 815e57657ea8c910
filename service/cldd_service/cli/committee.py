"""Commands for a committee's document, and for validators' findings and sign-offs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cldd_core.errors import BadInput
from cldd_service.cli.gate import ask_gate
from cldd_service.cli.policy_files import PolicyRef, is_policy_id
from cldd_service.cli.session import AsJson, Document, Standard, answer, connect, say

if TYPE_CHECKING:
    from cldd_core.client import Client

commands = typer.Typer()
File = Annotated[Path | None, typer.Option(dir_okay=False, help="The file to write.")]


def _policy_id(client: Client, policy: str, standard: str) -> str:
    """A spec file is never stored here, or its reader would become its submitter."""
    return policy if is_policy_id(policy) else ask_gate(client, policy, standard)["policy_id"]


@commands.command("validation-report")
def validation_report(
    policy: PolicyRef, standard: Standard, html: File = None, pdf: File = None, as_json: AsJson = False
) -> None:
    """Write all the evidence on a policy as one document, with what your role may see."""
    if not (html or pdf or as_json):
        raise BadInput("No file is named.", field="--html", remedy="Give --html FILE, --pdf FILE or --json.")
    client = connect()
    policy_id = _policy_id(client, policy, standard)
    if html:
        html.write_bytes(client.validation_report(policy_id, standard, "html"))
    if pdf:
        pdf.write_bytes(client.validation_report(policy_id, standard, "pdf"))
    if as_json:
        typer.echo(client.validation_report(policy_id, standard, "json"))
    else:
        say(*(f"Wrote {file}." for file in (html, pdf) if file))


@commands.command("sign-off")
def sign_off(
    policy: PolicyRef,
    standard: Standard,
    comment: Annotated[str, typer.Option(metavar="TEXT", help="Why.")],
    approve: Annotated[bool, typer.Option("--approve")] = False,
    reject: Annotated[bool, typer.Option("--reject")] = False,
    condition: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Repeat it for more.")] = None,
    evidence: Annotated[
        str | None, typer.Option(metavar="HASH", help="The evidence digest that you read.")
    ] = None,
    overrule: Annotated[bool, typer.Option("--overrule", help="Also set aside others' rejections.")] = False,
    as_json: AsJson = False,
) -> None:
    """Approve or reject a policy on its present evidence. For validators who did not submit it."""
    if approve == reject:
        raise BadInput("One decision is needed.", field="--approve", remedy="Give --approve or --reject.")
    client, terms = connect(), {"conditions": condition or [], "evidence": evidence, "overrule": overrule}
    review = client.sign_off(
        _policy_id(client, policy, standard), standard, "approve" if approve else "reject", comment, **terms
    )
    answer(review, as_json, _show)


@commands.command()
def finding(
    policy: PolicyRef,
    standard: Standard,
    text: Annotated[str, typer.Option("--text", metavar="TEXT")],
    severity: Annotated[str, typer.Option(metavar="low|medium|high")] = "medium",
    as_json: AsJson = False,
) -> None:
    """Record a finding, for the validation report. For validators."""
    client = connect()
    answer(client.add_finding(_policy_id(client, policy, standard), standard, text, severity), as_json, _show)


def _show(review: Document) -> None:
    say(f"Approvals that stand: {review['approvals']}. Needed: {review['approvals_needed']}.")
    say(
        *(
            f"  {each['by']}: {each['decision']} ({each['status']}). {each['comment']}"
            for each in review["sign_offs"]
        )
    )
    say(*(f"  Finding of {each['by']} ({each['severity']}): {each['text']}" for each in review["findings"]))
