# `make demo` and `make test` set up all that they need: Python, a virtual environment and Icarus Verilog.
PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(CURDIR)/.tools/verilator/bin:$(PATH)

.PHONY: demo test lint benchmarks icarus compiler riscv verilator libpython simulator clean

demo: $(VENV)/user simulator
	$(VENV)/bin/neurochip new word demo
	$(VENV)/bin/neurochip build demo/chip.toml -o demo/build

test: $(VENV)/developer libpython icarus compiler riscv verilator
	$(VENV)/bin/pytest -n auto --dist worksteal

lint: $(VENV)/developer
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# DATA is the folder with the public data sets; see docs/performance.md.
benchmarks: $(VENV)/developer libpython icarus compiler verilator
	$(VENV)/bin/python -m benchmarks $(DATA)

# Not bin/python: a `venv` that fails for want of ensurepip leaves that behind.
$(VENV)/bin/pip:
	@PYTHON="$(PYTHON)" sh scripts/install-tool.sh python
	$(PYTHON) -m venv $(VENV)

$(VENV)/user: pyproject.toml setup.py constraints.txt | $(VENV)/bin/pip
	$(VENV)/bin/python -m pip install --quiet -c constraints.txt -e .
	touch $@

$(VENV)/developer: pyproject.toml setup.py constraints.txt | $(VENV)/bin/pip
	$(VENV)/bin/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@ $(VENV)/user

icarus compiler riscv verilator:
	@sh scripts/install-tool.sh $@

libpython simulator: | $(VENV)/user
	@PYTHON=$(VENV)/bin/python sh scripts/install-tool.sh $@

clean:
	rm -rf $(VENV) .tools build dist demo *.egg-info
