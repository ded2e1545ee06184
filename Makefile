PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
CONSTRAINTS := $(wildcard constraints.txt)
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check $(addprefix -c ,$(CONSTRAINTS))

.PHONY: run test lint docs bench chaos soak

# Serve the sample agent. Options of `stellwerk serve` go in ARGS: make run ARGS="--port 8080"
run: $(INSTALLED)
	@$(BIN)/stellwerk serve --sample $(ARGS)

# Options of pytest go in ARGS: make test ARGS="tests/router/cli -n 0"
# The tests start hundreds of processes, which would each compile the source where Python may not write bytecode.
test: $(INSTALLED)-dev
	$(BIN)/python -m compileall -q router channels engine migrations -x node_modules
	$(BIN)/python -m pytest -n 3 --dist worksteal --max-worker-restart 0 $(ARGS)

lint: $(INSTALLED)-dev
	$(BIN)/ruff check .
	$(BIN)/ruff check --preview --select PLC2701 router channels engine migrations
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry .
	if [ -f router/web/package.json ]; then cd router/web && npm ci --silent && npm run check; fi

# Write the references in docs/ anew from the typed models.
docs: $(INSTALLED)-dev
	$(BIN)/python -m tests.references

# All benchmarks, or some: make bench ONLY=turns,idle ARGS="--rounds 1"
bench: $(INSTALLED)-dev
	$(BIN)/python -m tests.bench $(addprefix --only ,$(ONLY)) $(ARGS)

# Messages on every channel while things break, for about six minutes: make chaos ARGS="--sqlite --seed 2"
chaos: $(INSTALLED)-dev
	$(BIN)/python -m tests.chaos $(ARGS)

# Twenty minutes of mixed load, or another length: make soak ARGS="--minutes 5"
soak: $(INSTALLED)-dev
	$(BIN)/python -m tests.soak $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml $(CONSTRAINTS) | $(BIN)/python
	@echo Installing into .venv
	@$(PIP) -e .
	@touch $@

$(INSTALLED)-dev: pyproject.toml $(CONSTRAINTS) | $(BIN)/python
	$(PIP) -e '.[dev]'
	@touch $@ $(INSTALLED)
