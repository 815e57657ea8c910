"""Jobs, the ledger and tokens."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cldd_core.client.calls import Calls, Ref, id_of, in_path

if TYPE_CHECKING:
    from cldd_core.records.job import Job
    from cldd_core.records.ledger import LedgerPage, Verification
    from cldd_core.records.token import IssuedToken, Token


class RecordCalls(Calls):
    def jobs(self) -> list[Job]:
        return self._get("records.job:Job", "/v1/jobs")

    def ledger(self, subject: Ref | None = None, after: int = 0) -> LedgerPage:
        """Entries, oldest first.

        subject: Give only those about this.
        after: The number of the entry to start after.
        """
        return self._get(
            "records.ledger:LedgerPage", "/v1/ledger", subject=subject and id_of(subject), after=after
        )

    def verify(self, head: str | None = None) -> Verification:
        """Check the ledger, and all stored evidence against it.

        head: One kept from an earlier check, as SEQ:HASH. It must still be in the chain.
        """
        return self._get("records.ledger:Verification", "/v1/verification", head=head)

    def create_token(
        self, role: str, team: str, name: str | None = None, days: float | None = 90
    ) -> IssuedToken:
        """Issue a token, which cannot be shown again.

        role: "admin", "validator", "developer" or "gate".
        team: Whose records it sees.
        name: Who will hold it, for the ledger.
        days: Until it expires, or None for never.
        """
        request = {"role": role, "team": team, "name": name, "expires_in_days": days}
        return self._read("records.token:IssuedToken", self._post("/v1/tokens", request, repeatable=False))

    def tokens(self) -> list[Token]:
        return self._get("records.token:Token", "/v1/tokens")

    def revoke_token(self, token: Ref) -> Token:
        """token: Its ID, not its secret."""
        return self._read("records.token:Token", self._post(f"/v1/tokens/{in_path(token)}/revoke"))
