"""The validation report, findings and sign-offs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from cldd_core.client.calls import Calls, Ref, id_of

if TYPE_CHECKING:
    from cldd_core.gate.sign_offs import Review
    from cldd_core.gate.signatures import PublicKey

_REVIEW = "gate.sign_offs:Review"


class CommitteeCalls(Calls):
    def validation_report(
        self, policy: Ref, standard: str, form: Literal["html", "pdf", "json"] = "html"
    ) -> bytes:
        """One document with all the evidence that your role may see.

        policy: A stored policy.
        standard: The standard's name.
        form: The kind of file.
        """
        path = "/v1/validation-report" + ("" if form == "json" else f".{form}")
        return self.connection.get(path, policy=id_of(policy), standard=standard).content

    def sign_off(
        self, policy: Ref, standard: str, decision: Literal["approve", "reject"], comment: str, **spec: Any
    ) -> Review:
        """Approve or reject a policy on its present evidence. For validators.

        policy, standard: What is decided on.
        decision, comment: The decision, and why.
        spec: `conditions`, `evidence` or `overrule`.
        """
        request = {"policy_id": id_of(policy), "standard": standard, "decision": decision, "comment": comment}
        return self._read(_REVIEW, self._post("/v1/sign-offs", request | spec))

    def add_finding(self, policy: Ref, standard: str, text: str, severity: str = "medium") -> Review:
        """Record a finding. For validators.

        policy, standard: What it is about.
        text, severity: The finding, and its weight: "low", "medium" or "high".
        """
        request = {"policy_id": id_of(policy), "standard": standard, "text": text, "severity": severity}
        return self._read(_REVIEW, self._post("/v1/findings", request))

    def review(self, policy: Ref, standard: str) -> Review:
        """Findings and sign-offs.

        policy, standard: What they are about.
        """
        return self._get(_REVIEW, "/v1/sign-offs", policy=id_of(policy), standard=standard)

    def public_key(self) -> PublicKey:
        """The key with which release packets are signed."""
        return self._get("gate.signatures:PublicKey", "/v1/public-key")
