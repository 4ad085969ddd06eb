PYTHON ?= python$(shell cat .python-version)
PAIRS_PYTHON ?= python3.13
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
LONG := BLOOMTALLY_LONG=1 $(BIN)/pytest -n 2 -rP --show-capture stdout --timeout 3600

.PHONY: demo test lint faults long soak bench paper compiled constraints

demo: $(VENV)/.demo
	$(BIN)/bloomtally demo

# Four at a time even on two cores, since many tests wait for a broker.
test: compiled
	$(BIN)/pytest -n 4 --dist worksteal -m "not tools" $(TESTS)

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The long forms of tests that `make test` runs briefly.
faults: compiled
	$(LONG) tests/faults tests/worker/test_model.py tests/wire/test_fuzz.py tests/store/test_upgrade.py

long: compiled
	$(LONG) tests/release tests/keys tests/baskets

soak: compiled $(VENV)/.bench
	$(BIN)/python -m tests.benchmarks.soak

bench: compiled $(VENV)/.bench $(if $(filter pairs,$(or $(ONLY),pairs)),.venv-pairs/.made)
	$(BIN)/python -m tests.benchmarks $(ONLY)

paper: compiled $(VENV)/.bench
	$(BIN)/python -m tests.benchmarks.paper

# Once here, and not by every process that a test starts.
compiled: $(VENV)/.test
	$(BIN)/python -m compileall -q daemon plugins
	$(BIN)/python -m bloomtally.warm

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

# This peer has no build for a later Python.
.venv-pairs/.made: pyproject.toml constraints.txt | $(BIN)/pip
	$(PAIRS_PYTHON) -m venv --without-pip $(@D)
	$(BIN)/pip --python $(@D) install --quiet --constraint constraints.txt --group pairs
	touch $@

constraints:
	$(BIN)/pip freeze --exclude-editable > constraints.txt
