"""Who may do what, and whose records they see."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any

import sqlalchemy as sa

from cldd_core.errors import Forbidden, NotFound
from cldd_core.records.token import Role
from cldd_core.store import ledger


class Permission(Enum):
    SUBMIT = "add books or policies, or run jobs"
    GOVERN = "write standards or frames, read their outcomes, or sign off"
    AUDIT = "verify the evidence"
    PROMOTE = "promote or roll back a policy"
    ADMINISTER = "manage tokens or read metrics"


# Any role may read the records that it can see, and ask the gate.
GRANTED: dict[Permission, tuple[Role, ...]] = {
    Permission.SUBMIT: ("admin", "validator", "developer"),
    Permission.GOVERN: ("admin", "validator"),
    Permission.AUDIT: ("admin", "validator", "auditor"),
    Permission.PROMOTE: ("admin", "validator", "gate"),
    Permission.ADMINISTER: ("admin",),
}

NO_TEAM = ""
"""No token can have this team, so only validators and admins see what is filed under it."""


@dataclass(frozen=True)
class Caller:
    actor: str
    role: Role
    team: str

    @property
    def oversees(self) -> bool:
        """Whether the caller sees everything, blind outcomes included, as validators and admins do."""
        return self.role in GRANTED[Permission.GOVERN]

    def require(self, permission: Permission) -> None:
        if self.role not in GRANTED[permission]:
            remedy = f"Use a token with the role {' or '.join(GRANTED[permission])}."
            raise Forbidden(f"The role {self.role} may not {permission.value}.", remedy=remedy)

    def sees(self, table: sa.Table) -> sa.ColumnElement[bool]:
        if (
            self.role == "auditor"
        ):  # every team's records, but none of those that validators keep to themselves
            return table.c.team != NO_TEAM
        return sa.true() if self.oversees else table.c.team == self.team

    def team_for(self, owners: Iterable[str]) -> str:
        """Choose the team for new work. Work on another team's records gets none, so it stays private."""
        return self.team if set(owners) <= {self.team} else NO_TEAM

    def fetch(self, tx: sa.Connection, query: sa.Select[*tuple[Any, ...]], what: str, key: str) -> Any:
        """The row of `query` with this ID. Another team's row looks exactly like a missing one."""
        table = query.selected_columns[0].table
        row = tx.execute(query.where(table.c.id == key, self.sees(table))).first()
        if row is None:
            remedy = "Check the ID, and that your token is for the team that owns it."
            raise NotFound(f"There is no {what} {key}.", field=f"{what}_id", remedy=remedy)
        return row

    def newest(
        self, tx: sa.Connection, query: sa.Select[*tuple[Any, ...]], limit: int, offset: int
    ) -> list[Any]:
        """A page of the rows of `query` that this caller sees, newest first."""
        table = query.selected_columns[0].table
        ordered = query.where(self.sees(table)).order_by(table.c.created_at.desc(), table.c.id)
        return list(tx.execute(ordered.limit(limit).offset(offset)))

    def record(self, tx: sa.Connection, action: str, subject: str, team: str | None, **facts: object) -> None:
        ledger.append(tx, self.actor, action, subject, team, {"role": self.role, **facts})


LOCAL_ADMIN = Caller("local", "admin", "default")
"""Whoever runs a command on the database itself, with no service in between."""
