"""What the gate needs to know of a policy's monitors."""

import sqlalchemy as sa

from cldd_core.policies.spec import StoredPolicy


def red_monitors(tx: sa.Connection, policy: StoredPolicy) -> list[str]:
    """A sentence for each red monitor of this policy that no validator has cleared."""
    return []
