PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

# The pins have wheels for Python 3.11 to 3.14, except on Intel Macs. Elsewhere pip takes the newest versions with wheels.
INTEL_MAC := (sys.platform, platform.machine()) == ("darwin", "x86_64")
PINS = $(shell $(PYTHON) -c 'import platform, sys; print("" if sys.version_info >= (3, 15) or $(INTEL_MAC) else "--constraint constraints.txt")')
PIP_INSTALL = $(BIN)/python -m pip install --quiet --prefer-binary $(PINS) --editable

.PHONY: demo install test test-e2e lint check-wheel benchmark

demo: $(INSTALLED)
	$(BIN)/python examples/make_sample.py outsift-results/sample.csv
	$(BIN)/outsift clean outsift-results/sample.csv --target diagnosis

install: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadfile

# Real servers and a real browser: needs `chromium` on PATH, and PostgreSQL's server. Without either, its tests fail.
test-e2e: $(INSTALLED)
	$(BIN)/pytest -m e2e

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

check-wheel: $(INSTALLED)
	PYTHON=$(PYTHON) .ci/check-wheel

# Needs the peers: Weka, and R with randomForest. DATA is a folder of datasets; without it they come from OpenML.
benchmark: $(INSTALLED)
	$(PIP_INSTALL) '.[benchmarks]'
	$(BIN)/python -m benchmarks $(if $(DATA),--data-dir $(DATA))

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 16) and "outsift needs Python 3.11 to 3.15: make PYTHON=python3.13")'
	@$(PYTHON) -c 'import platform, sys; sys.exit($(INTEL_MAC) and sys.version_info >= (3, 14) and "On Intel Macs numba needs Python 3.11 to 3.13: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv
	@echo "Installing into .venv, which takes a few minutes."
	$(PIP_INSTALL) '.[test]'
	$(BIN)/python -m compileall -q outsift
	touch $@
