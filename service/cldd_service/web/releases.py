from typing import Any

from fastapi import Request, Response, UploadFile

from cldd_core.errors import Conflict, TooLarge
from cldd_core.gate import packet
from cldd_core.gate.spec import Promotion, PromotionRequest, RollbackRequest
from cldd_core.policies.spec import StoredPolicy
from cldd_core.registry import catalog, live, policies, promotions, standards
from cldd_core.registry.access import Permission
from cldd_core.render import words
from cldd_core.render.blocks import Bullets, Section
from cldd_core.spec import Digest, Id, Spec, Text
from cldd_service.api.context import Db, Who
from cldd_service.web.finding import Searched, found
from cldd_service.web.forms.fields import Prose
from cldd_service.web.forms.page import Form, Visit, form_page
from cldd_service.web.site import PageNumber, download, show, signed_in_router

MAX_PACKET_BYTES = 64 * 2**20

router = signed_in_router()


class PacketUpload(Spec):
    packet: UploadFile
    digest: Digest | None = None


class Reason(Spec):
    reason: Text


@router.get("/releases")
def list_releases(request: Request, db: Db, caller: Who, search: Searched, page: PageNumber = 1) -> Response:
    listing = found(db, caller, catalog.RELEASES, search, page)
    records = [live.get(db, caller, each.id) for each in listing.rows]
    return show(
        request, "releases.html", listing=listing, search=search, records=records, live=live.live(db, caller)
    )


@router.post("/releases/{promotion_id}/packet.json")
def download_packet(db: Db, caller: Who, promotion_id: Id) -> Response:
    """This is a POST because the ledger records it as a reading of the evaluation's detail."""
    sealed = promotions.read_packet(db, caller, promotion_id)
    return download(sealed.content, f"{promotion_id}.json", "application/json")


@form_page(router, "/releases/check", None, uploads=True)
def check_packet(visit: Visit) -> Form[Any]:
    key = promotions.signing_key(visit.db).public_key

    def check(given: PacketUpload) -> list[Section]:
        if (given.packet.size or 0) > MAX_PACKET_BYTES:
            raise TooLarge("It is larger than any packet.", field="packet", remedy="Choose a release packet.")
        result = packet.verify(given.packet.file.read(), given.digest, key)
        if not (result.ok and (record := result.promotion)):
            return [Section("The packet cannot be trusted", "", [Bullets("", result.faults)])]
        said = [
            "This service signed it." if result.signed_by else "It has the digest that you gave.",
            f"Its evidence supports the promotion of {words.moment(record.at)}, under “{record.standard}”.",
        ]
        return [Section("The packet is genuine", "", [Bullets("", said)])]

    lead = f"A packet holds all that a promotion rested on. This service signs with the public key {key}."
    return Form("Check a packet", lead, PacketUpload, "Check it", check, "/releases")


@form_page(router, "/policies/{policy_id}/promote", Permission.PROMOTE)
def promote(visit: Visit) -> Form[Any]:
    policy, standard, current = _slot(visit)
    champion = current.policy_id if current else None
    if champion == policy.id:
        raise Conflict(
            f"“{policy.name}” is live already.", remedy="Nothing is left to do.", code="already-live"
        )

    def act(_: Spec) -> str:
        # The champion that the reader was told of, so that one promoted meanwhile is not replaced unseen.
        told = visit.entered.one("incumbent_id") or None
        request = PromotionRequest.parse({"policy_id": policy.id, "standard": standard, "incumbent_id": told})
        promotions.promote(visit.db, visit.caller, request)
        return "/releases"

    replaces = (
        f"It replaces “{visit.name(champion)}”, which is live now." if champion else "Nothing is live now."
    )
    return Form(
        f"Promote “{policy.name}”",
        f"Under the standard “{standard}”. {replaces} The gate is asked again first.",
        Spec,
        "Promote",
        act,
        f"/policies/{policy.id}",
        warning="The promotion and its evidence stay on record. A rollback can restore what it replaced.",
        carried={"incumbent_id": champion or ""},
    )


@form_page(router, "/policies/{policy_id}/rollback", Permission.PROMOTE)
def roll_back(visit: Visit) -> Form[Any]:
    policy, standard, current = _slot(visit)
    if current is None or current.policy_id != policy.id:
        raise Conflict(f"“{policy.name}” is not live.", remedy="Releases shows what is.", code="not-live")
    restored = current.falls_back_to and live.get(visit.db, visit.caller, current.falls_back_to).policy_id

    def act(given: Reason) -> str:
        request = RollbackRequest(policy_id=policy.id, standard=standard, reason=given.reason)
        promotions.roll_back(visit.db, visit.caller, request)
        return "/releases"

    after = (
        f"“{visit.name(restored)}” is restored, without asking the gate."
        if restored
        else "Nothing will be live."
    )
    return Form(
        f"Roll back “{policy.name}”",
        f"It is withdrawn. {after}",
        Reason,
        "Roll back",
        act,
        f"/policies/{policy.id}",
        warning="To go live again, it must be eligible then and be promoted anew.",
        controls={"reason": Prose},
    )


def _slot(visit: Visit) -> tuple[StoredPolicy, str, Promotion | None]:
    """The policy, the standard's name, and the record in force in its slot."""
    policy = policies.get(visit.db, visit.caller, visit.ids["policy_id"])
    with visit.db.read() as tx:
        standard = standards.find(tx, visit.query.get("standard", "")).spec
        return policy, standard.name, live.record_in(tx, policy.team, standard.slot)
