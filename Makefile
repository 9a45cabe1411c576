PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# One thread a test process: the test model is too small to gain from more.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal
# Or each of the tests' many processes would compile torch anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo korean gpu-check test test-slow lint format

setup: $(READY)

# Compiling every module of these libraries takes minutes, so an import compiles those that we use.
$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt torch
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -c 'import deplot_ft.jobs.predict, deplot_ft.teaching.budget, deplot_ft.training.trainer'
	touch $@

demo: setup
	$(BIN)/python scripts/demo.py

korean: setup
	$(BIN)/python scripts/korean.py

gpu-check: setup
	$(BIN)/python scripts/benchmarks/gpu_check.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	$(PYTEST) -m 'not slow'

# Apart, because SkyPilot pins many libraries of its own.
.venv/sky/.ready: | $(READY)
	$(PYTHON) -m venv .venv/sky
	.venv/sky/bin/pip install --quiet --no-compile skypilot==0.14.1
	touch $@

# A failure's output stays in runs/test-slow until the next time.
test-slow: setup .venv/sky/.ready
	mkdir -p runs/test-slow
	$(PYTEST) -m slow --junitxml runs/test-slow/results.xml -o junit_logging=all

format: setup
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
