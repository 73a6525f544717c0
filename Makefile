PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo install test test-e2e lint check-wheel benchmark

demo: $(INSTALLED)
	$(BIN)/python examples/make_sample.py outsift-results/sample.csv
	$(BIN)/outsift clean outsift-results/sample.csv --target diagnosis

install: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadfile

# Real servers and a real browser: needs `chromium` on PATH.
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
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[benchmarks]'
	$(BIN)/python -m benchmarks $(if $(DATA),--data-dir $(DATA))

# The pins were resolved for Python 3.11, and also install on 3.12 and 3.13.
$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "outsift needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing into .venv, which takes a few minutes."
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[test]'
	$(BIN)/python -m compileall -q outsift
	touch $@
