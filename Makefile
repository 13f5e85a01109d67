PYTHON ?= python3
BIN := .venv/bin

.PHONY: dataset test test-interop lint install pictures bench baselines paper-steps sim2real llvm

dataset: .venv/.base llvm  ## the demo preset and a preview picture, in out/
	$(BIN)/simgen generate demo --out out/demo
	$(BIN)/simgen preview out/demo --out out/demo.png

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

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
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.sound

baselines: install  ## the tables of docs/baselines.md, audio.md, expressions.md and grounding.md; it goes on where it stopped
	$(BIN)/python -m benchmarks.pose out/baselines
	$(BIN)/python -m benchmarks.vehicles out/baselines
	$(BIN)/python -m benchmarks.tracking out/baselines
	$(BIN)/python -m benchmarks.trajectory out/baselines $(REAL_FLIGHT)
	$(BIN)/python -m benchmarks.audio out/baselines $(REAL_AUDIO)
	$(BIN)/python -m benchmarks.expressions out/baselines
	$(BIN)/python -m benchmarks.grounding out/baselines

paper-steps: install  ## one training step of each `paper` preset
	$(BIN)/python -m benchmarks.paper_steps

sim2real: install  ## detectors for real footage, from synthetic frames alone, in out/sim2real/rgb and out/sim2real/ir
	$(BIN)/simgen generate sim2real --out out/sim2real/data
	$(BIN)/simgen train center --preset sim2real --data out/sim2real/data --out out/sim2real/ir --set sensors=ir --set max_steps=800
	$(BIN)/simgen train center --preset sim2real --data out/sim2real/data --out out/sim2real/rgb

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
	.venv-checkers/bin/pip install --quiet dotadevkit got10k playwright six trackeval ultralytics  # got10k forgets six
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
