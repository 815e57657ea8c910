PYTHON ?= python$(shell cat .python-version)
BIN := $(CURDIR)/.venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
export PATH := $(BIN):$(PATH)
# Tests start many processes, and each would otherwise compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint truth results soak bench

demo: .venv/.product ## A made-up lender, from a hold to a pass, over HTTP
	@bash examples/demo.sh

test: .venv/.tools
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

test-slow: .venv/.tools ## Full-size simulations and comparisons
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal -m slow

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

truth: .venv/.tools ## Verdicts and forecasts beside hidden outcomes. It needs CLDD_TEST_DATA
	$(BIN)/python -m benchmarks.truth

results: .venv/.tools ## Rerun the published experiments and rewrite docs/results.md
	$(BIN)/python -m benchmarks.results

soak: .venv/.tools ## 200 jobs through random faults, on Postgres and Celery
	$(BIN)/python -m tests.soak

bench: .venv/.tools ## Speed and memory, beside the published harness
	$(BIN)/python -m benchmarks.speed

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(PIP) --editable .
	@touch $@

.venv/.tools: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(PIP) --editable '.[dev]'
	@touch $@ .venv/.product
