PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
INSTALL := $(VENV)/bin/python -m pip install --quiet --constraint constraints.txt

.PHONY: repro test test-slow lint constraints

repro: $(VENV)/.installed
	$(VENV)/bin/dvc repro

test: $(VENV)/.installed-dev
	$(VENV)/bin/pytest -n auto -m "not slow"

test-slow: $(VENV)/.installed-slow
	$(VENV)/bin/pytest -n 2 -m slow

lint: $(VENV)/.installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# Pins whatever is installed, as names and versions only.
constraints: $(VENV)/.installed-slow
	$(VENV)/bin/python -m pip list --format freeze --exclude-editable \
		--exclude pip --exclude setuptools --exclude uv | sed 's/+.*//' > constraints.txt

$(VENV)/bin/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(VENV)/bin/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(VENV)/bin/python
	$(INSTALL) --editable ".[dev]"
	touch $@ $(VENV)/.installed

$(VENV)/.installed-slow: $(VENV)/.installed-dev
	$(INSTALL) --editable ".[slow-tests]"
	touch $@
