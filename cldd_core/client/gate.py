"""Standards, the gate's answer, and what is live."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Any

from cldd_core.client.calls import Calls, Ref, id_of, in_path

if TYPE_CHECKING:
    from cldd_core.gate.spec import GateAnswer, Promotion
    from cldd_core.gate.standard import StoredStandard

_ANSWER, _PROMOTION, _STANDARD = "gate.spec:GateAnswer", "gate.spec:Promotion", "gate.standard:StoredStandard"


class GateCalls(Calls):
    def add_standard(self, name: str, **spec: Any) -> StoredStandard:
        """Publish what a release must show.

        name: It keeps this content for ever.
        spec: `frontier`, `holdout` or both.
        """
        return self._read(_STANDARD, self._post("/v1/standards", {"name": name, **spec}))

    def standard(self, name: str) -> StoredStandard:
        """name: A published standard's."""
        return self._get(_STANDARD, f"/v1/standards/{in_path(name)}")

    def standards(self) -> list[StoredStandard]:
        return self._get(_STANDARD, "/v1/standards")

    def gate(self, policy: Ref | dict[str, Any], standard: str) -> GateAnswer:
        """Whether a policy is eligible, with every reason if it is not.

        policy: A stored policy, or a policy's spec, which is not stored.
        standard: The standard's name.
        """
        if isinstance(policy, dict):
            return self._read(_ANSWER, self._post("/v1/gate", {"policy": policy, "standard": standard}))
        return self._get(_ANSWER, "/v1/gate", policy=id_of(policy), standard=standard)

    def promote(self, policy: Ref, standard: str, incumbent: Ref | None = None) -> Promotion:
        """Put a challenger live. The request is never sent twice.

        policy: It must be eligible.
        standard: The standard's name.
        incumbent: The champion that it replaces, if one is live.
        """
        request = {
            "policy_id": id_of(policy),
            "standard": standard,
            "incumbent_id": incumbent and id_of(incumbent),
        }
        return self._read(_PROMOTION, self._post("/v1/promotions", request, repeatable=False))

    def roll_back(self, policy: Ref, standard: str, reason: str) -> Promotion:
        """Restore what the live policy replaced.

        policy: The live policy.
        standard: The standard under which it went live.
        reason: For the ledger.
        """
        request = {"policy_id": id_of(policy), "standard": standard, "reason": reason}
        return self._read(_PROMOTION, self._post("/v1/rollbacks", request, repeatable=False))

    def history(self, at: datetime | str | None = None) -> list[Promotion]:
        """Promotions and rollbacks, newest first.

        at: Give only what was live at this time.
        """
        return self._get(_PROMOTION, "/v1/promotions/live" if at else "/v1/promotions", at=at)

    def packet(self, promotion: Ref) -> bytes:
        """The file that `cldd verify` checks offline. For validators.

        promotion: The promotion whose evidence it holds.
        """
        return self.connection.get(f"/v1/promotions/{in_path(promotion)}/packet").content
