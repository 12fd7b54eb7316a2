PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= dev
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
KEYS := docker compose exec -T coordinator ridgeline keys

export RIDGELINE_IMAGE ?= ridgeline:local
export RIDGELINE_SECRETS ?= ./secrets
export RIDGELINE_PORT ?= 50051
export RIDGELINE_HTTP_PORT ?= 8080

.PHONY: help install demo test lint protos bench faults image up down test-compose test-install

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-14s%s\n", $$1, $$2}' Makefile

install: $(VENV)/.installed ## Install Ridgeline into .venv

demo: install ## Start the services, enrol synthetic people and identify some
	$(BIN)/ridgeline demo

test: $(VENV)/.installed-dev ## Run the tests; RIDGELINE_TEST_DATA adds those on real prints
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pytest $(ARGS)

lint: $(VENV)/.installed-dev ## Check the protos, stubs, style, imports and types
	$(BIN)/buf lint
	$(BIN)/python protos/generate.py --check
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

protos: $(VENV)/.installed-dev ## Write the Python stubs again
	$(BIN)/python protos/generate.py

bench: install ## Time the services on a million prints; ARGS go to benchmarks/million.py
	$(BIN)/python benchmarks/million.py $(ARGS)
	$(BIN)/python benchmarks/services.py overhead images bulk
	$(BIN)/python benchmarks/commands.py

faults: ## Run the fault test for ten minutes
	RIDGELINE_TEST_FAULT_SECONDS=600 $(MAKE) test ARGS="-s tests/cluster/test_faults.py"

image: ## Build the container image
	docker build --file docker/Dockerfile --tag $(RIDGELINE_IMAGE) .

up: install image ## Start the Compose stack; COMPOSE_PROFILES=monitoring adds the dashboards
	$(BIN)/ridgeline secrets $(RIDGELINE_SECRETS)
	docker compose up --detach --wait --wait-timeout 900
	@keys=$$($(KEYS) list --json) && if [ -z "$$keys" ]; then \
		umask 077; $(KEYS) create admin --scope admin > $(RIDGELINE_SECRETS)/api-key; fi
	@echo 'Ridgeline is ready, with its console at https://localhost:$(RIDGELINE_HTTP_PORT)/. For commands:'
	@echo '  export RIDGELINE_SERVER=127.0.0.1:$(RIDGELINE_PORT)'
	@echo '  export RIDGELINE_CA=$(abspath $(RIDGELINE_SECRETS))/public/ca.crt'
	@echo '  export RIDGELINE_API_KEY=$$(cat $(abspath $(RIDGELINE_SECRETS))/api-key)'

down: ## Stop the Compose stack, and keep its data
	docker compose --profile monitoring down

test-compose: image ## Enrol and identify through a throw-away Compose stack
	$(MAKE) test ARGS="-m compose tests/cluster"

test-install: ## Run the demo from a built wheel and from a git URL, each in a new environment
	PYTHON=$(PYTHON) tests/installs.sh
	PYTHON=$(PYTHON) tests/services/client_alone.sh

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[$(EXTRAS)]'
	@touch $@ $(VENV)/.installed
