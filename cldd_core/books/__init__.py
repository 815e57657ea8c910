"""Loan books: read from the files that lenders keep, and checked before use."""
