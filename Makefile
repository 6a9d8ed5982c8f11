PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := $(VENV)/installed

.PHONY: run install test test-slow lint

run: $(INSTALLED)
	$(BIN)/hustings ingest-train sotu

install: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/pytest -m "not slow and not corpora and not hub"

test-slow: $(INSTALLED)
	$(BIN)/pytest -m "slow or corpora or hub"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('Hustings needs Python 3.11 or newer: make PYTHON=python3.11')"
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
