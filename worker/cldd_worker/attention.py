"""Which jobs a process's workers run."""

import threading

REMEMBERED = 1000  # well above the jobs that a team may have running


class Attention:
    """A server runs every job. A command or a notebook runs only those that it started or waits for,
    so that a job which was abandoned earlier delays nobody."""

    def __init__(self, own_jobs_only: bool = False) -> None:
        self.jobs: tuple[str, ...] | None = () if own_jobs_only else None
        """The one last asked about comes first. None stands for every job."""
        self._lock = threading.Lock()

    def turn_to(self, report_id: str) -> bool:
        """Returns whether the workers have anything new to look at."""
        with self._lock:
            if self.jobs is None or self.jobs[:1] == (report_id,):
                return False
            self.jobs = (report_id, *(job for job in self.jobs if job != report_id))[:REMEMBERED]
        return True


EVERY_JOB = Attention()
