"""Workers: claim a unit, run it, commit its result."""
