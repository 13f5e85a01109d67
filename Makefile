PYTHON ?= python3
BIN := .venv/bin

.PHONY: dataset test test-interop lint install pictures bench llvm

dataset: .venv/.base llvm  ## the demo preset and a preview picture, in out/
	$(BIN)/simgen generate demo --out out/demo
	$(BIN)/simgen preview out/demo --out out/demo.png

test: install
	$(BIN)/pytest

test-interop: install .venv-checkers/.installed .venv-nuscenes/.installed  ## also needs Chromium on the PATH
	$(BIN)/pytest tests/interop

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.extras llvm  ## simgen with every extra

pictures: .venv/.base llvm  ## the pictures in docs/
	$(BIN)/python docs/pictures.py

bench: .venv/.base .venv-cycles/.installed llvm
	$(BIN)/python -m benchmarks.throughput --cycles .venv-cycles/bin/python

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.extras: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[carla,ray,train,view,dev]'
	@touch $@ .venv/.base

# Blender's wheel needs Python 3.11 and its own NumPy.
.venv-cycles/.installed:
	$(PYTHON) -m venv .venv-cycles
	.venv-cycles/bin/pip install --quiet 'bpy==5.0.*'
	@touch $@

# These need another build of OpenCV, and the nuScenes devkit an older NumPy.
.venv-checkers/.installed:
	$(PYTHON) -m venv .venv-checkers
	.venv-checkers/bin/pip install --quiet got10k playwright six trackeval ultralytics  # got10k forgets six
	@touch $@

.venv-nuscenes/.installed:
	$(PYTHON) -m venv .venv-nuscenes
	.venv-nuscenes/bin/pip install --quiet 'nuscenes-devkit>=1.2'
	@touch $@

# Installs LLVM where that takes no password. Otherwise `simgen doctor` prints the line that does.
llvm: .venv/.base
	@$(BIN)/simgen doctor >/dev/null 2>&1 || { \
	  sudo=$$([ "$$(id -u)" = 0 ] || echo sudo -n); \
	  command -v apt-get >/dev/null && $$sudo apt-get update -qq && $$sudo apt-get install -y -qq llvm; \
	  $(BIN)/simgen doctor; }
