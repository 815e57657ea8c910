"""The Python client. It loads pydantic, numpy and pandas only for the calls that need them."""

from cldd_core.client.books import BookCalls
from cldd_core.client.committee import CommitteeCalls
from cldd_core.client.estimators import recipe_from
from cldd_core.client.evaluations import EvaluationCalls
from cldd_core.client.forecasts import ForecastCalls
from cldd_core.client.frames import FrameCalls
from cldd_core.client.frontier import FrontierCalls
from cldd_core.client.gate import GateCalls
from cldd_core.client.monitors import MonitorCalls
from cldd_core.client.records import RecordCalls
from cldd_core.client.report import Report

__all__ = ["Client", "Report", "recipe_from"]


class Client(
    EvaluationCalls,
    ForecastCalls,
    BookCalls,
    FrontierCalls,
    FrameCalls,
    GateCalls,
    CommitteeCalls,
    MonitorCalls,
    RecordCalls,
):
    """One method for each thing that a user asks of the service. Errors are those of `cldd_core.errors`.

    Wherever an ID is wanted, the object that has it will do. A table is a DataFrame or a file's path.
    A call that starts a job returns at once, with a `Report` that waits when it is read.
    """
