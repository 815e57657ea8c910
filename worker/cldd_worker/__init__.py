"""Workers: claim a unit, run it, commit its result.

A `Runner` holds the lease and makes every write. The computing happens in its `UnitProcess`, which it
can watch and replace. `Slots` is a set of runners, woken by the `Dispatcher` directly or through Celery.
"""
