VERSION := $(shell cat .python-version)
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

HAS_VERSION := -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(VERSION)")' 2>/dev/null
UV := $(shell command -v uv)
INSTALL := $(if $(UV),"$(UV)" pip install --compile-bytecode --python $(BIN)/python,$(BIN)/python -m pip install) --quiet -c constraints.txt

.PHONY: run test lint bench bench-scale workspace

run: .venv/.run
	$(BIN)/dvc repro
	@echo
	@echo 'Both bots are trained on the sample, and reports/report.html shows the run. To chat:'
	@echo '  source .venv/bin/activate'
	@echo '  dialoom chat kbrd "I loved Alien. What should I watch?"'
	@echo '  dialoom chat profile "你是哪里人" --set city=泉州'

test: .venv/.dev
	$(BIN)/pytest -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA=folder times real data in place of generated data; see docs/results.md.
bench: .venv/.bench
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)")

bench-scale: .venv/.bench
	$(BIN)/python -m benchmarks.scale_graph
	$(BIN)/python -m benchmarks.scale_pairs
	$(BIN)/python -m benchmarks.scale_catalogue
	$(BIN)/python -m benchmarks.scale_keys

# Rewrites dvc.yaml, params.yaml and the generated parts of the manual after a change to the code.
workspace: .venv/.run
	$(BIN)/python -m pipeline.workspace.scaffold
	$(BIN)/python -m docs.generate

# An environment of another Python is made anew.
ifneq ($(shell $(BIN)/python $(HAS_VERSION) && echo right),right)
.PHONY: .venv/pyvenv.cfg
endif

.venv/pyvenv.cfg:
	@for python in $(PYTHON) python$(VERSION) python3; do \
	  if $$python $(HAS_VERSION); then exec $$python -m venv --clear .venv; fi; \
	done; \
	if [ -n "$(UV)" ]; then exec "$(UV)" venv --quiet --clear --seed --python $(VERSION) .venv; fi; \
	echo 'dialoom needs Python $(VERSION): install it from python.org, or install uv (pipx install uv), which fetches it.' >&2; \
	exit 1

.venv/.run: .venv/pyvenv.cfg pyproject.toml constraints.txt
	@$(BIN)/python check_platform.py
	$(INSTALL) -e .
	touch $@

.venv/.dev: .venv/.run
	$(INSTALL) -e '.[dev]'
	touch $@

.venv/.bench: .venv/.dev
	$(INSTALL) -e '.[bench]'
	touch $@
