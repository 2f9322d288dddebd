PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run test lint bench bench-scale workspace

run: .venv/.run
	$(BIN)/dvc repro
	@echo
	@echo 'Both bots are trained on the sample, and reports/report.html shows the run. To chat:'
	@echo '  source .venv/bin/activate'
	@echo '  dialoom chat kbrd "I loved Alien. What should I watch?"'
	@echo '  dialoom chat profile "你是哪里人" --set city=泉州'

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA=folder times real data in place of generated data; see docs/results.md.
bench: .venv/.dev
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)")

bench-scale: .venv/.dev
	$(BIN)/python -m benchmarks.scale_graph
	$(BIN)/python -m benchmarks.scale_pairs

# Rewrites dvc.yaml and params.yaml after a change to the stages or their defaults.
workspace: .venv/.run
	$(BIN)/python -m pipeline.workspace.scaffold

.venv/.run: pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.dev: .venv/.run
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@
