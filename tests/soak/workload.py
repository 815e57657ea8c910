"""Small jobs of several kinds, from several teams."""

from dataclasses import dataclass

from tests.support.lenders import OPTIONS, STACKED, lender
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


def forecast(user, book, number):
    file = {"file": lender(2500, seed=number, level=-1.8)[0].to_csv(index=False).encode()}
    declined = user.post("/v1/books", data=OPTIONS, files=file).json()["id"]
    policy = user.add("policies", {"name": "stacked", "recipe": STACKED})["id"]
    return "/v1/forecasts", {"book_id": declined, "policy_id": policy}


def add_experiment(user, name):
    terms = {"cutoff": 0.2, "expected_bad_rate": 0.1, "typical_amount": 1000, "eligible_per_month": 20}
    return user.add("experiments", {"name": name, "budget": 60_000, "outcome_window_days": 90, **terms})["id"]


def readout(user, book, number):
    return "/v1/readouts", {"experiment_id": add_experiment(user, f"test {number}")}


def monitor_update(user, book, number):
    columns = {"id": "loan", "decided_at": "issued", "pd": "pd", "outcome": "status", "event_at": "defaulted"}
    meanings = {"bad": ["bad"], "good": ["good"], "unresolved": ["current"], "outcome_window_days": 365}
    monitor = user.add(
        "monitors", {"name": f"live {number}", "columns": columns, "features": ["debt"], **meanings}
    )
    same = {"issued": "2024-01-15", "status": "current", "defaulted": None}
    rows = [
        {"loan": f"M{number}-{row}", "pd": 0.01 + row / 1000, "debt": row % 7, **same} for row in range(100)
    ]
    return f"/v1/monitors/{monitor['id']}/batches", {"as_of": "2024-01-31", "rows": rows}


KINDS = (
    planted_sweep,
    qualification,
    forecast,
    book_sweep,
    readout,
    weighted_sweep,
    monitor_update,
    feedback_study,
)
