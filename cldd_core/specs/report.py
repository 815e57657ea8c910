"""What every sealed report has in common."""

from datetime import datetime
from typing import Any

from pydantic import ConfigDict

from cldd_core.specs.base import Digest, Id, Spec


class Report(Spec):
    """The fields of every report. Each kind adds its own beside them."""

    model_config = ConfigDict(extra="allow")

    id: Id
    kind: str
    request: dict[str, Any]
    """The request, with every default filled in."""
    seeds: dict[str, Any]
    versions: dict[str, str]
    """The product and the numerical libraries that computed it."""
    sealed_at: datetime
    rows_digest: Digest
    """The digest of the report's `rows.csv`."""
