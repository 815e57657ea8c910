"""Monitors: adding, updating and clearing them."""
