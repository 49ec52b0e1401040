PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS := study generate teacher train api metrics score
ONLY ?= $(BENCHMARKS)

.PHONY: install quickstart test lint bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[study,dev]'
	touch $@

quickstart: install
	$(BIN)/caltrop run studies/quickstart.yaml

# The LiteLLM proxy needs a FastAPI that Prefect refuses, so the gateway is tested in an environment of its own.
build/proxy/installed: pyproject.toml
	$(PYTHON) -m venv build/proxy
	build/proxy/bin/python -m pip install --quiet --no-compile 'litellm[proxy]==1.108.22' -e .
	touch $@

test: install build/proxy/installed
	$(BIN)/pytest -q

# mypy and import-linter find a package by its folder's name, so they get links with the installed names.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/packages
	ln -sfn ../../caltrop_core build/packages/caltrop_core
	for name in sql tasks flows cli; do ln -sfn ../../$$name build/packages/caltrop_$$name; done
	MYPYPATH=build/packages $(BIN)/mypy $(addprefix -p caltrop_,core sql tasks flows cli)
	PYTHONPATH=build/packages $(BIN)/lint-imports --no-cache

bench: install
	@for name in $(ONLY); do $(BIN)/python -m benchmarks.$$name || exit; done
