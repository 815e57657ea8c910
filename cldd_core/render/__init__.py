"""Sealed reports as pages for people. A page is a pure function of the sealed JSON."""
