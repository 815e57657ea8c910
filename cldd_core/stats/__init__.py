"""Metrics, exact bounds and random streams. Arrays in, numbers out."""
