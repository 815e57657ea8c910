"""Uploaded tables. They are only ever in files with no name, so that a crash leaves none behind."""

from collections.abc import Callable
from io import IOBase
from typing import IO, cast

from cldd_core.books.spec import MAX_FILE_BYTES
from cldd_service.api.context import Service
from cldd_service.api.errands import with_database

MAX_UPLOAD_BYTES = MAX_FILE_BYTES + 2**20  # the file, and the form around it


def read_apart[Result](service: Service, use_case: Callable[..., Result], *args: object) -> Result:
    """Call a use case with the database and `args`, of which one may be an upload's `file`."""
    if not service.readers.in_children:
        return use_case(service.db, *args)
    file = next((arg for arg in args if isinstance(arg, IOBase)), None)
    return service.readers.run(  # type: ignore[no-any-return]
        with_database, use_case, *args, file=cast("IO[bytes] | None", file)
    )
