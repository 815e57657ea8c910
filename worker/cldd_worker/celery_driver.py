"""The driver for many machines: Celery on Redis. A message carries nothing; it only wakes a worker."""

import logging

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
        raise Unavailable("Redis did not answer.", remedy="Check CLDD_BROKER_URL.") from error


def celery_app(settings: Settings, **options: object) -> Celery:
    app = Celery("cldd", broker=settings.broker_url, set_as_current=False)
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        **options,
    )
    return app
