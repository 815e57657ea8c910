"""One serialisation for everything that is hashed, stored or served."""

import hashlib
import json
from typing import Any

from pydantic_core import to_jsonable_python


def canonical_bytes(value: object) -> bytes:
    """JSON with sorted keys and no spaces. NaN is an error: an undefined figure is null."""
    plain = to_jsonable_python(value, inf_nan_mode="constants", fallback=_from_numpy)
    return json.dumps(plain, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


def _from_numpy(value: Any) -> object:
    if not hasattr(value, "tolist"):
        raise ValueError(f"a {type(value).__name__} is not data")
    return value.tolist()


def digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def digest_of(value: object) -> str:
    return digest(canonical_bytes(value))


def content_id(prefix: str, *parts: object) -> str:
    """An ID that the same content always gets, such as `book_3f2a...`."""
    return f"{prefix}_{hashlib.sha256(canonical_bytes(parts)).hexdigest()[:24]}"
