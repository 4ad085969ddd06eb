PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo test lint faults soak bench paper constraints

demo: $(VENV)/.demo
	$(BIN)/bloomtally demo

test: $(VENV)/.test
	$(BIN)/python -m bloomtally.warm
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -m "not tools" $(TESTS)

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The long forms of tests that `make test` runs briefly.
faults: $(VENV)/.test
	BLOOMTALLY_LONG=1 $(BIN)/pytest -s --timeout 3600 tests/faults tests/worker/test_model.py

soak: $(VENV)/.bench
	$(BIN)/python -m tests.benchmarks.soak

bench: $(VENV)/.bench
	$(BIN)/python -m tests.benchmarks $(ONLY)

paper: $(VENV)/.bench
	$(BIN)/python -m tests.benchmarks.paper

include deploy/checks.mk

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
	$@ install --quiet "pip>=25.1"

$(VENV)/.demo: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable ".[demo]"
	touch $@

$(VENV)/.test: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable ".[demo,excel,pandas,solver]" --group test
	touch $@

$(VENV)/.bench: $(VENV)/.test
	$(INSTALL) --group bench
	touch $@

constraints:
	$(BIN)/pip freeze --exclude-editable > constraints.txt
