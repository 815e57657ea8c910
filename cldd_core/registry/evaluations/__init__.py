"""Accepting an evaluation, judging one again, and releasing its detail."""
