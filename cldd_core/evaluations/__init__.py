"""Judging a trained model on a blind frame, and planning how many loans that takes."""
