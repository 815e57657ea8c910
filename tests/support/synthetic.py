"""Made-up loans, for tests of the service that need a book but not any particular one."""

import math
import random


def loans(seed, count):
    rng = random.Random(seed)
    for number in range(count):
        income, debt = round(rng.gauss(0, 1), 3), round(rng.gauss(0, 1), 3)
        risk = 1 / (1 + math.exp(1.5 + income - 0.8 * debt))
        status = "bad" if rng.random() < risk else "good"
        yield {"loan": f"L{seed}-{number}", "income": income, "debt": debt, "status": status}


def as_csv(rows):
    rows = list(rows)
    return "".join(",".join(map(str, line)) + "\n" for line in [rows[0], *map(dict.values, rows)]).encode()


def add_book(user, seed=0, count=1500):
    form = {"outcome": "status", "bad": "bad", "id": "loan"}
    response = user.post("/v1/books", data=form, files={"file": as_csv(loans(seed, count))})
    assert response.is_success, response.text
    return response.json()["id"]
