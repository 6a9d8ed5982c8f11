VENV ?= .venv
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := $(VENV)/$(SCRIPTS)

# uv finds or fetches the Python of .python-version. A machine without uv gets a copy in .uv.
OWN_UV := $(if $(shell uv --version 2>/dev/null),,.uv/$(SCRIPTS)/uv)
UV := $(or $(OWN_UV),uv)
# Without bytecode, a machine that writes none spends many seconds on the imports of every command.
INSTALL := $(UV) --quiet pip install --python $(VENV) --compile-bytecode --constraint constraints.txt --editable
# Two workers of one thread each. The tests' models are too small to gain from more threads.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

.PHONY: run install test test-slow lint lint-source lint-transformer pins

run: $(VENV)/runs
	$(BIN)/hustings ingest-train sotu

install: $(VENV)/installed

test: install
	$(PYTEST) -m "not slow and not corpora and not hub"

test-slow: install
	$(PYTEST) -m "slow or corpora or hub"

lint: lint-source lint-transformer

lint-source: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-transformer: install
	$(BIN)/mypy --python-version 3.12 --package transformer

# Moves every pin to its latest release. CUDA's libraries are not pinned, because each build of torch names its own.
pins: | $(OWN_UV)
	pins=$$($(UV) pip compile pyproject.toml --all-extras --no-annotate --no-header) && \
	printf '%s\n' "$$(head -1 constraints.txt)" "$$pins" | grep -vE '^(cuda-|nvidia-|triton)' > constraints.txt.new
	mv constraints.txt.new constraints.txt

$(VENV)/runs: pyproject.toml constraints.txt $(VENV)/pyvenv.cfg | $(OWN_UV)
	@echo "Installing Hustings and its libraries in $(VENV)"
	@$(INSTALL) .
	@touch $@

$(VENV)/installed: pyproject.toml constraints.txt $(VENV)/pyvenv.cfg | $(OWN_UV)
	@echo "Installing Hustings, its extras and the test tools in $(VENV)"
	@$(INSTALL) ".[dev]"
	@touch $@ $(VENV)/runs

# With pip, so that `pip install` in the activated environment goes there.
$(VENV)/pyvenv.cfg: .python-version | $(OWN_UV)
	@$(UV) --quiet venv --clear --seed $(VENV)

# It starts outside this folder, where pyenv's python3 would refuse to run for want of .python-version's Python.
.uv/$(SCRIPTS)/uv:
	@cd / && python3 -m venv "$(CURDIR)/.uv"
	@.uv/$(SCRIPTS)/python -m pip install --quiet --disable-pip-version-check uv
