"""Telling the operator's address what has happened. Messages are signed as Standard Webhooks describes."""

import base64
import hmac
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import httpx2 as httpx
from pydantic import BeforeValidator, Field, HttpUrl, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from cldd_core.errors import BadInput
from cldd_core.registry import announcements
from cldd_core.spec import invalid
from cldd_core.store import outbox
from cldd_core.store.database import Database
from cldd_core.store.failures import Outage
from cldd_core.store.outbox import Message

LOOK_EVERY_SECONDS = 1.0
TIMEOUT_SECONDS = 5
LEASE_SECONDS = 60
FAREWELL_SECONDS = 10
RETRY_PAUSES = (1, 5, 30, 120, 600, 1800, 3600, 7200, *[21_600] * 12)
"""A little over three days in all."""
SHORTEST_KEY = 24

log = logging.getLogger(__name__)


def _key(secret: str) -> bytes:
    try:
        key = base64.b64decode(secret.strip().removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if len(key) < SHORTEST_KEY:
        raise ValueError(
            f"Give {SHORTEST_KEY} or more random bytes in base64, as `openssl rand -base64 32` does"
        )
    return key


class WebhookSettings(BaseSettings):
    """Only the environment sets these, so that no caller of the API can aim the service at an address."""

    model_config = SettingsConfigDict(env_prefix="CLDD_WEBHOOK_", env_ignore_empty=True, frozen=True)

    url: HttpUrl | None = Field(None, repr=False)
    secret: Annotated[bytes, BeforeValidator(_key)] | None = Field(None, repr=False)

    @classmethod
    def from_environment(cls) -> WebhookSettings:
        try:
            settings = cls()
        except ValidationError as error:
            errors = error.errors(include_input=False)  # both may be secrets
            raise invalid([{**e, "loc": [f"CLDD_WEBHOOK_{e['loc'][0]}".upper()]} for e in errors]) from None
        if settings.url and not settings.secret:
            remedy = "Set it to the output of `openssl rand -base64 32`, and give that to the receiver."
            raise BadInput("A webhook's messages must be signed.", field="CLDD_WEBHOOK_SECRET", remedy=remedy)
        return settings


@contextmanager
def delivering(db: Database) -> Iterator[None]:
    settings = WebhookSettings.from_environment()
    if not (settings.url and settings.secret):
        yield
        return
    announcements.start(db)
    stopping, courier = threading.Event(), Courier(db, str(settings.url), settings.secret)

    def deliver() -> None:
        while not stopping.wait(LOOK_EVERY_SECONDS):
            courier.do_round()
        courier.do_round()  # a command that runs the service itself may end within one tick

    thread = threading.Thread(target=deliver, name="webhook", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(FAREWELL_SECONDS)


class Courier:
    def __init__(self, db: Database, url: str, key: bytes) -> None:
        self._db, self._url, self._key = db, url, key

    def do_round(self) -> None:
        """Queue what is new, and send what is due until one fails."""
        try:
            announcements.collect(self._db)
            while (message := self._claim()) and self._deliver(message):
                pass
        except Outage as outage:
            log.warning("The webhook's messages could not be read. %s", outage.detail)
        except Exception:
            log.exception("The webhook's messages could not be sent. The next tick tries again.")

    def _claim(self) -> Message | None:
        with self._db.read() as tx:
            if not outbox.any_due(tx):
                return None
        with self._db.write() as tx:
            return outbox.claim(tx, LEASE_SECONDS)

    def _deliver(self, message: Message) -> bool:
        failure = self._post(message)
        with self._db.write() as tx:
            if failure is None:
                outbox.delivered(tx, message)
                return True
            pause = RETRY_PAUSES[message.attempts - 1] if message.attempts <= len(RETRY_PAUSES) else None
            outbox.postpone(tx, message, pause)
        then = "It is given up." if pause is None else f"It is due again in {pause} s."
        log.warning("The webhook did not take %s: %s. %s", message.id, failure, then)
        return False

    def _post(self, message: Message) -> str | None:
        """Why it failed, in words that leave out the address.

        No redirect is followed, and no body is read.
        """
        sent_at = str(int(time.time()))
        signature = hmac.digest(self._key, f"{message.id}.{sent_at}.".encode() + message.body, "sha256")
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message.id,
            "webhook-timestamp": sent_at,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            with httpx.stream(
                "POST", self._url, content=message.body, headers=headers, timeout=TIMEOUT_SECONDS
            ) as answer:
                return None if answer.is_success else f"it answered {answer.status_code}"
        except httpx.HTTPError as error:
            return type(error).__name__
