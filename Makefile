PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LIBRARIES := $(VENV)/libraries
PYTEST := $(BIN)/python -m pytest --numprocesses logical --maxprocesses 4 --dist worksteal
KERNEL_TESTS := \
	$(patsubst %,tests/envs/core/test_%.py,bad_input planning vector) tests/envs/test_playthroughs.py \
	$(patsubst %,tests/envs/%,gomoku lianliankan puzzle) \
	$(patsubst %,tests/agents/baselines/%,gomoku/test_engine.py gomoku/test_prover.py lianliankan puzzle) \
	$(patsubst %,tests/agents/learning/%,networks/test_compiled.py networks/test_links.py search) \
	tests/agents/agent/test_bad_input.py

.PHONY: demo test test-slow test-libraries test-bounds lint install benchmark

demo: $(VENV)/library
	$(BIN)/griddojo demo

test: install
	$(PYTEST) -m "not slow"

# The tests that start other libraries, clusters or whole trainings.
test-slow: install
	$(PYTEST) -m slow

# TorchRL, Tianshou and RLlib, each trained briefly. They go in an environment on top of ours, because Tianshou and
# RLlib need older versions of two packages than we pin.
test-libraries: $(LIBRARIES)/installed
	$(LIBRARIES)/bin/python -m pytest tests/examples/test_libraries.py

$(LIBRARIES)/installed: $(VENV)/installed examples/requirements.txt
	$(BIN)/python -m venv --clear $(LIBRARIES)
	$(BIN)/python -c 'import site; print(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")' \
		> "$$($(LIBRARIES)/bin/python -c 'import site; print(site.getsitepackages()[0])')/below.pth"
	$(LIBRARIES)/bin/python -m pip install --requirement examples/requirements.txt
	touch $@

# Numba checks no bounds unless it is told to. This checks them in the rules, the searches, the prover and the networks.
test-bounds: install
	NUMBA_BOUNDSCHECK=1 $(PYTEST) $(KERNEL_TESTS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/checks/import_circles.py

# Also installs the libraries that the benchmark compares against. Dependency groups need pip 25.1.
benchmark: install
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --group peers
	$(BIN)/python scripts/benchmarks/envs.py

install: $(VENV)/installed

# The library alone, which is all that the demo needs.
$(VENV)/library: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "griddojo needs Python 3.11 or newer. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --constraint constraints.txt --editable .
	touch $@

$(VENV)/installed: $(VENV)/library
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dev]"
	touch $@
