"""Mixed jobs through random faults, on a Postgres, a Redis and Celery workers that the run starts on loopback."""
