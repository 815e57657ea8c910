"""A release packet: all that a promotion rested on, in one file that can be checked with no database."""

import json
from collections.abc import Iterator
from typing import Any

from cldd_core.canonical import canonical_bytes, content_id, digest_of
from cldd_core.errors import BadInput
from cldd_core.frames.spec import FrozenFrame, LabelState
from cldd_core.gate import sign_offs
from cldd_core.gate.decide import decide
from cldd_core.gate.evidence import DetailExcerpt, Evaluation, Evidence, Holdout, Qualification
from cldd_core.gate.sign_offs import SIGNED, SignOff
from cldd_core.gate.signatures import Signature, sign
from cldd_core.gate.spec import GateAnswer, Promotion
from cldd_core.gate.standard import Standard
from cldd_core.policies.spec import Policy
from cldd_core.records.ledger import Head
from cldd_core.spec import Digest, Spec

FORMAT = "cldd-release-packet-1"

Document = dict[str, Any]


class Content(Spec):
    """Each document is as it was stored, so it still has the digest that its ledger entry gives."""

    promotion: Promotion
    gate: GateAnswer
    policy: Document
    standard: Document
    qualification: Document | None
    evaluation: Document | None
    detail: Document | None
    frame: Document | None
    live_digest: Digest | None
    ledger: list[Document]
    """Every entry about those documents, the frame's access ledger included."""
    ledger_head: Head


class PacketVerification(Spec):
    ok: bool
    digest: Digest | None
    """To compare with the promotion's `packet_digest`, which the ledger keeps."""
    promotion: Promotion | None
    head: Head | None
    signed_by: str | None = None
    """The key that the packet names. Compare it with the service's."""
    faults: list[str]


def seal(content: Content, secret: bytes) -> tuple[bytes, str]:
    """The file, and the digest that the ledger keeps of it."""
    sealed = digest_of(content)
    return canonical_bytes(
        {"format": FORMAT, "digest": sealed, "content": content, "signature": sign(secret, sealed)}
    ), sealed


def verify(file: bytes, expected_digest: str | None = None, key: str | None = None) -> PacketVerification:
    try:
        packet = json.loads(file)
        recognised = packet["format"] == FORMAT
    except ValueError, KeyError, TypeError, RecursionError:
        recognised = False
    if not recognised:
        raise BadInput("This is not a release packet.", field="FILE", remedy="Export one with `cldd packet`.")
    faults, found, content, signature = [], None, None, None
    try:
        found = digest_of(packet["content"])
        if found != packet["digest"]:
            faults.append("The packet does not match its own digest.")
        if expected_digest not in (None, found):
            faults.append("The packet does not have the digest that was expected.")
        if "signature" in packet:
            signature = Signature.model_validate(packet["signature"])
            if not signature.covers(found):
                faults.append("The signature is not of this packet.")
            if key and key.strip().lower() != signature.public_key:
                faults.append("The packet was signed with another key.")
        elif key and not expected_digest:
            faults.append("The packet is not signed. One from before packets were signed needs its digest.")
        content = Content.model_validate(packet["content"])
        faults.extend(_faults(content))
    except ValueError, LookupError, TypeError, AttributeError:
        faults.append("A part of the packet is missing or malformed.")
    return PacketVerification(
        ok=not faults,
        digest=found,
        promotion=content.promotion if content else None,
        head=content.ledger_head if content else None,
        signed_by=signature.public_key if signature else None,
        faults=faults,
    )


def _faults(content: Content) -> Iterator[str]:
    hashes = {content.ledger_head.seq: content.ledger_head.hash}
    for entry in content.ledger:
        intact = digest_of({key: value for key, value in entry.items() if key != "hash"}) == entry["hash"]
        if not intact or hashes.setdefault(entry["seq"], entry["hash"]) != entry["hash"]:
            yield f"Ledger entry {entry['seq']} was edited."
        if entry["seq"] > content.ledger_head.seq or hashes.get(entry["seq"] - 1) not in (
            None,
            entry["previous"],
        ):
            yield f"Ledger entry {entry['seq']} does not fit the chain."

    def recorded(subject: str | None, action: str) -> list[Document]:
        return [e["facts"] for e in content.ledger if (e["subject"], e["action"]) == (subject, action)]

    team, standard_id = content.promotion.team, content_id("standard", digest_of(content.standard))
    documents = [
        ("policy", content.policy, content.promotion.policy_id, "policy.added", "digest"),
        ("standard", content.standard, standard_id, "standard.added", "digest"),
    ]
    for name, report in (("qualification", content.qualification), ("evaluation", content.evaluation)):
        documents += [(name, report, report["id"], "report.sealed", "digest")] if report else []
    holdout = None
    if content.evaluation:
        frame_id = content.evaluation["frame_id"]
        documents.append(
            ("detail", content.detail or {}, content.evaluation["id"], "report.sealed", "detail_digest")
        )
        documents.append(("frame", content.frame or {}, frame_id, "frame.added", "digest"))
        labels = recorded(frame_id, "frame.labelled")[-1]["labels"]
        overlaps = [facts["fault"] for facts in recorded(frame_id, "frame.overlapped") if facts["of"] == team]
        amended = [{"manifest": facts["manifest"]} for facts in recorded(frame_id, "frame.amended")]
        holdout = Holdout(
            FrozenFrame.model_validate({**(content.frame or {}), **(amended[-1] if amended else {})}),
            LabelState.model_validate({key: labels[key] for key in LabelState.model_fields}),
            blind=not recorded(frame_id, "frame.unblinded"),
            evaluation=Evaluation.of(content.evaluation),
            figures=DetailExcerpt.of(content.detail),
            overlap=next(iter(overlaps), None),
            live_digest=content.live_digest,
            # A promotion is checked by the metrics of its own day.
            metric_revision=content.evaluation["metric_revision"],
        )
    for name, document, subject, action, key in documents:
        if digest_of(document) not in [facts[key] for facts in recorded(subject, action)]:
            yield f"The {name} does not match its ledger entry."

    policy = Policy.model_validate(content.policy).stored(content.promotion.policy_id or "", team)
    standard = Standard.model_validate(content.standard)
    signed = tuple(
        sign_offs.recorded(SignOff, facts)
        for facts in recorded(sign_offs.subject_of(policy, standard_id), SIGNED)
    )
    answer = decide(
        Evidence(policy, standard, Qualification.of(content.qualification), holdout, sign_offs=signed)
    )
    promotion = content.promotion
    if not answer.eligible or (answer.standard, answer.reports) != (promotion.standard, promotion.reports):
        yield f"On this evidence the gate does not support the promotion ({answer.decision})."
