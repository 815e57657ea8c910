"""Choosing a cutoff on a book, with a bound on the bad rate that it accepts."""
