"""From a sealed report to the blocks of its page, which the browser and the terminal both draw."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name

from cldd_core.canonical import digest
from cldd_core.errors import Tampered
from cldd_core.kinds import KINDS
from cldd_core.records.job import SealedReport
from cldd_core.render.blocks import Page
from cldd_core.render.naming import with_names


@dataclass(frozen=True)
class Sheet:
    """A page, with the sealed report that it describes and that report's digest."""

    page: Page
    report: SealedReport
    digest: str


def sheet(sealed: bytes, detail: bytes | None = None, names: Mapping[str, str] | None = None) -> Sheet:
    report = SealedReport.model_validate_json(sealed)
    if detail and digest(detail) != json.loads(sealed).get("detail_digest"):
        raise Tampered.of(f"The detail of {report.id}")
    documents = [own_fields(document) for document in (sealed, detail) if document]
    describe: Callable[..., Page] = resolve_name(KINDS[report.kind].page)
    page = describe(*documents)
    return Sheet(with_names(page, names) if names else page, report, digest(sealed))


def own_fields(sealed: bytes) -> dict[str, object]:
    """Parse a sealed document, dropping the fields that sealing added."""
    added = (SealedReport.model_fields.keys() - {"request", "seeds"}) | {"detail_digest", "salt"}
    return {key: value for key, value in json.loads(sealed).items() if key not in added}
