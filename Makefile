# Needs only Python 3.11+ and make. Everything is installed into .venv, at the versions in uv.lock.
PYTHON ?= python3
BIN := .venv/bin
SYNC := $(BIN)/uv sync --frozen --inexact --compile-bytecode --quiet
unexport VIRTUAL_ENV UV_PROJECT_ENVIRONMENT

.PHONY: demo install develop test lint benchmark clean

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

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
