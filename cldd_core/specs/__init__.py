"""Frozen descriptions of requests and results. Data only: nothing here imports numpy."""
