"""Populations in which every outcome is known, the declines' included."""
