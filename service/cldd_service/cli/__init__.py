"""The `cldd` command. It starts quickly because each command imports only what it uses."""

import atexit
import gc

import typer

from cldd_service.cli import (
    books,
    committee,
    evaluations,
    forecasts,
    frames,
    frontier,
    gate,
    jobs,
    ledger,
    mlflow_alias,
    monitors,
    operate,
    policies,
    tokens,
)
from cldd_service.cli.session import close_afterwards, run

app = typer.Typer(
    name="cldd",
    help="How far can a probability-of-default model be trusted on applicants with no labels?\n\n"
    "Commands call the service at CLDD_URL with CLDD_TOKEN or, without those, run it themselves.\n\n"
    "Exit status: 0 done or eligible, 1 held or failed verification, 2 bad input, "
    "3 service unreachable or job failed.",
    callback=close_afterwards,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in (
    jobs,
    frontier,
    forecasts,
    evaluations,
    gate,
    committee,
    ledger,
    books,
    policies,
    frames,
    monitors,
    tokens,
    mlflow_alias,
    operate,
):
    app.add_typer(module.commands)


def main() -> None:
    # Imports make many objects and little garbage. Collecting it took a fifth of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    run(app)
