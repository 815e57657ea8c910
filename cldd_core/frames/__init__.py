"""Blind holdouts of real loans: freezing one, checking it, and following its late labels."""
