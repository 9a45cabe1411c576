PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# One thread a test process: the test model is too small to gain from more.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal
# Or each of the tests' many processes would compile torch anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup other-environments peers demo korean gpu-check test test-slow lint format

setup: $(READY)

# Compiling every module of these libraries takes minutes, so an import compiles those that we use.
$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt torch
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -c 'import deplot_ft.commands.predict, deplot_ft.training.trial'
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

# Laid over .venv by PYTHONPATH: transformers 4.57, and the ONNX exporter that needs it.
.venv/optimum/.ready: | $(READY)
	$(BIN)/pip install --quiet --no-compile --no-deps --upgrade --target $(@D) transformers==4.57.6 tokenizers==0.22.2 \
		huggingface-hub==0.36.2 optimum==2.1.0 optimum-onnx==0.1.0 onnx==1.24.0 onnxruntime==1.32.0 ml-dtypes==0.7.0
	touch $@

other-environments: .venv/sky/.ready .venv/optimum/.ready

# For scripts/benchmarks/predict.py: google/deplot, exported for ONNX Runtime and OpenVINO.
EXPORT := PYTHONPATH=.venv/optimum:.venv/openvino OPENVINO_TELEMETRY_OPTOUT=1 $(BIN)/python -m optimum.commands.optimum_cli export
peers: .venv/optimum/.ready
	$(BIN)/pip install --quiet --no-compile --no-deps --upgrade --target .venv/openvino optimum-intel==1.27.0 openvino==2026.4.1
	$(BIN)/deplot-ft import-checkpoint google/deplot --out runs/peers/model
	$(EXPORT) onnx --model runs/peers/model --task image-to-text-with-past runs/peers/onnx
	$(EXPORT) openvino --model runs/peers/model --task image-to-text-with-past runs/peers/openvino

# A failure's output stays in runs/test-slow until the next time.
test-slow: setup other-environments
	mkdir -p runs/test-slow
	$(PYTEST) -m slow --junitxml runs/test-slow/results.xml -o junit_logging=all

format: setup
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
