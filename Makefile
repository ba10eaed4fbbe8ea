PYTHON ?= python3
BIN := .venv/bin
ifneq ($(wildcard ../shared/data),)
export ABSA_LAB_DATA ?= $(abspath ../shared/data)
endif
OPTIONS = $(if $(SEEDS),--seeds $(SEEDS)) $(if $(VECTORS),--vectors "$(VECTORS)") $(ARGS)

.PHONY: reproduce reproduce-all test bench install lint docs lessons lock

reproduce: install
	@$(BIN)/absa-lab reproduce $(OPTIONS)

reproduce-all: install
	@$(BIN)/absa-lab reproduce --all $(OPTIONS)

test: install
	$(BIN)/pytest $(ARGS)

bench: install
	@$(BIN)/absa-lab bench $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.installed

# --no-compile: byte-compiling senticnet, which we read only as text, takes minutes and 3 GB.
.venv/.installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "absa-lab needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile -r requirements.txt
	$(BIN)/pip install --quiet --no-deps -e .
	@touch $@

# Needs uv. It keeps the versions already locked wherever it can.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev pyproject.toml -o requirements.txt
