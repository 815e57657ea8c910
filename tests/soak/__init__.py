"""Mixed jobs through random faults, on Postgres, Redis and Celery workers that the run starts on loopback."""
