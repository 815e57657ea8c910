"""Every failure that a user can act on. The API serves them as problem documents."""

import errno
from functools import partial
from typing import Any, ClassVar, Self


class CLDDError(Exception):
    """What went wrong, the field at fault if there is one, and what to do about it."""

    status: int = 500
    default_code: ClassVar[str] = "internal-error"

    def __init__(self, detail: str, *, remedy: str, field: str | None = None, code: str | None = None):
        super().__init__(detail)
        self.detail = detail
        self.remedy = remedy
        self.field = field
        self.code = code or self.default_code

    def __str__(self) -> str:
        where = f"{self.field}: " if self.field else ""
        return f"{where}{self.detail} {self.remedy}"

    def __reduce__(self) -> tuple[Any, ...]:
        """So that an error keeps its fields on its way out of a child process."""
        return partial(Exception.__new__, type(self)), self.args, self.__dict__

    def problem(self) -> dict[str, str | int | None]:
        """The error as an RFC 9457 document."""
        return {
            "type": f"urn:cldd:problem:{self.code}",
            "title": self.code.replace("-", " ").capitalize(),
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
            "field": self.field,
            "remedy": self.remedy,
        }


class Unauthenticated(CLDDError):
    status = 401
    default_code = "unauthenticated"


class Forbidden(CLDDError):
    status = 403
    default_code = "forbidden"


class NotFound(CLDDError):
    status = 404
    default_code = "not-found"


class Conflict(CLDDError):
    status = 409
    default_code = "conflict"


class JobFailed(Conflict):
    default_code = "job-failed"


class Tampered(Conflict):
    default_code = "evidence-altered"

    @classmethod
    def of(cls, what: str) -> Self:
        remedy = "Run `cldd verify`, and restore the database from a backup."
        return cls(f"{what} does not match its digest.", remedy=remedy)


class TooLarge(CLDDError):
    status = 413
    default_code = "too-large"


class BadInput(CLDDError):
    status = 422
    default_code = "bad-input"


class Busy(CLDDError):
    """The request was not begun, and may be sent again."""

    status = 429
    default_code = "busy"


class Unavailable(CLDDError):
    status = 503
    default_code = "unavailable"


def is_full_disk(error: BaseException | None) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
