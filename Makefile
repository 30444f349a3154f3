# `make demo` and `make test` set up all that they need: Python, a virtual environment and Icarus Verilog.
PYTHON ?= python3
VENV := .venv
SPHINX := $(VENV)/bin/sphinx-build --quiet --fresh-env --fail-on-warning
export PATH := $(CURDIR)/$(VENV)/bin:$(CURDIR)/.tools/verilator/bin:$(PATH)

.PHONY: demo test lint docs reference benchmarks icarus compiler riscv sox verilator libpython simulator clean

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

# The site, in build/site. A warning, a broken link or a stale reference is an error.
docs: build/reference
	@for page in build/reference/*.md; do diff -u docs/reference/$${page##*/} $$page || \
		{ echo "docs/reference is out of date: run 'make reference'"; exit 1; }; done
	$(SPHINX) -b html -d build/doctrees/site docs build/site

reference: build/reference
	rm -f docs/reference/*.md
	cp build/reference/*.md docs/reference/

.PHONY: build/reference
build/reference: $(VENV)/developer
	rm -rf $@
	$(SPHINX) -b markdown -d build/doctrees/reference docs/reference/source $@

# DATA is the folder with the public data sets; see docs/performance.md.
benchmarks: $(VENV)/developer libpython icarus compiler sox verilator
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

icarus compiler riscv sox verilator:
	@sh scripts/install-tool.sh $@

libpython simulator: | $(VENV)/user
	@PYTHON=$(VENV)/bin/python sh scripts/install-tool.sh $@

clean:
	rm -rf $(VENV) .tools build dist demo *.egg-info
