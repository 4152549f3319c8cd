# Needs only Python and make. Everything is installed into .venv, at the versions in uv.lock.
# .python-version stays at 3.14 until ONNX Runtime has a build for 3.15.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
SYNC := $(BIN)/uv sync --frozen --inexact --compile-bytecode --quiet
unexport VIRTUAL_ENV UV_PROJECT_ENVIRONMENT

.PHONY: demo install develop test test-training lint benchmark clean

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
	$(BIN)/python -m pip install --quiet --no-compile --target $@ torch==2.16.0

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
