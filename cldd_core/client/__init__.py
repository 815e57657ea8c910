"""The typed Python client. It imports numpy and pandas only for the calls that take or give a DataFrame."""

from cldd_core.client.client import Client
from cldd_core.client.estimators import recipe_from
from cldd_core.client.report import Report

__all__ = ["Client", "Report", "recipe_from"]
