"""Bearer tokens and the roles that they carry."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from cldd_core.spec import Id, Name, Spec

Role = Literal["admin", "validator", "developer", "gate", "auditor"]


class TokenRequest(Spec):
    role: Role
    team: Name
    name: Name | None = None
    """Who or what will hold it. The ledger shows this."""
    expires_in_days: Annotated[float, Field(gt=0, le=3650)] | None = 90
    """Null for a token that never expires."""


class Token(Spec):
    id: Id
    role: Role
    team: str
    name: str | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class IssuedToken(Token):
    token: str
    """Shown once. The service keeps only its hash."""
