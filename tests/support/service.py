"""The service inside the test's process, with its units run on demand."""

from concurrent.futures import Future
from functools import partialmethod

from starlette.testclient import TestClient

from cldd_core.records.token import TokenRequest
from cldd_core.registry import tokens
from cldd_core.registry.access import LOCAL_ADMIN
from cldd_core.registry.inputs import StoredInputs
from cldd_service.app import create_app
from cldd_worker.runner import Runner
from cldd_worker.tasks import perform

SOUND = {"learner": {"kind": "logistic"}, "calibration": "none", "lever": {"kind": "naive"}}
CONSTANT = {"learner": {"kind": "sklearn-gbm", "params": {"max_iter": 1, "min_samples_leaf": 1_000_000}}}
TINY_SWEEP = {
    "recipe": SOUND,
    "worlds": [{"kind": "flat"}],
    "severities": [0, 0.4],
    "replicates": 3,
    "applicants": 500,
}


def quick_standard(name="quick", **changes):
    """A standard that SOUND meets with a wide margin, in about a second."""
    frontier = {"worlds": [{"kind": "flat"}], "severities": [0], "required_severity": 0, "replicates": 10}
    return {
        "name": name,
        "frontier": {**frontier, "min_hold_rate": 0.5, "realistic_selection": False, **changes},
    }


class User:
    """Calls the API with one token."""

    def __init__(self, http, token):
        self.http, self.token = http, token

    def request(self, method, path, **content):
        return self.http.request(method, path, headers={"Authorization": f"Bearer {self.token}"}, **content)

    get = partialmethod(request, "GET")
    post = partialmethod(request, "POST")

    def add(self, resource, body):
        response = self.post(f"/v1/{resource}", json=body)
        assert response.is_success, response.text
        return response.json()

    def qualify(self, recipe, standard="quick", name="challenger"):
        """Returns the policy's ID and the answer to the submission."""
        policy = self.add("policies", {"name": name, "recipe": recipe})["id"]
        return policy, self.post("/v1/qualifications", json={"policy_id": policy, "standard": standard})

    def gate(self, policy, standard="quick"):
        return self.get("/v1/gate", params={"policy": policy, "standard": standard}).json()


class ThisProcess:
    """Runs a runner's tasks where the test can see them, and spares it the start of a process."""

    def __init__(self, db):
        self.inputs = StoredInputs(db)

    def submit(self, task):
        done = Future()
        done.set_result(perform(task, self.inputs))
        return done


class InProcessService:
    """No dispatcher runs, so jobs stay queued until the test calls `work`."""

    def __init__(self, settings):
        self.settings = settings
        self.app = create_app(settings)
        self.db = self.app.state.service.db
        self.http = TestClient(self.app)
        self.runner = Runner(self.db, settings, ThisProcess(self.db))

    def user(self, role="developer", team="cards"):
        return User(self.http, tokens.issue(self.db, LOCAL_ADMIN, TokenRequest(role=role, team=team)).token)

    def work(self):
        self.runner.work()

    def close(self):
        self.db.close()
