"""Watching a live model as its outcomes arrive."""
