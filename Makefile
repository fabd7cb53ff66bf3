PYTHON ?= python3
BIN := .venv/bin
# Without cached bytecode, each process that the tests start compiles the project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench

demo: .venv/installed
	$(BIN)/jurybox demo

test: .venv/installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 -m "not services and not bubblewrap and not slow"

# These need PostgreSQL's and Redis's programs. docs/performance.md has the rest, and the peers.
bench: .venv/installed-dev
	$(BIN)/python bench/claims.py --tasks 100000
	$(BIN)/python bench/claims.py --embedded
	$(BIN)/python bench/task_import.py
	$(BIN)/python bench/page_speed.py --tasks 100000
	$(BIN)/python bench/gate.py
	$(BIN)/python bench/release.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings
	$(BIN)/mypy

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Jurybox needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint constraints.txt --editable ".[test]"
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable ".[dev]"
	@touch $@
