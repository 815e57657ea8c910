"""The driver for many machines: Celery on Redis. A message carries nothing; it only wakes a worker."""

import logging
import ssl
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from celery import Celery
from kombu.exceptions import ChannelError, OperationalError

from cldd_core.errors import Unavailable
from cldd_core.settings import Settings

QUEUE = "cldd"
TASK = "cldd.run_units"
# Without these, a frozen Redis would hang a publish for ever.
_IMPATIENT = {"socket_timeout": 1, "socket_connect_timeout": 1, "max_retries": 0}

log = logging.getLogger(__name__)


class CeleryPublisher:
    def __init__(self, settings: Settings) -> None:
        self._app = celery_app(settings, broker_transport_options=_IMPATIENT)

    def wake(self, units: int) -> None:
        """Top the queue up to one message a unit. This is best effort: the caller soon asks again."""
        try:
            with self._app.connection_for_write() as connection:
                try:
                    waiting = connection.default_channel.queue_declare(QUEUE, passive=True).message_count
                except ChannelError:  # in Redis an empty queue does not exist
                    waiting = 0
                for _ in range(units - waiting):
                    self._app.send_task(TASK, connection=connection)
        except Exception as error:
            log.warning("Redis did not take the wake-up (%s). The job is safe.", type(error).__name__)

    def close(self) -> None:
        self._app.close()


def require_broker(settings: Settings) -> None:
    try:
        with celery_app(settings, broker_transport_options=_IMPATIENT).connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except OperationalError as error:
        raise Unavailable(
            "Redis did not answer.", remedy="Check CLDD_BROKER_URL, and for rediss:// the certificate."
        ) from error


class _OnOwnBroker(Celery):  # type: ignore[misc]
    """Celery prefers CELERY_BROKER_URL to its configuration, and that variable may be another program's."""

    def connection_for_write(self, url: str | None = None, **options: object) -> Any:
        return super().connection_for_write(url or self.conf.own_broker_url, **options)

    connection_for_read = connection_for_write


def celery_app(settings: Settings, **options: object) -> Celery:
    address = urlsplit(settings.broker_url or "")
    if address.scheme == "rediss":  # left to itself, Celery would trust any certificate
        checks = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
        options["broker_use_ssl"] = checks | dict(parse_qsl(address.query))
        address = address._replace(query="")
    configuration = {
        "own_broker_url": address.geturl() if address.scheme == "rediss" else settings.broker_url,
        "task_default_queue": QUEUE,
        "task_ignore_result": True,
        "task_publish_retry": False,
        "worker_prefetch_multiplier": 1,
        "worker_enable_remote_control": False,
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
    }
    # With these two given, CELERY_RESULT_BACKEND and CELERY_CONFIG_MODULE are not read either.
    return _OnOwnBroker(
        "cldd", backend="disabled", config_source=configuration | options, set_as_current=False
    )
