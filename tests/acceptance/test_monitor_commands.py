"""`cldd monitor`, with no service running."""

import base64

import pytest

from benchmarks.monitoring.lenders import SPEC, extract, month_end
from tests.support.monitoring import BOOK, RED_MONTH, receiver


@pytest.mark.slow
def test_a_red_update_exits_1_says_why_and_reaches_the_webhook(shell):
    monitor = shell.json("monitor", "add", shell.spec("monitor.json", SPEC))["id"]
    extract(BOOK, RED_MONTH).to_csv(shell.folder / "loans.csv", index=False)
    with receiver() as heard:
        hook = {"CLDD_WEBHOOK_URL": heard.url, "CLDD_WEBHOOK_SECRET": base64.b64encode(bytes(32)).decode()}
        done = shell.run(
            "monitor", "update", monitor, "loans.csv", "--as-of", month_end(RED_MONTH), status=1, **hook
        )
    assert "Red: defaults are above the PDs" in done.stdout
    assert [each["type"] for each in heard.taken] == ["monitor.updated", "report.sealed"]
    assert "cards-live is red as of 2021-10-31" in shell.run("monitor", "show", monitor).stdout
