# `make run` and `make test` do their own set-up. They need Python 3.11 to 3.14, since PettingZoo excludes 3.15.

supported = $(shell $(1) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) and print("$(1)")' 2>/dev/null)
# The system's comes first if it has `venv`, since pyenv builds one without optimisations, which is slower.
SYSTEM_PYTHON ?= $(shell /usr/bin/python3 -c 'import ensurepip; print("/usr/bin/python3")' 2>/dev/null)
PYTHON ?= $(firstword $(foreach name,$(SYSTEM_PYTHON) python3 python3.14 python3.13 python3.12 python3.11,$(call supported,$(name))))
BIN := .venv/bin
# Three workers keep two cores busy, since many tests wait. All run at the lowest priority, or they would starve
# each other's checks, searches and downloads, which the server runs at a low one.
PYTEST := nice -n 19 $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --constraint constraints.txt
# Quicker than pip's own compiling, which takes one core and includes the libraries' tests.
COMPILE := $(BIN)/python -m compileall -qq -j 0 -x '/(tests?|torch|transformers|trl|ray|sympy|matplotlib|fontTools)/' .venv/lib arena_server || true

# The tests start hundreds of processes, and each would compile the same modules again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-slow test-all lint lint-python lint-web format playthroughs proof lock test-tools

# A machine with no Chromium gets one for audits, and the server does not wait for it.
run: .venv/installed
	@$(BIN)/python -m arena_server.checks.paint.chromium_download &
	@$(BIN)/arena serve $(ARGS)

test: lint
	$(PYTEST) -m "not slow" $(ARGS)

# The tests that `make test` leaves out. CI runs both.
test-slow: .venv/installed-dev node_modules/.package-lock.json
	$(PYTEST) -m slow $(ARGS)

# Both, with every case of the sweeps over whole libraries of games. Run it before a release, and after changing a game.
test-all: lint
	$(PYTEST) --whole-sweeps $(ARGS)

# Side by side, since on a fresh machine each half begins with a minute or two of installing.
lint:
	@$(MAKE) --no-print-directory -j 2 lint-python lint-web

lint-python: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

lint-web: node_modules/.package-lock.json
	npx biome ci --error-on-warnings
	npx tsc

format: .venv/installed-dev node_modules/.package-lock.json
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	npx biome check --write

# After a deliberate change to a shipped game's rules. Read the diff before you commit it.
playthroughs: .venv/installed-dev
	$(BIN)/python -m tests.playthroughs.record

# The calibration receipts and tapes in docs/proof.
proof: .venv/installed-dev
	$(BIN)/python -m tests.bouts.calibrate

# Needs uv. The pins hold for every platform and every supported Python.
lock:
	uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt

# An environment that was made with another Python is made again.
ifeq ($(call supported,$(BIN)/python),)
.PHONY: $(BIN)/pip
endif
$(BIN)/pip:
	$(if $(call supported,$(PYTHON)),,$(error ArenaMCP needs Python 3.11 to 3.14. Install one, or name it: make PYTHON=/path/to/python))
	$(PYTHON) -m venv --clear .venv
	@$(INSTALL) 'pip>=26' # The one that comes with Python 3.11 takes nearly twice as long over the rest.

# The extras are all that the page offers. If one has no build for this machine, the others go in one by one.
.venv/installed: Makefile pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv"
	@extras=classic,textarena,v8,minari,browser; $(INSTALL) --editable ".[$$extras]" 2>/dev/null || { \
		$(INSTALL) --editable . && for extra in $$(echo $$extras | tr , ' '); do \
			$(INSTALL) --editable ".[$$extra]" || \
				echo "Going on without the $$extra extra. To try it again, delete $@." >&2; \
		done; }
	@$(COMPILE)
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing the test tools into .venv"
	@$(INSTALL) --editable '.[dev]'
	@$(COMPILE)
	@touch $@ .venv/installed

node_modules/.package-lock.json: package-lock.json | test-tools
	npm ci

test-tools:
	@PYTHON=$(PYTHON) sh tests/install-programs.sh
