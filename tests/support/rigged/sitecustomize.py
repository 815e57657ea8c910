"""On the PYTHONPATH of the processes that fault tests start. No route can ask for the kind that it adds."""

import os

import cldd_core
from cldd_core.kinds import KINDS

KINDS["rigged"] = KINDS["sweep"]._replace(job="rigged_kind:RIGGED")
cldd_core.__version__ = os.environ.get("RIGGED_VERSION", cldd_core.__version__)
