"""Judging a trained model on a blind frame of real loans. Pure: specs and data in, results out."""
