PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo test test-gitea lint conformance bench docs lock

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint requirements.lock --editable ".[dev,otlp]"
	touch $@

demo: install
	$(BIN)/keystone demo

test: install
	$(BIN)/pytest -n auto

# Runs the forges' contract and a whole handover against a real Gitea. GITEA=PATH names your own.
GITEA ?= .cache/gitea/bin/gitea
test-gitea: install $(GITEA)
	GITEA=$(abspath $(GITEA)) $(BIN)/pytest -n 2 -m gitea tests/keystone_graph/connectors

# Needs micromamba.
.cache/gitea/bin/gitea:
	micromamba create --quiet --yes --prefix $(abspath .cache/gitea) --channel conda-forge gitea=1.25.5

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m tests.access_lint

# Holds every GraphQL query against GitHub's published schema. Needs npm.
conformance: install
	npm install --silent --no-save --no-package-lock --prefix .cache/schema @octokit/graphql-schema@16.0.0
	$(BIN)/python -m tests.conformance .cache/schema/node_modules/@octokit/graphql-schema/schema.graphql

# CLONES="path ..." measures real clones instead.
bench: install
	$(BIN)/python -m bench $(CLONES)

docs: install
	$(BIN)/python -m bot.cli.reference docs

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate pyproject.toml -o requirements.lock
