# TensorFlow has no build for Python 3.15 yet, nor for Intel Macs.
SUPPORTED := -c 'import platform, sys; sys.exit(sys.version_info[:2] != (3, 14) \
	or (sys.platform, platform.machine()) == ("darwin", "x86_64"))'
PYTHON ?= $(shell for name in python3 python3.14; do \
	$$name $(SUPPORTED) 2> /dev/null && break; done; echo $$name)
export PIP_DISABLE_PIP_VERSION_CHECK = 1
BIN := .venv/bin
ifneq ($(wildcard ../shared/data),)
export ABSA_LAB_DATA ?= $(abspath ../shared/data)
endif
QUIET := TF_CPP_MIN_LOG_LEVEL=3 TF_ENABLE_ONEDNN_OPTS=0
OPTIONS = $(if $(SEEDS),--seeds $(SEEDS)) $(if $(VECTORS),--vectors "$(VECTORS)") $(ARGS)

.PHONY: reproduce reproduce-all test bench install lint tables docs lessons lock

reproduce: install
	@$(BIN)/absa-lab reproduce $(OPTIONS)

reproduce-all: install
	@$(BIN)/absa-lab reproduce --all $(OPTIONS)

test: install
	$(BIN)/pytest $(ARGS)

bench: .venv/.bench .venv/peer
	@$(BIN)/absa-lab bench $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rebuilds the report in results/ from its records, then the tables of the README and docs.
tables: install
	$(BIN)/absa-lab report results
	$(BIN)/python scripts/update_docs.py

lessons: .venv/.lessons
	@for lesson in lessons/[0-9]*.py; do \
		[ -e $${lesson%.py}.ipynb ] || $(BIN)/jupytext --to notebook $$lesson; done
	$(QUIET) $(BIN)/jupyter lab lessons

# The manual keeps the tree's layout, so that its links work here and in site/ alike.
docs: .venv/.docs
	rm -rf build/manual && mkdir -p build/manual
	tar -c README*.md CHANGELOG.md docs lessons/[0-9]*.py lessons/solutions/*.py results/figures results/report.html results/tuning.md \
		| tar -x -C build/manual
	PATH="$(CURDIR)/$(BIN):$$PATH" $(QUIET) mkdocs build --strict

install: .venv/.installed

# pip would byte-compile senticnet too, which we read only as text; that takes minutes and 3 GB.
.venv/.installed: requirements.txt pyproject.toml
	@$(PYTHON) $(SUPPORTED) 2> /dev/null || { echo "absa-lab needs Python 3.14, on Linux \
	or an Apple-silicon Mac. Install one, or name it: make PYTHON=/path/to/python3.14" >&2; exit 1; }
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --no-compile -r requirements.txt
	$(BIN)/pip install --quiet --no-deps -e .
	@$(BIN)/python -W ignore -m compileall -qq -j 0 -x 'senticnet|/tests/' .venv/lib || true
	@touch $@

# An extra's packages alone: with absa-lab, pip would put tensorflow over the lock's tensorflow-cpu.
EXTRA := import sys, tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	print(*project["optional-dependencies"][sys.argv[1]])
.venv/.bench .venv/.docs .venv/.lessons: .venv/.%: .venv/.installed
	set -f; $(BIN)/pip install --quiet --no-warn-conflicts -c requirements.txt \
		$$($(BIN)/python -c '$(EXTRA)' $*)
	@touch $@

.venv/peer: .venv/.installed
	$(BIN)/pip install --quiet --no-warn-conflicts --target $@ transformers==5.27.1

# Needs uv. It keeps the versions already locked wherever it can.
LOCK := uv pip compile --quiet --universal --python-version 3.14 --no-header --no-annotate pyproject.toml
# On x86, TensorFlow's build without GPU kernels is 740 MB smaller.
SLIM := tensorflow\1 ; platform_machine != 'x86_64'\ntensorflow-cpu\1 ; platform_machine == 'x86_64'
lock:
	$(LOCK) --extra dev -o requirements.txt
	sed -i.bak -E "s/^tensorflow(==[0-9.]+).*/$(SLIM)/" requirements.txt && rm requirements.txt.bak
