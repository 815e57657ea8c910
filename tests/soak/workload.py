"""Small jobs of several kinds, from several teams."""

from dataclasses import dataclass

from tests.support.service import SOUND, User, quick_standard
from tests.support.synthetic import add_book

TEAMS = ("cards", "mortgages", "leasing", "overdrafts")


@dataclass(frozen=True)
class Request:
    token: str
    path: str
    body: dict

    def send(self, http):
        return User(http, self.token).post(self.path, json=self.body)


def prepare(stack, rng, count):
    """Store what the jobs need, and return the requests that will start them."""
    stack.admin.add("standards", quick_standard(applicants=1000, attempts=20, alpha=0.2))
    users = [stack.user(team=team) for team in TEAMS]
    books = [add_book(user, seed) for seed, user in enumerate(users)]
    requests = []
    for number in range(count):
        team = rng.randrange(len(TEAMS))
        make = KINDS[number % len(KINDS)]
        requests.append(Request(users[team].token, *make(users[team], books[team], number)))
    return requests


def _sweep(world, seed, **changes):
    grid = {"severities": [0, 0.4, 0.8], "stop_at_failure": False, "replicates": 4, "applicants": 1500}
    return "/v1/sweeps", {"recipe": SOUND, "worlds": [world], **grid, "seed": seed, **changes}


def planted_sweep(user, book, number):
    return _sweep({"kind": "flat"}, number)


def weighted_sweep(user, book, number):
    return _sweep({"kind": "scm"}, number, compare=[{"kind": "ipw"}])


def book_sweep(user, book, number):
    return _sweep({"kind": "book", "book_id": book}, number, applicants=600)


def qualification(user, book, number):
    recipe = {**SOUND, "learner": {"kind": "logistic", "params": {"C": 1 + number}}}
    policy = user.add("policies", {"name": f"challenger {number}", "recipe": recipe})
    return "/v1/qualifications", {"policy_id": policy["id"], "standard": "quick"}


def feedback_study(user, book, number):
    size = {"severities": [0.4], "generations": 2, "replicates": 2, "applicants": 600}
    return "/v1/studies", {"kind": "feedback", **size, "seed": number}


KINDS = (planted_sweep, qualification, book_sweep, weighted_sweep, feedback_study)
