"""Uploaded tables."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fastapi import UploadFile

from cldd_core.books.spec import MAX_FILE_BYTES

MAX_UPLOAD_BYTES = MAX_FILE_BYTES + 2**20  # the file, and the form around it


@contextmanager
def on_disk(upload: UploadFile) -> Iterator[Path]:
    """Save an upload under a name that the service chooses, for readers that need a path."""
    with tempfile.TemporaryDirectory(prefix="cldd-") as folder:
        path = Path(folder, "upload")
        with path.open("wb") as copy:
            shutil.copyfileobj(upload.file, copy, 2**20)
        yield path
