# Needs only Python 3.11+ and make. Everything is installed into .venv, at the versions in uv.lock.
PYTHON ?= python3
BIN := .venv/bin
SYNC := $(BIN)/uv sync --frozen --inexact --compile-bytecode --quiet
unexport VIRTUAL_ENV UV_PROJECT_ENVIRONMENT

.PHONY: demo install develop test test-oldest test-training lint benchmark clean

demo: install
	$(BIN)/earmark demo

install: $(BIN)/uv
	$(SYNC) --no-dev
	$(BIN)/python -m compileall -q src

develop: $(BIN)/uv
	$(SYNC) --all-extras
	$(BIN)/python -m compileall -q src

test: develop
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(PYTEST_ARGS)

# The lowest versions that pyproject.toml allows, on the tests that lean hardest on dependencies.
test-oldest: $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip install --quiet --python .venv/oldest --resolution lowest-direct ".[server,plots,cluster,wyoming]"
	$(BIN)/uv pip install --quiet --python .venv/oldest httpx pytest pytest-xdist
	PYTHONPATH=src .venv/oldest/bin/pytest --quiet --numprocesses 2 --dist loadfile tests/assistant tests/audio tests/network \
		tests/dsp/test_codecs.py tests/server/test_live.py tests/server/test_work.py tests/cli/test_verbs.py

# Only the restorer's training needs torch, which is kept apart from everything else.
test-training: develop .venv/torch
	PYTHONPATH=.venv/torch $(BIN)/pytest --quiet tests/training/test_restorer.py

lint: develop
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

DATA ?= ../shared/data
MODEL ?= ../shared/models/campplus.onnx
benchmark: develop
	$(BIN)/python -m benchmarks $(DATA) $(MODEL) $(BENCHMARK_ARGS)

clean:
	rm -rf .venv dist .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache

.venv/torch: | $(BIN)/uv
	$(BIN)/python -m pip install --quiet --no-compile --target $@ torch==2.13.0

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
