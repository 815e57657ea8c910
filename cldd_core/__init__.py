"""The science and the evidence store behind cldd-service."""

__version__ = "0.1.0"
