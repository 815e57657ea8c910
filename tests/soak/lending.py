"""Test lending that goes on through the faults."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2 as httpx

from tests.soak.workload import add_experiment
from tests.support.servers import eventually


class Lending:
    def __init__(self, user):
        self._user, self._answers = user, []
        self._path = f"/v1/experiments/{add_experiment(user, 'during the faults')}"

    def _ask(self, number):
        def answered():
            response = self._user.post(
                f"{self._path}/assignments", json={"id": f"A{number}", "pd": 0.1, "amount": 1000}
            )
            assert response.status_code in (200, 503), response.text
            return response.is_success and response.json()

        return eventually(answered, ignoring=httpx.TransportError)

    @contextmanager
    def running(self):
        done = threading.Event()

        def lend():
            while not done.wait(0.5):
                self._answers.append(self._ask(len(self._answers)))

        with ThreadPoolExecutor(1) as thread:
            lending = thread.submit(lend)
            try:
                yield
            finally:
                done.set()
            lending.result()

    def violations(self):
        found = self._user.get(self._path).json()
        progress, funded = found["progress"], sum(answer["fund"] for answer in self._answers)
        if (progress["assigned"], progress["spent"]) != (len(self._answers), 1000 * funded):
            yield f"{len(self._answers)} answers funded {funded} loans, and the record is {progress}."
        if progress["spent"] > found["spec"]["budget"]:
            yield "The budget was overspent."
        if [self._ask(number) for number in range(len(self._answers))] != self._answers:
            yield "An applicant got another answer."
